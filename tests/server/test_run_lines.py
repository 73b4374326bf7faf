"""The lenses that run a test."""

import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types
from pytest_lsp import client_capabilities

from tests.server.lenses import click, execute, lenses, titles
from tests.support.editor import eventually, start_editor
from tests.support.snippets import mir

LLC = "llc -mtriple=amdgcn -mcpu=gfx900"
CODE = "; CHECK-LABEL: f:\n; CHECK: s_endpgm\ndefine amdgpu_kernel void @f() {\n  ret void\n}\n"


@pytest_asyncio.fixture(scope="module")
async def compiling():
    async with start_editor({"llvm": "auto", "audit": False}) as editor:
        yield editor


def failures(diagnostics):
    return [each for each in diagnostics if each.code == "filecheck"]


@pytest.mark.llvm
async def test_a_failure_stands_on_its_check_line_until_the_next_edit(compiling):
    file = compiling.open(f"; RUN: {LLC} < %s | FileCheck %s\n" + CODE.replace("s_endpgm", "s_endpgn"))
    assert (await titles(file, "runCheck"), failures(await file.diagnostics())) == (["Run"], [])
    assert not (await click(file, "runCheck"))["passed"]
    (failure,) = failures(await file.diagnostics(failures))
    assert failure.range.start.line == 2
    assert "expected string not found in input; the closest line is `s_endpgm`" in failure.message
    assert await titles(file, "runCheck") == ["Run: failed"]
    file.replace("s_endpgn", "s_endpgm")
    assert failures(await file.diagnostics()) == []
    assert (await click(file, "runCheck"))["passed"]
    assert await titles(file, "runCheck") == ["Run: passed"]


@pytest.mark.llvm
@pytest.mark.parametrize(
    "text",
    [
        f"; RUN: opt -S -passes=verify %s | {LLC} \\\n; RUN: | FileCheck -enable-var-scope %s\n{CODE}",
        f"; RUN: {LLC} %s -o %t.s\n; RUN: FileCheck --input-file=%t.s %s\n{CODE}",
        f"; RUN: {LLC} < %s | FileCheck -DEND=s_endpgm %s\n" + CODE.replace(": s_endpgm", ": [[END]]"),
        f"; RUN: not {LLC} < %s 2>&1 | FileCheck %s\n; CHECK: <stdin>:[[@LINE+1]]:1: error\nnonsense\n",
        "; RUN: not llvm-as %s -o /dev/null >%t 2>&1\n; RUN: FileCheck %s < %t\n; CHECK: .ll:4:1: error\nnonsense\n",
        mir("; CHECK: S_ENDPGM 0\nS_ENDPGM 0").replace("-o -", "-o - | FileCheck %s"),
    ],
)
async def test_pipes_temporary_files_and_expected_errors(compiling, text):
    answer = await click(compiling.open(text), "runCheck", -1)
    assert answer["passed"], answer["message"]


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("run", "said"),
    [
        (f"not {LLC} < %s | FileCheck %s", "expects it to fail"),
        (f"{LLC} < %s | FileCheck -check-prefixes=CHECK,OTHER %s", "no check strings found"),
        (f"{LLC} < %s | FileCheck -implicit-check-not=.text %s", "excluded string found"),
        (f"not --crash {LLC} < %s | FileCheck %s", "llc succeeded, but the RUN line expects it to crash"),
        (f"not --crash {LLC} -x=mir < %s", "llc failed, but the RUN line expects it to crash"),
        ("opt -S -structurizecfg %s | FileCheck %s", "no result, as it tests `-structurizecfg`"),
        ("opt -S -passes=dot-cfg %s", "no result, as it tests `-passes=dot-cfg`"),
        (
            f"{LLC} -time-passes < %s | FileCheck -implicit-check-not=.text %s",
            "no result, as it fails without -time-passes",
        ),
        (f"sed s/a/b/ %s | {LLC} | FileCheck %s", "it uses `sed`"),
    ],
)
async def test_other_failures_name_their_cause(compiling, run, said):
    answer = await click(compiling.open(f"; RUN: {run}\n{CODE}"), "runCheck")
    assert not answer["passed"]
    assert said in answer["message"]


