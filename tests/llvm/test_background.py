"""LLVM's verifiers behind the real server."""

import asyncio

import pytest
import pytest_asyncio
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.support.editor import eventually, start_editor
from tests.support.llvms import llc_of
from tests.support.mocks import MockLlc, is_running, machine_file, needs_shell
from tests.support.snippets import mir

pytestmark = [needs_shell, pytest.mark.llvm]

REAL = 'exec llc-22 "$@" < "$input"'
FILE = machine_file(a="S_NOP 1", b="S_NOP 2, implicit $vgpr0", c="S_NOP 3")


@pytest_asyncio.fixture(scope="session")
async def served(tmp_path_factory):
    llc = MockLlc(tmp_path_factory.mktemp("llvm"))
    async with start_editor({"llvm": str(llc.folder), "audit": False}) as editor:
        yield editor, llc


def lines(diagnostics):
    return [(found.range.start.line, found.code) for found in diagnostics]


async def test_only_changed_functions_go_to_llvm_and_results_move_with_their_lines(served):
    editor, llc = served
    llc.rebuild(REAL)
    file = editor.open(FILE)
    line = file.at("S_NOP 2").line
    assert lines(await file.diagnostics(bool)) == [(line, "llvm")]
    before = len(llc.runs)

    file.replace("S_NOP 2", "; a comment\n    S_NOP 2")
    assert lines(await file.diagnostics()) == [(line + 1, "llvm")]
    file.replace("S_NOP 3", "S_NOP 3, implicit $vgpr3")
    await file.diagnostics(lambda found: len(found) == 2)
    sent = [text for *_, text in llc.runs[before:]]
    assert "S_NOP 3" in sent[0]
    assert not any("S_NOP 1" in text or "S_NOP 2" in text for text in sent)

    file.replace(", implicit $vgpr0", "")
    assert lines(await file.diagnostics()) == [(file.at("S_NOP 3").line, "llvm")]
    file.close()


async def test_a_new_header_rechecks_the_callers_and_no_others(served):
    editor, llc = served
    llc.rebuild(REAL)
    file = editor.open(
        'target triple = "amdgcn"\ndefine void @callee() { ret void }\n'
        "define void @caller() {\n  call void @callee()\n  ret void\n}\n"
        "define void @other() {\n  %a = add i32 %a, 1\n  ret void\n}\n"
    )
    await file.diagnostics(bool)
    before = len(llc.runs)
    file.replace("void @callee() {", "void @callee() nounwind {")
    assert lines(await file.diagnostics(bool)) == [(7, "llvm")]
    await eventually(lambda: llc.runs[before:])
    ((*_, sent),) = llc.runs[before:]
    assert "@caller" in sent
    assert "@other" not in sent
    file.close()


async def test_a_hang_delays_nothing_and_the_next_edit_ends_it(served):
    editor, llc = served
    llc.rebuild(f'grep -q "S_NOP 1" "$input" && exec sleep 600; {REAL}')
    before = len(llc.runs)
    file = editor.open(FILE)
    (pid, folder, *_), *_ = await eventually(lambda: llc.runs[before:])
    assert await file.diagnostics() == []
    assert is_running(pid)
    file.replace("S_NOP 1", "S_NOP 4")
    assert lines(await file.diagnostics(bool)) == [(file.at("S_NOP 2").line, "llvm")]
    assert not is_running(pid)
    assert not folder.exists()
    file.close()


@pytest.mark.slow
async def test_results_follow_a_rebuild_without_an_edit(served):
    editor, llc = served
    llc.rebuild("kill -SEGV $$")
    file = editor.open(FILE)
    (crash,) = await file.diagnostics(bool)
    assert "SIGSEGV" in crash.message
    llc.rebuild(REAL)
    await file.diagnostics(lambda found: found and "undefined physical register" in found[0].message)
    llc.path.unlink()
    await file.diagnostics(lambda found: not found)
    await eventually(lambda: any("holds no 'llc'" in shown.message for shown in editor.client.messages))
    file.close()


async def test_a_newer_llvm_clears_our_own_finding(served):
    editor, llc = served
    llc.rebuild('while [ ! -e "$here/go" ]; do sleep 0.01; done', "24.0.0")
    file = editor.open(machine_file(f="V_FUTURE_e32 0"))
    assert [found.code for found in await file.diagnostics()] == ["unknown-name"]
    (llc.folder / "go").touch()
    await file.diagnostics(lambda found: not found)
    file.close()


async def test_turning_llvm_off_clears_its_findings_and_status_reaches_the_client():
    statuses = []

    def prepare(client):
        client.feature("amdgpu-ls/llvmStatus")(lambda params: statuses.append(params))

    capabilities = types.ClientCapabilities(experimental={"llvmStatus": True})
    async with start_editor({"llvm": "auto", "audit": False}, capabilities, prepare) as editor:
        file = editor.open(FILE)
        await file.diagnostics(bool)
        await eventually(lambda: statuses)
        editor.client.workspace_did_change_configuration(
            types.DidChangeConfigurationParams({"llvm": "embedded"})
        )
        await file.diagnostics(lambda found: not found)
        await eventually(lambda: statuses and "cannot read MIR" in statuses[-1].status)
        assert statuses[0].llvm.startswith("LLVM ")


async def test_a_mended_machine_function_is_not_said_to_be_passed_over():
    notices = []
    capabilities = client_capabilities("visual-studio-code")
    capabilities.experimental = {"llvmStatus": True}

    def prepare(client):
        client.protocol.fm.features["amdgpu-ls/llvmStatus"] = notices.append

    text = mir(
        "S_NOP 0, implicit $vgpr0", fields="tracksRegLiveness: true", ir="define void @f() { ret void }"
    )
    async with start_editor({"llvm": llc_of(22)}, capabilities, prepare) as editor:
        file = editor.open(text)
        await file.diagnostics(bool)
        await asyncio.sleep(0.6)  # the audit passes it over, in silence
        file.replace(", implicit $vgpr0", "")
        await asyncio.sleep(0.45)
    assert {len(each.notChecked) for each in notices} == {0}
