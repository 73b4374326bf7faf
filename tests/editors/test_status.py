"""The requests behind the status bar, through the real server."""

import os

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import client_capabilities

from tests.support.editor import eventually, start_editor
from tests.support.mocks import MockLlc, needs_shell

BALLOT = """\
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -global-isel %s
define amdgpu_cs i32 @vote(i1 %c) {
  %all = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  ret i32 %all
}
define void @own() "target-cpu"="gfx942" {
  ret void
}
"""


def ask(file, method, **params):
    return file.client.protocol.send_request_async(
        f"amdgpu-ls/{method}", {"textDocument": {"uri": file.uri}, **params}
    )


def status(file, line):
    return ask(file, "status", position={"line": line, "character": 0})


def checkout_with_build(root, name="build"):
    (root / "llvm" / "lib" / "Target").mkdir(parents=True, exist_ok=True)
    (root / name).mkdir()
    MockLlc(root / name).folder.rename(root / name / "bin")
    return root / name / "bin"


async def test_status_is_that_of_the_function_at_the_position(editor):
    file = editor.open(BALLOT)
    found = [await status(file, line) for line in (3, 7)]
    assert [(each.function, each.processor, each.waveSize) for each in found] == [
        ("vote", "gfx1100", 32),
        ("own", "gfx942", 64),
    ]
    assert [each.flags for each in found[0].configurations] == [
        "-mtriple=amdgcn -mcpu=gfx900",
        "-mtriple=amdgcn -mcpu=gfx1100 -global-isel",
    ]


async def test_machine_code_has_a_stage(editor):
    file = editor.open(
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=si-wqm %s\n---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n"
    )
    assert (await status(file, 5)).stage == "lane-modes-lowered"


async def test_choosing_a_configuration_checks_the_file_again(editor):
    file = editor.open(BALLOT)
    assert await file.diagnostics() == []
    await ask(file, "chooseConfiguration", label="gfx900")
    assert [each.code for each in await file.diagnostics(until=bool)] == ["ballot-wave-size"]
    with pytest.raises(JsonRpcException, match="no RUN line has the configuration `gfx1`"):
        await ask(file, "chooseConfiguration", label="gfx1")
    assert (await status(file, 3)).configuration == "gfx900"


@needs_shell
@pytest.mark.parametrize(("trusted", "offered"), [(True, ["build-debug/bin", "build/bin"]), (False, [])])
async def test_only_a_trusted_checkout_has_its_builds_offered(tmp_path, trusted, offered):
    older, newer = checkout_with_build(tmp_path), checkout_with_build(tmp_path, "build-debug")
    for folder in (older, newer):
        (folder / "llc").write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    os.utime(older / "llc", (0, 0))
    folders = [types.WorkspaceFolder((tmp_path / "llvm").as_uri(), "llvm")]
    async with start_editor({"trusted": trusted}, workspace_folders=folders) as editor:
        llvms = await editor.client.protocol.send_request_async("amdgpu-ls/llvms", {})
    assert [each["name"] for each in llvms if each["kind"] == "build"] == offered
    assert [each["name"] for each in llvms[: len(offered)]] == offered
    assert not (tmp_path / "ran").exists()


@needs_shell
@pytest.mark.slow
async def test_a_rebuild_is_announced_though_the_version_stays(tmp_path):
    llc, notices = MockLlc(tmp_path), []
    capabilities = client_capabilities("visual-studio-code")
    capabilities.experimental = {"llvmStatus": True}

    def listen(client):
        client.feature("amdgpu-ls/llvmStatus")(lambda params: notices.append(params.llvm))

    async with start_editor({"llvm": str(llc.folder), "audit": False}, capabilities, listen) as editor:
        file = editor.open(BALLOT)
        await eventually(lambda: notices)
        llc.rebuild("exit 0 # again")
        await eventually(lambda: len(notices) == 2)
        assert notices == ["LLVM 22.1.0"] * 2
        assert (await status(file, 3)).llvmPath == str(llc.path)