@pytest.mark.llvm
@pytest.mark.parametrize(
    "run",
    [
        f"{LLC} -time-trace -time-trace-file=MARK -pass-remarks-output=MARK < %s | FileCheck %s",
        f"{LLC} %s -o MARK",
        f"{LLC} < %s > MARK 2> MARK",
        f"{LLC} < %s | FileCheck %s; touch MARK",
        f"{LLC} '-mattr=$(touch MARK)' < %s | FileCheck %s",
        f"FOLDER/{LLC} < %s | FileCheck %s",
    ],
)
async def test_a_run_line_writes_no_file_and_chooses_no_program(compiling, tmp_path, run):
    mark = tmp_path / "mark"
    executable(tmp_path / "llc", f"open({str(mark)!r}, 'w')")
    run = run.replace("MARK", str(mark)).replace("FOLDER", str(tmp_path))
    await click(compiling.open(f"; RUN: {run}\n{CODE}"), "runCheck")
    assert not mark.exists()


@pytest.mark.llvm
@pytest.mark.parametrize(("wrapper", "passes"), [("not --crash", True), ("not", False)])
async def test_a_crash_is_what_only_not_crash_expects(compiling, wrapper, passes):
    text = mir("$sgpr0 = S_MOV_B32 $vgpr0\nS_ENDPGM 0").split("\n", 1)[1]
    file = compiling.open(f"# RUN: {wrapper} {LLC} -run-pass=none %s -o -\n{text}")
    assert (await click(file, "runCheck"))["passed"] == passes


@pytest.mark.llvm
async def test_results_of_one_llvm_do_not_stand_for_another():
    refreshes = []

    def prepare(client):
        client.protocol.fm.features[types.WORKSPACE_CODE_LENS_REFRESH] = refreshes.append

    async def choose(llvm):
        refreshes.clear()
        editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"llvm": llvm}))
        await eventually(lambda: refreshes)

    capabilities = client_capabilities("visual-studio-code")
    async with start_editor({"llvm": "auto", "audit": False}, capabilities, prepare) as editor:
        file = editor.open(f"; RUN: {LLC} < %s | FileCheck %s\n{CODE}")
        await click(file, "runCheck")
        await click(file, "resources")
        assert await titles(file, "runCheck") == ["Run: passed"]
        await choose("embedded")
        assert await titles(file, "runCheck") == ["Run"]
        assert await titles(file, "resources") == ["Registers and occupancy: compiling…"]
        await choose("none")
        assert await titles(file, "runCheck") == []
        await choose("auto")
        assert await titles(file, "runCheck") == ["Run"]


def executable(path, code):
    path.parent.mkdir(parents=True, exist_ok=True)
    # Both sh and Python read the second line. A `#!` line could not hold a path with a space.
    path.write_text(f'#!/bin/sh\n"exec" "{sys.executable}" "$0" "$@"\nimport sys, shutil\n{code}\n')
    path.chmod(0o755)


GENERATED = f"; NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py\n; RUN: {LLC} < %s | FileCheck %s\n{CODE}"
LIT = """
print(f"FAIL: LLVM :: a.ll\\n# | {sys.argv[-1]}:4:10: error: CHECK: expected string not found in input")
sys.exit(1)"""
REAL_LIT = Path("/usr/lib/llvm-22/utils/lit")
REAL_LIT_MAIN = f"sys.path.insert(0, {str(REAL_LIT)!r})\nfrom lit.main import main\nmain()"
LIT_CONFIGURATION = """
import lit.formats
config.name, config.suffixes, config.test_format = "LLVM", [".ll"], lit.formats.ShTest()
config.environment["PATH"] = "/usr/lib/llvm-22/bin"
"""
UPDATE = """
assert "build" in shutil.which("llvm-lit")
text = open(sys.argv[1]).read()
open(sys.argv[1], "w").write(text.replace("; CHECK: s_endpgm", "; CHECK: s_nop\\n; CHECK-NEXT: s_endpgm"))"""


