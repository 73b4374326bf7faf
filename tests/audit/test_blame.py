"""`amdgpu-ls blame`, and the same in an editor."""

import asyncio
import re
import shlex

import pytest

from tests.audit.files import case, found_in
from tests.support.cases import CASES
from tests.support.commands import cli, cli_json, llvm_tool
from tests.support.editor import eventually, start_editor
from tests.support.llvms import installed
from tests.support.mocks import MockLlc, needs_shell
from tests.support.previewer import previewer
from tests.support.snippets import ir, markers, unmarked

pytestmark = pytest.mark.llvm
CULPRITS = {
    "barrier-loop-wait.ll": "si-insert-waitcnts",
    "intrinsic-wrong-cpu.ll": "amdgpu-isel",
    "loop-exit-sgpr.mir": "si-fold-operands",
    "permlane-sunk.ll": "machine-sink",
    "scc-across-kill.ll": "si-wqm",
    "spill-before-exec-restore.mir": "greedy",
    "wide-store-hazard.ll": "post-RA-hazard-rec",
    "wqm-live-mask.ll": "si-wqm",
}


def blamed(text, *options):
    return [
        (each["line"], each["code"], each["pass"])
        for each in found_in(text, *options, command="blame")
        if each["code"] != "not-checked"
    ]


def marked(text, culprit):
    return [(*marker, culprit) for marker in markers(text, "expect-compiled")]


@pytest.mark.parametrize("name", CULPRITS)
def test_the_pass_is_named_and_its_reproducer_shows_the_fault(name, tmp_path):
    text, culprit = case(name), CULPRITS[name]
    assert blamed(text, "--reproducers", tmp_path) == marked(text, culprit)
    (saved,) = tmp_path.iterdir()
    ((_, code, _),) = marked(text, culprit)
    assert [(each["code"], each["pass"]) for each in cli_json("blame", saved, "--ignore", "not-checked")] == [
        (code, culprit)
    ]
    _, *flags = shlex.split(re.search("RUN: (.*)", saved.read_text())[1].replace("%s", str(saved)))
    assert (llvm_tool("llc", *flags, text="").returncode == 0) == (code != "llvm")
    assert code == "llvm" or f"-run-pass={culprit}" in flags


@pytest.mark.parametrize("name", ["permlane-sunk.ll", "wqm-live-mask.ll", "intrinsic-wrong-cpu.ll"])
@pytest.mark.slow
def test_with_the_embedded_llvm(name, tmp_path):
    assert blamed(case(name), "--llvm", "embedded", "--reproducers", tmp_path) == marked(
        case(name), CULPRITS[name]
    )
    (saved,) = tmp_path.iterdir()
    assert [each["pass"] for each in cli_json("blame", saved, "--llvm", "embedded")] == [CULPRITS[name]]


def test_the_guilty_one_of_a_list():
    text = case("loop-exit-sgpr.mir").replace("=si-fold-operands", "=opt-phis,si-fold-operands,machine-cse")
    assert blamed(text) == marked(text, "si-fold-operands")


def test_a_hang_is_followed_back_into_ir():
    """The phi loses `%start`, so the loop stays at 0."""
    text = """; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O0 %s
define i1 @f(i32 %start) {
entry:
  br i1 false, label %second, label %first
first:
  %i = phi i32 [ 0, %entry ], [ %start, %first ], [ 0, %second ]
  %low = icmp ult i32 %i, 3
  br i1 %low, label %first, label %second
second:
  br i1 false, label %first, label %exit
exit:
  ret i1 false
}
"""
    assert blamed(text) == [(2, "wrong-value", "fix-irreducible")]


def test_globalisel_is_not_blamed_where_it_falls_back():
    text = (CASES / "found" / "integer-to-bf16-rounded-twice.ll").read_text()
    text = text.replace("%s", "-global-isel -global-isel-abort=0 %s")
    assert [culprit for _, _, culprit in blamed(text)] == ["amdgpu-isel"]


