"""The graph, and the lenses on a function."""

import asyncio
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from lsprotocol import types

from amdgpu_ls.analysis.values.pressure import pressure_peaks
from amdgpu_ls.isa.registers import Bank
from tests.server.lenses import click, lenses, shown, titles
from tests.support.commands import cli, llc
from tests.support.editor import start_editor
from tests.support.snippets import document, ir, mir

SHADER = ir("""
    define amdgpu_ps float @shade(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, i1 inreg %c) {
    entry:
      br i1 %c, label %sample, label %done
    sample:
      %v = fadd float %u, 1.0
      %t = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
      call void @llvm.amdgcn.raw.buffer.store.f32(float %t, <4 x i32> %sampler, i32 0, i32 0, i32 0)
      br label %done
    done:
      ret float %u
    }
""")
LOOP = mir(
    """
    bb.0:
      %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
      %1:vreg_128 = IMPLICIT_DEF
      %2:sreg_64 = IMPLICIT_DEF
    bb.1:
      %3:vgpr_32 = V_MOV_B32_e32 %0, implicit $exec
      %4:vreg_64 = IMPLICIT_DEF
      S_NOP 0, implicit %3, implicit %4, implicit %1.sub0_sub1_sub2, implicit %2
      S_CBRANCH_SCC1 %bb.1, implicit undef $scc
    bb.2:
      S_ENDPGM 0
    """,
    fields="tracksRegLiveness: true",
)


async def graph(file, needle):
    params = {"textDocument": {"uri": file.uri}, "position": {"line": file.at(needle).line, "character": 0}}
    return await file.client.protocol.send_request_async("amdgpu-ls/graph", params)


async def test_the_graph_as_data(editor):
    file = editor.open(SHADER)
    found = await graph(file, "ret float")
    assert [(b.name, b.line, b.endLine) for b in found.blocks] == [
        ("entry", 2, 3),
        ("sample", 4, 8),
        ("done", 9, 10),
    ]
    assert found.blocks[1].modes[:2] == ["wqm", "exact"]
    assert [tuple(edge) for edge in found.edges] == [(0, 1, "true"), (0, 2, "false"), (1, 2, "")]
    assert await graph(file, "RUN") is None
    looping = await graph(editor.open(LOOP), "S_NOP")
    assert [tuple(edge) for edge in looping.edges] == [(0, 1, ""), (1, 1, "scc1"), (1, 2, "")]


async def test_the_graph_as_dot_from_a_lens_an_action_and_the_command_line(editor):
    file = editor.open(SHADER)
    dot = shown(await click(file, "graph"))
    assert dot == cli("graph", "-", stdin=SHADER).stdout
    assert re.search(r'bgcolor="#\w+">wqm<', dot)
    assert "b0 -> b2 [label=<false>]" in dot
    assert "Show the control-flow graph" in [action.title for action in await file.actions("ret float")]
    assert cli("graph", "--function", "shad", "-", stdin=SHADER).exit_code == 2


def test_names_stay_text_in_dot():
    name = r"</td><img src=x/>&lt; \N ]>"
    dot = cli("graph", "-", stdin=f'define void @"a>;b" () {{\n"{name}":\n  ret void\n}}\n').stdout
    table = ElementTree.fromstring(re.search(r"<table.*</table>", dot, re.DOTALL)[0])
    assert table.find(".//img") is None
    assert "</td><img src=x/>&lt;" in "".join(table.itertext())
    if shutil.which("dot"):
        drawn = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True).stdout
        assert name in "".join(ElementTree.fromstring(drawn).itertext())


async def test_the_pressure_lens_names_the_peak_and_goes_there(editor):
    file = editor.open(LOOP)
    line = file.at("%4:vreg_64").line
    (title,) = await titles(file, "pressure")
    assert title.startswith(f"Peak pressure: 7 VGPRs at line {line + 1}, 2 SGPRs")
    await click(file, "pressure")
    assert editor.client.shown_documents[-1].selection.start == types.Position(line, 0)
    assert await lenses(file, "resources") == []


@pytest.mark.llvm
@pytest.mark.parametrize("stop", ["finalize-isel", "machine-scheduler"])
def test_pressure_agrees_with_llvms_own_tracker(stop):
    compiled = llc(SHADER, f"-stop-after={stop}").stdout
    printed = llc(compiled, "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=amdgpu-print-rp").stderr
    wanted = max(int(count) for count in re.findall(r"^ +\d+ +(\d+)\b", printed, re.MULTILINE))
    opened = document(compiled, mcpu="gfx900")
    peaks = pressure_peaks(opened.context(opened.source.functions()[-1]).function)
    assert next(peak.registers for peak in peaks if peak.bank is Bank.VGPR) == wanted


KERNELS = ir("""
    define amdgpu_kernel void @small() {
      call void asm sideeffect "", "~{v9}"()
      ret void
    }
    define amdgpu_kernel void @tight(ptr addrspace(1) %p) "amdgpu-num-vgpr"="8" {
      %a = call <4 x i32> asm sideeffect "", "=v"()
      call void asm sideeffect "", "~{v[0:7]}"()
      call void asm sideeffect "", "v"(<4 x i32> %a)
      ret void
    }
    define void @calls(ptr %unknown) {
      call void %unknown()
      ret void
    }
""")


@pytest.mark.llvm
@pytest.mark.parametrize("llvm", ["auto", "embedded"])
@pytest.mark.slow
async def test_the_resource_lens_fills_in_on_a_click_and_follows_edits(llvm):
    async with start_editor({"llvm": llvm, "audit": False}) as editor:
        editor.client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda _: None)
        file = editor.open(KERNELS)
        assert set(await titles(file, "resources")) == {"Compile for registers and occupancy"}
        for index in range(3):
            await click(file, "resources", index)
        small, tight, calls = await titles(file, "resources")
        assert re.fullmatch(
            r"10 VGPRs · \d+ SGPRs · no spills · no scratch · occupancy 10 \(gfx900, .*LLVM 22.*\)", small
        )
        assert re.search(r"4 VGPR spills · \d+ B scratch", tight)
        assert re.match(r"≥?\d+ VGPRs", calls)
        file.replace("v9", "v99")
        assert "10 VGPRs" not in (await titles(file, "resources"))[0]
        async with asyncio.timeout(60):
            while not (await titles(file, "resources"))[0].startswith("100 VGPRs"):
                await asyncio.sleep(0.1)
