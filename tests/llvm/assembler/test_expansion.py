"""Hand-written assembly through llvm-mc, and code objects through llvm-objdump."""

import os
import struct
import subprocess
import sys

import pytest

from tests.support.commands import cli, cli_json
from tests.support.editor import start_editor
from tests.support.mocks import MockLlc, findings, needs_shell, places
from tests.support.snippets import markers, unmarked

pytestmark = pytest.mark.llvm

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n'
MACROS = """\
.macro fetch to, at
  global_load_dword v[\\to], v[0:1], off offset:\\at
.endm
.macro double which
  s_nop 0
  v_add_f32 v[\\which], v[\\which], v[\\which]
.endm
"""
CODE = """\
main:
  .set n, 2
  .rept 3
    fetch n, 4 * n
    .set n, n + 1
  .endr
  .if n == 5
    s_waitcnt vmcnt(2)
  .else
    s_waitcnt vmcnt(0)
  .endif
  double 2
  double 3 ; expect: missing-wait
  s_endpgm
"""
KERNEL = TARGET + MACROS + CODE


def project(tmp_path, main, **others):
    folder = tmp_path / "project"
    folder.mkdir()
    for name, text in {"main.s": main, "amdgpu-ls.toml": "", **others}.items():
        (folder / name).write_text(unmarked(text))
    return folder / "main.s"


def test_a_finding_is_on_the_use_of_its_macro():
    assert places(KERNEL) == markers(KERNEL)
    (found,) = findings(KERNEL)
    assert "The instruction is `v_add_f32_e32 v3, v3, v3`" in found["message"]
    assert [each["line"] for each in found["related"]] == [12, 7]


def test_a_fix_goes_into_the_macro_and_assembles(tmp_path):
    path = project(tmp_path, KERNEL)
    assert cli("check", "--fix", path).exit_code == 0
    assert path.read_text() == unmarked(KERNEL).replace("  v_add_f32", "  s_waitcnt vmcnt(1)\n  v_add_f32")


def test_the_assembler_s_errors_are_on_their_lines():
    text = KERNEL.replace("double 2", "double 999 ; expect: syntax").replace(" ; expect: missing-wait", "")
    assert places(text) == markers(text)


def test_a_branch_by_words_is_followed():
    code = "s_load_dword s0, s[4:5], 0\ns_cbranch_scc0 3\ns_mov_b32 s2, 999\ns_waitcnt 0\n"
    text = f"{TARGET}main:\n{code}s_mov_b32 s1, s0 ; expect: missing-wait\ns_endpgm\n"
    assert places(text) == markers(text)


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        (KERNEL, ["--llvm=none"], "that takes llvm-mc"),
        (MACROS + CODE, [], "no processor is named"),
        (KERNEL.replace(".if n == 5", ".if FROM_THE_BUILD"), [], "give them defaults with `.ifndef`"),
        (TARGET + ".macro again\nagain\n.endm\nmain:\ns_nop 0\nagain\n", [], "nested"),
    ],
)
def test_what_cannot_be_expanded_says_why(text, options, reason):
    (found,) = findings(text, *options)
    assert reason in found["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process's memory")
@pytest.mark.slow
def test_a_huge_repeat_is_refused():
    (found,) = findings(f"{TARGET}main:\n.rept 1 << 40\ns_mov_b32 s0, {'0' * 1000}\n.endr\n")
    assert "look for a huge `.rept`" in found["message"]


@needs_shell
def test_an_llvm_with_neither_tool(tmp_path, code_object):
    for path, tool in ((project(tmp_path, KERNEL), "llvm-mc"), (code_object, "llvm-objdump")):
        (found,) = cli_json("check", "--llvm", MockLlc(tmp_path).folder, path)
        assert (found["code"], f"no {tool} was found" in found["message"]) == ("not-checked", True)


def test_includes_are_read_in_the_project(tmp_path):
    main = f'{TARGET}.include "macros.inc"\n.if 0\n.include "absent.inc"\n.endif\n{CODE}'
    (found,) = cli_json("check", project(tmp_path, main, **{"macros.inc": MACROS}))
    assert [(found["line"], found["code"])] == markers(main)
    assert "from line 6 of `macros.inc`" in found["message"]


@pytest.mark.parametrize(
    "line",
    [
        '.include "../outside.inc"',
        '.INCLUDE "{outside}"',
        '.include "link.inc"',
        '.include "main.s"',
        '.irp rest, LUDE\n.inc\\rest "{outside}"\n.endr',
        '.irp rest, lude\n.purgem .inc\\rest\n.inc\\rest "{outside}"\n.endr',
        '.irp rest, lude\n.macros_off\n.inc\\rest "{outside}"\n.endr',
        '.if 1\n.incbin "{outside}"\n.endif',
    ],
)
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="to open a pipe that nothing writes to would hang")
def test_nothing_outside_the_project_is_opened(tmp_path, line):
    os.mkfifo(outside := tmp_path / "outside.inc")
    path = project(tmp_path, f"{TARGET}main:\ns_nop 0\n{line.format(outside=outside)}\ns_endpgm\n")
    path.with_name("link.inc").symlink_to(outside)
    (found,) = cli_json("check", path)
    assert (found["code"], "timed out" in found["message"]) == ("not-checked", False)