def test_a_later_instance(tmp_path):
    flags = "-start-after=si-peephole-sdwa -stop-after=si-shrink-instructions"
    text = case("loop-exit-sgpr.mir").replace("-run-pass=si-fold-operands", flags)
    assert blamed(text, "--reproducers", tmp_path) == marked(text, "si-fold-operands,1")
    assert [file.name for file in tmp_path.iterdir()] == ["stdin.24.si-fold-operands-1.mir"]


def test_a_crash_late_in_the_pipeline():
    assert blamed(case("permlane-sunk.ll", "-mcpu=gfx900")) == [(5, "llvm", "branch-relaxation")]


def test_a_limit_that_the_printer_finds():
    text = """
        @big = addrspace(3) global [70000 x i8] poison
        define amdgpu_kernel void @k() {
          store volatile i8 0, ptr addrspace(3) @big
          ret void
        }"""
    assert blamed(ir(text)) == [(3, "llvm", "amdgpu-asm-printer")]


@pytest.mark.parametrize("tool", ["llc -mtriple=amdgcn", "opt -mtriple=amdgcn -mcpu=gfx900 -passes=dce"])
def test_it_compiles_what_check_leaves_alone(tool):
    text = f"; RUN: {tool} %s\n" + case("scc-across-kill.ll").partition("\n")[2]
    assert blamed(text) == marked(text, "si-wqm")


def test_text_and_exit_codes():
    result = cli("blame", "-", "--diff", stdin=case("permlane-sunk.ll"))
    assert result.exit_code == 1
    assert "= brought in by machine-sink" in result.stdout
    assert re.search(r"^-.*V_PERMLANE64_B32(.*\n)+\+.*V_PERMLANE64_B32", result.stdout, re.MULTILINE)
    assert cli("blame", "-", stdin=case("wqm-live-mask.ok.ll")).exit_code == 0
    assert cli("blame", "no such file.ll").exit_code == 2
    without = cli("blame", "-", "--llvm", "none", stdin=case("permlane-sunk.ll"))
    assert (without.exit_code, "this needs LLVM" in without.stderr) == (2, True)


def test_a_function_that_llvm_refuses_is_not_taken_for_clean():
    text = case("permlane-sunk.ll") + "define void @broken() {\n  ret i32 %nothing\n}\n"
    found = blamed(text)
    assert (5, "cross-lane-op-moved", "machine-sink") in found
    assert {(line, culprit) for line, _, culprit in found} == {(5, "machine-sink"), (16, None)}


def test_a_fault_that_shows_on_two_lines_has_one_reproducer(tmp_path):
    second = "  %second = call i32 @llvm.amdgcn.permlane64(i32 %lane)\n  %low ="
    text = case("permlane-sunk.ll").replace("  %low =", second)
    text = text.replace("  store i32 %other", "  %sum = add i32 %other, %second\n  store i32 %sum")
    assert [each[1:] for each in blamed(text, "--reproducers", tmp_path)] == [
        ("cross-lane-op-moved", "machine-sink")
    ] * 2
    assert len([*tmp_path.iterdir()]) == 1


@pytest.mark.parametrize("llc", [installed(19)])
def test_the_scheduler_is_not_blamed_for_a_pass_that_is_attached_to_it(llc):
    text = (CASES / "values" / "kill-mask-xor.llc19.ll").read_text()
    text = text.replace("float %depth)", "float %depth, ptr addrspace(1) %p)", 1)
    text = text.replace(
        "  br i1", "  %square = mul i32 %edge, %edge\n  store i32 %square, ptr addrspace(1) %p\n  br i1"
    )
    assert [each[2] for each in blamed(text, "--llvm", llc)] == ["si-wqm"]


def test_a_reproducer_is_never_written_over_a_file(tmp_path):
    (mine := tmp_path / "stdin.5.machine-sink.mir").write_text("mine")
    assert (
        "left as it is" in cli("blame", "-", "--reproducers", tmp_path, stdin=case("permlane-sunk.ll")).stderr
    )
    assert mine.read_text() == "mine"


