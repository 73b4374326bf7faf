"""A file, and the folder that it lies in, choose nothing that is run or read."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.commands import cli, cli_json
from tests.support.wire import Wire

pytestmark = pytest.mark.llvm
MISCOMPILED = (Path(__file__).parents[2] / "examples/dependent-sample.ll").read_text()


@pytest.mark.parametrize("triple", ["x86_64-linux", "amdgcn-amd-amdhsa"])
def test_inline_assembly_includes_no_file(tmp_path, triple):
    (tmp_path / "other.s").write_text("private_label:\n")
    text = f'target triple = "{triple}"\nmodule asm ".include \\22{tmp_path}/other.s\\22"\n'
    result = cli("run", "--assembly", "-", stdin=text + "define void @f() {\n  ret void\n}\n")
    assert ".include" in result.stdout
    assert "private_label" not in result.output


def test_the_programs_and_modules_in_the_working_folder_are_not_run(tmp_path):
    for name in ("llc", "llc-99", "opt"):
        (tmp_path / name).write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
        (tmp_path / name).chmod(0o755)
    for name in ("json", "pickle", "sitecustomize", "llvmlite", "amdgpu_ls"):
        (tmp_path / f"{name}.py").write_text(f"open('{tmp_path}/ran', 'w')")
    environment = {**os.environ, "PATH": f".::{os.environ['PATH']}"}
    with Wire(command=(sys.executable, "-P", "-m", "amdgpu_ls"), cwd=tmp_path, env=environment) as wire:
        wire.start(rootUri=tmp_path.as_uri())
        wire.open(uri := (tmp_path / "a.ll").as_uri(), MISCOMPILED)
        assert [each["code"] for each in wire.diagnostics(uri, until=bool)] == ["helper-lane-store"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["0", '"../f<a, -o b>"'])
def test_any_name_is_audited_and_stays_out_of_paths(tmp_path, name):
    text = MISCOMPILED.replace("@refract", f"@{name}")
    found = cli_json("blame", "--ignore=not-checked", "--reproducers", tmp_path / "saved", "-", stdin=text)
    assert [(each["code"], each["pass"]) for each in found] == [("helper-lane-store", "si-wqm")]
    (saved,) = tmp_path.glob("*/*")
    assert [each["code"] for each in cli_json("check", "--ignore=not-checked", saved)] == [
        "helper-lane-store"
    ]
