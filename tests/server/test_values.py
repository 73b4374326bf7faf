"""Running a function from the editor. tests/ide/test_lane_values.py has what the hover says."""

import asyncio
import json
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

from tests.server.lenses import click, execute, titles
from tests.support.editor import start_editor
from tests.support.snippets import ir

DOUBLE = ir("""
    define i32 @double(i32 %x) {
      %twice = add i32 %x, %x
      ret i32 %twice
    }
""")


async def until_title(file, start):
    async with asyncio.timeout(60):
        while not (title := (await titles(file, "run"))[0]).startswith(start):
            await asyncio.sleep(0.05)
    return title


async def test_values_follow_the_inputs_and_the_text_and_are_never_stale(editor):
    file = editor.open(DOUBLE)
    assert (await titles(file, "run"), await titles(file, "setInputs")) == (["Simulate"], [])
    assert "In the run" not in await file.hover("%twice")
    answer = await execute(file, "run", {"uri": file.uri, "line": file.at("ret").line, "inputs": {"x": 4}})
    assert (answer["inputs"]["%x"], answer["stop"]) == ([4], None)
    assert "`%twice` becomes `8` in each lane" in await file.hover("%twice")

    inputs = Path(unquote(urlparse((await click(file, "setInputs"))["uri"]).path))
    assert json.loads(inputs.read_text()) == {"double": answer["inputs"]}
    inputs.write_text('{"double": {"x": ')
    assert "In the run" not in await file.hover("%twice")
    assert "double.inputs.json cannot be read" in await until_title(file, "Not run")

    inputs.write_text('{"double": {"x": 5}}')
    file.replace("add", "mul")
    assert "In the run" not in await file.hover("%twice")
    await until_title(file, "Ran")
    assert "`%twice` becomes `25` in each lane" in await file.hover("%twice")

    await click(file, "hideValues")
    assert "In the run" not in await file.hover("%twice")
    assert await titles(file, "run") == ["Simulate"]


IN_THE_SECOND_WAVE = """\
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s
@shared = addrspace(3) global [64 x float] poison
define amdgpu_kernel void @f(ptr addrspace(1) %p, float %a) "amdgpu-flat-work-group-size"="64,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(3) @shared, i32 %id
  store float %a, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %is_first = icmp ult i32 %id, 32
  br i1 %is_first, label %end, label %second
second:
  %x = load float, ptr addrspace(3) @shared
  %negated = fsub float 0.0, %x
  %product = fmul float %negated, %x
  %out = getelementptr float, ptr addrspace(1) %p, i32 %id
  store float %product, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
"""


@pytest.mark.asyncio
@pytest.mark.llvm
@pytest.mark.slow
async def test_a_wrong_value_is_run_in_its_own_wave():
    async with start_editor({"llvm": "auto"}) as editor:
        file = editor.open(IN_THE_SECOND_WAVE)
        await file.diagnostics(lambda found: any(each.code == "wrong-value" for each in found))
        (action,) = (each for each in await file.actions("%product = fmul") if each.kind == "refactor.run")
        assert action.command.arguments[0]["inputs"]["wave"] == 1


@pytest.mark.llvm
@pytest.mark.shared
async def test_a_wrong_value_is_run_on_its_own_inputs():
    case = Path(__file__).parents[1] / "cases" / "values" / "carry-out-of-sum.ll"
    async with start_editor({"llvm": "auto"}) as editor:
        file = editor.open(case.read_text())
        (found,) = await file.diagnostics(lambda found: any(each.code == "wrong-value" for each in found))
        actions = await file.actions(file.buffer.lines[found.range.start.line].strip())
        (action,) = (each for each in actions if each.kind == "refactor.run")
        answer = await execute(file, "run", action.command.arguments[0])
        right = found.message.partition("\n")[0].partition("instead of ")[2].split()[0].strip(",;")
        assert answer["stop"] is None
        assert f"`%r` is `{right}` in each lane" in await file.hover("ret i32 ‸%r")


async def test_without_numpy_a_run_says_so(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['numpy'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    async with start_editor() as editor:
        file = editor.open(DOUBLE)
        assert await click(file, "run") is None
        assert "NumPy is not installed" in editor.client.messages[-1].message
        assert "i32" in await file.hover("%twice")