def test_a_reproducer_keeps_bytes_that_are_not_utf8(tmp_path):
    text = '; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\n@name = constant [1 x i8] c"\xe9"\n'
    text += "define void @f(i32 %n) {\n  call void @llvm.amdgcn.s.sleep.var(i32 %n)\n  ret void\n}\n"
    cli("blame", "-", "--llvm", "embedded", "--reproducers", tmp_path, stdin=text.encode("latin-1"))
    (saved,) = tmp_path.iterdir()
    assert b'c"\xe9"' in saved.read_bytes()


async def run_action(user, file, needle, title):
    (action,) = [each for each in await file.actions(needle) if each.title.startswith(title)]
    return await user.execute(action.command.command, *action.command.arguments)


@pytest.mark.asyncio
@pytest.mark.slow
async def test_in_an_editor(tmp_path):
    async with previewer("diffs", llvm="auto") as user:
        file = user.editor.open(unmarked(case("permlane-sunk.ll")), uri=(tmp_path / "a.ll").as_uri())
        (found,) = await file.diagnostics(until=bool)
        assert (found.code, found.range.start.line) == ("cross-lane-op-moved", 4)

        (answer,) = await run_action(user, file, "%other", "Find the pass")
        assert answer["pass"] == "machine-sink"
        before, after = [await user.read(uri) for uri in (user.diffs[0].left, user.diffs[0].right)]
        assert before.index("V_PERMLANE64") < before.index("SI_IF")
        assert after.index("V_PERMLANE64") > after.index("SI_IF")

        (tmp_path / "a.5.machine-sink.mir").write_text("mine")
        saved = await run_action(user, file, "%other", "Save a reproducer")
        assert saved["uri"] == (tmp_path / "a.5.machine-sink-2.mir").as_uri()
        assert "-run-pass=machine-sink" in await user.read(saved["uri"])
        assert (tmp_path / "a.5.machine-sink.mir").read_text() == "mine"

        file.replace("-mcpu=gfx1100", "")
        assert "stale" in (await user.until_it_has(user.diffs[0].right, "stale")).splitlines()[0]
        assert await file.diagnostics(until=lambda found: not found) == []
        assert [each["code"] for each in await run_action(user, file, "%low", "Audit this function")] == [
            "llvm"
        ]


@needs_shell
@pytest.mark.asyncio
@pytest.mark.slow
async def test_an_edit_compiles_only_its_function(tmp_path):
    mock = MockLlc.real(tmp_path)
    async with start_editor({"llvm": str(mock.folder)}) as editor:
        other = "define i32 @other(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n"
        file = editor.open(unmarked(case("scc-across-kill.ll")) + other)
        await file.diagnostics(until=bool)
        before = len(mock.runs)
        file.replace("add i32 %x, 1", "call i32 @llvm.amdgcn.permlane64.i32(i32 %x)")
        found = await file.diagnostics(until=lambda found: len(found) == 2)
        assert [each.code for each in found] == ["scc-clobbered", "llvm"]
        assert not any("@cutout" in text for *_, text in mock.runs[before:])


def test_a_code_that_is_turned_off_is_not_blamed():
    assert blamed(case("permlane-sunk.ll"), "--ignore", "cross-lane-op-moved") == []


@needs_shell
@pytest.mark.asyncio
@pytest.mark.slow
async def test_the_blame_of_a_closed_file_is_not_shown_on_the_one_in_its_place(tmp_path):
    mock = MockLlc(tmp_path, 'while [ ! -e "$here/go" ]; do sleep 0.01; done; exec llc-22 "$@" < "$input"')
    async with previewer("diffs", llvm=mock.folder) as user:
        text = unmarked(case("permlane-sunk.ll"))
        file = user.editor.open(text)
        blaming = asyncio.ensure_future(user.execute("amdgpu-ls.blame", {"uri": file.uri, "line": 4}))
        await eventually(lambda: any("-print-after" in flags for _, _, flags, _ in mock.runs))
        file.close()
        await user.editor.open("\n\n" + text, uri=file.uri).hover("define")
        (mock.folder / "go").touch()
        assert await blaming == []
        assert "the file changed" in user.messages[-1].message