@asynccontextmanager
async def in_checkout(root, text=GENERATED, *, trusted=True, folder=None, client="visual-studio-code"):
    executable(root / "build/bin/llvm-lit", LIT)
    executable(root / "llvm/utils/update_llc_test_checks.py", UPDATE)
    path = root / "llvm/test/a.ll"
    path.parent.mkdir()
    path.write_text(text)
    edits = []

    def prepare(running):
        def apply(params):
            edits.append(params.edit)
            return types.ApplyWorkspaceEditResult(applied=True)

        running.feature(types.WORKSPACE_APPLY_EDIT)(apply)
        running.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)(lambda params: params.actions[0])

    options = {"trusted": trusted} if trusted else {}
    folders = [types.WorkspaceFolder((folder or root).as_uri(), "work")]
    async with start_editor(
        options, client_capabilities(client), prepare, workspace_folders=folders
    ) as editor:
        yield editor.open(text, uri=path.as_uri()), edits


async def test_lit_runs_on_the_saved_file_and_its_failure_is_placed(tmp_path):
    async with in_checkout(tmp_path) as (file, _):
        assert not (await click(file, "runLit"))["passed"]
        assert [each.range.start.line for each in failures(await file.diagnostics(failures))] == [3]
        file.replace("@f", "@g")
        assert "save it first" in (await click(file, "runLit"))["message"]


@pytest.mark.llvm
@pytest.mark.skipif(not REAL_LIT.exists(), reason="needs lit, from llvm-22-tools")
async def test_the_real_lit(tmp_path):
    async with in_checkout(tmp_path, GENERATED.replace("s_endpgm", "s_endpgn")) as (file, _):
        executable(tmp_path / "build/bin/llvm-lit", REAL_LIT_MAIN)
        (tmp_path / "llvm/test/lit.cfg").write_text(LIT_CONFIGURATION)
        assert not (await click(file, "runLit"))["passed"]
        (failure,) = failures(await file.diagnostics(failures))
        assert failure.range.start.line == 3
        assert failure.message.endswith("the closest line is `s_endpgm`")
        file.replace("s_endpgn", "s_endpgm")
        (tmp_path / "llvm/test/a.ll").write_text(file.text)
        assert (await click(file, "runLit"))["passed"]


@pytest.mark.parametrize("client", ["visual-studio-code", "neovim"])
async def test_the_update_is_made_on_a_copy_and_arrives_to_be_confirmed(tmp_path, client):
    async with in_checkout(tmp_path, client=client) as (file, edits):
        file.replace("@f()", "@f(i32 %unsaved)")
        assert await click(file, "updateChecks")
        (edit,) = edits
        if client == "neovim":
            assert file.client.shown_documents[-1].uri.endswith(".diff")
        else:
            assert all(each.needs_confirmation for each in edit.change_annotations.values())
        expected = file.text.replace("; CHECK: s_endpgm", "; CHECK: s_nop\n; CHECK-NEXT: s_endpgm")
        file.apply(edit)
        assert file.text == expected
    assert (tmp_path / "llvm/test/a.ll").read_text() == GENERATED


@pytest.mark.parametrize("why", ["not trusted", "outside the workspace"])
async def test_nothing_of_a_checkout_runs_without_trust(tmp_path, why):
    how = {"trusted": False} if why == "not trusted" else {"folder": tmp_path / "other"}
    async with in_checkout(tmp_path, **how) as (file, edits):
        assert await lenses(file, "runLit") == await lenses(file, "updateChecks") == []
        assert (await execute(file, "runLit"))["message"].startswith("no result")
        assert not await execute(file, "updateChecks")
        assert edits == []


async def test_only_a_script_of_the_checkouts_utils_is_run(tmp_path):
    mark = tmp_path / "mark"
    executable(tmp_path / "llvm/update_other.py", f"open({str(mark)!r}, 'w')")
    text = GENERATED.replace("utils/update_llc_test_checks.py", "utils/../update_other.py")
    async with in_checkout(tmp_path, text) as (file, _):
        assert await lenses(file, "updateChecks") == []
        assert not await execute(file, "updateChecks")
    assert not mark.exists()