async def test_the_editor_follows_edits(tmp_path):
    async with start_editor({"llvm": "auto"}) as editor:
        file = editor.open(unmarked(KERNEL), "amdgpu-asm", (tmp_path / "main.s").as_uri())
        (found,) = await file.diagnostics(until=bool)
        assert [(found.range.start.line + 1, found.code)] == markers(KERNEL)
        file.replace("vmcnt(2)", "vmcnt(3)")
        (found,) = await file.diagnostics(until=bool)
        assert found.range.start.line + 2 == markers(KERNEL)[0][0]


DESCRIBED = """
.type main,@function
.rodata
.p2align 6
.amdhsa_kernel main
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.amdhsa_group_segment_fixed_size 512
.end_amdhsa_kernel
"""


@pytest.fixture(scope="module")
def code_object(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "kernel.co"
    command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj", "-o", path]
    subprocess.run(command, input=KERNEL + DESCRIBED, text=True, check=True)
    return path


def test_a_finding_in_a_code_object_is_on_its_line_of_the_listing(code_object):
    before = code_object.read_bytes()
    (found,) = cli_json("check", "--fix", code_object.parent)
    listing = subprocess.run(["llvm-objdump-22", "-d", code_object], capture_output=True, text=True).stdout
    assert "v_add_f32_e32 v3, v3, v3" in listing.split("\n")[found["line"] - 1]
    assert found["message"].endswith("At 0x28, in `main`.")
    assert (found["fix"], code_object.read_bytes()) == (None, before)


def test_report_reads_a_code_object_s_descriptor_and_an_expansion(code_object, tmp_path):
    for path in (code_object, project(tmp_path, KERNEL + DESCRIBED)):
        (item,) = cli_json("report", path)
        assert (item["function"], item["lds_bytes"]) == ("main", 512)


def test_each_kernel_of_a_code_object_is_read_in_its_own_wave_size(tmp_path):
    kernel = """define amdgpu_kernel void @wave{0}(ptr addrspace(1) %out) "target-features"="+wavefrontsize{0}" {{
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %is = icmp eq i32 %id, 3
      %value = select i1 %is, i32 7, i32 %id
      store i32 %value, ptr addrspace(1) %out
      ret void
    }}
    """
    command = [
        "llc-22",
        "-mtriple=amdgcn-amd-amdhsa",
        "-mcpu=gfx1100",
        "-filetype=obj",
        "-o",
        tmp_path / "k.co",
    ]
    subprocess.run(command, input=kernel.format(64) + kernel.format(32), text=True, check=True)
    assert cli_json("check", tmp_path / "k.co") == []


def test_an_expansion_is_run_as_a_workgroup():
    code = ".macro put\nv_mov_b32 v1, 0\nds_write_b32 v1, v0\n.endm\nmain:\nput ; expect: lds-race\ns_endpgm"
    text = TARGET + code + DESCRIBED
    assert places(text, "--workgroup-size=128") == markers(text)


def bundle(**parts):
    names = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in parts]
    offset, table = 32 + sum(24 + len(name) for name in names), b""
    for name, data in zip(names, parts.values(), strict=True):
        table += struct.pack("<QQQ", offset, len(data), len(name)) + name
        offset += len(data)
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(parts)) + table + b"".join(parts.values())


def test_a_bundle_needs_a_choice_of_processor(code_object):
    data = bundle(gfx900=code_object.read_bytes(), gfx906=code_object.read_bytes())
    assert "gfx900, gfx906; choose one" in cli_json("check", "-", stdin=data)[0]["message"]
    assert [each["code"] for each in cli_json("check", "-", "--mcpu=gfx900", stdin=data)] == ["missing-wait"]


def test_a_binary_that_is_cut_off_or_has_no_device_code(code_object):
    (found,) = cli_json("check", "-", stdin=code_object.read_bytes()[:200])
    assert found["code"] == "not-checked"
    assert "no AMDGPU code object" in cli("check", "-", stdin=b"\x7fELF" + bytes(60)).stderr


def test_another_target_s_assembly_is_left_alone(tmp_path):
    path = project(tmp_path, TARGET + "s_endpgm\n", **{"x86.s": "main:\n  movl $1, %eax\n  ret\n"})
    assert cli_json("check", path.parent) == []
    assert [each["code"] for each in cli_json("check", path.with_name("x86.s"))] == ["not-checked"]
