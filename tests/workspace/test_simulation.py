"""Kernels are run in the background and in `check`, with no LLVM."""

import subprocess
import sys

import pytest

from amdgpu_ls.simulator import checking
from tests.simulator.workgroup.kernels import KEEP, RACE, READ, SYNC, WRITE, gaps, kernel
from tests.support.commands import cli, cli_json
from tests.support.snippets import alarms, check, document, unmarked

RACY = kernel(WRITE, READ + RACE, KEEP)


def sized(size):
    return kernel(WRITE, READ + RACE, KEEP, size=size)


@pytest.mark.parametrize(
    "size",
    [
        "",
        '"amdgpu-flat-work-group-size"="1,1024"',
        '"amdgpu-flat-work-group-size"="1,256" !kernel_arg_addr_space !{}',
    ],
)
def test_with_no_size_it_is_not_checked_until_the_user_gives_one(size):
    (gap,) = gaps(sized(size))
    assert "--workgroup-size" in gap
    assert not alarms(sized(size))
    check(sized(size), workgroup_size="128")


@pytest.mark.parametrize(
    "size", ['"amdgpu-flat-work-group-size"="1,128"', "!reqd_work_group_size !{i32 128, i32 1, i32 1}"]
)
def test_the_size_that_a_kernel_states(size):
    check(sized(size))


def test_a_kernel_that_reads_y_needs_its_shape():
    text = kernel(
        "%y = call i32 @llvm.amdgcn.workitem.id.y()",
        "%cell = getelementptr [16 x i32], ptr addrspace(3) @tile, i32 %y, i32 %id",
        "store i32 %y, ptr addrspace(3) %cell",
        "%value = load i32, ptr addrspace(3) %mine" + RACE,
    )
    assert "shape is not stated" in gaps(text)[0]
    (found,) = check(text, workgroup_size="16,8")
    assert found.message.startswith("work-item (0, 4) (wave 1) reads byte 0")


def test_in_a_filecheck_test_it_is_a_hint():
    found = document(RACY.replace("-o -", "-o - | FileCheck %s")).diagnostics()
    assert [each.severity for each in found if each.code == "lds-race"] == ["hint"]


def test_what_has_no_semantics_is_not_checked():
    (gap,) = gaps(kernel(WRITE, "call void @llvm.amdgcn.ds.gws.barrier(i32 0, i32 0)"))
    assert gap == "LDS accesses and barriers are not checked: `llvm.amdgcn.ds.gws.barrier` has no semantics"


def test_half_typed_code_draws_only_its_own_error():
    found = document(kernel(WRITE, "%value = load i32, ptr addrspace(3) %the")).diagnostics()
    assert [each.code for each in found] == ["unknown-name"]


def test_without_numpy_it_is_not_checked(monkeypatch):
    monkeypatch.setattr(checking, "has_numpy", lambda: False)
    assert "NumPy is not installed" in gaps(RACY)[0]


def test_a_file_with_nothing_to_run_does_not_load_numpy(tmp_path):
    script = (
        "import atexit, sys; from amdgpu_ls.cli.main import main; "
        "atexit.register(lambda: print('numpy' in sys.modules)); main()"
    )
    (file := tmp_path / "k.ll").write_text(kernel(WRITE, size=""))
    command = [sys.executable, "-c", script, "check", "--llvm", "none", file]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert "not-checked" in output
    assert output.split()[-1] == "False"


def test_the_barrier_is_an_unsafe_fix(tmp_path):
    (file := tmp_path / "k.ll").write_text(unmarked(RACY))
    cli("check", "--llvm", "none", "--fix", file)
    assert file.read_text() == unmarked(RACY)
    cli("check", "--llvm", "none", "--fix", "--unsafe-fixes", file)
    assert cli_json("check", "--llvm", "none", file) == []


async def test_the_editor_shows_it_and_offers_the_fix(editor):
    file = editor.open(unmarked(RACY))
    (found,) = await file.diagnostics(until=bool)
    assert (found.code, len(found.related_information)) == ("lds-race", 1)
    assert any(each.title.startswith("Add a barrier") for each in await file.actions("%value = load"))
    file.replace(READ, f"{SYNC}\n{READ}")
    assert await file.diagnostics() == []
