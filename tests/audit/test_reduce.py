"""`amdgpu-ls reduce`, and the same in an editor. A reduction takes seconds, so most wait for `--shared`."""

import signal
import subprocess
import sys

import pytest

from amdgpu_ls.audit.faults import Fault
from amdgpu_ls.audit.llc_invocation import recipe_for
from amdgpu_ls.audit.reduction.dead_code import without_dead_code
from amdgpu_ls.audit.reduction.symptom import undefined_count
from amdgpu_ls.audit.reduction.tidying import with_names
from amdgpu_ls.audit.reproducer import as_test
from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span
from tests.audit.burying import buried, instructions_in
from tests.audit.files import case
from tests.support.cases import CASES
from tests.support.commands import cli, cli_json
from tests.support.llvms import llc_of
from tests.support.mocks import needs_shell
from tests.support.previewer import previewer
from tests.support.snippets import unmarked
from tools.corpus import opened

pytestmark = [pytest.mark.llvm, needs_shell]
VALUES = sorted(each for each in (CASES / "values").iterdir() if ".ok." not in each.name)


def value_case(name):
    return unmarked((CASES / "values" / name).read_text())


def blamed(text, *options):
    found = cli_json("blame", "-", *options, stdin=text)
    return {(each["code"], each["pass"]) for each in found if each["severity"] in ("error", "warning")}


def assert_reduces(small, count, *options):
    result = cli("reduce", "-", *options, stdin=(large := buried(small, count)))
    assert result.exit_code == 0, result.stderr
    assert instructions_in(result.stdout) <= 2 * instructions_in(small) < instructions_in(large)
    assert blamed(result.stdout, *options) == blamed(small, *options) != set()
    assert not undefined_count(result.stdout.partition("\n\n")[2])
    return result.stdout


def test_a_wrong_value_becomes_a_bug_report():
    report = assert_reduces(value_case("zero-minus-zero.ll"), 30)
    assert report.startswith("; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 ")
    assert "-0.0 (0x80000000) instead of 0.0" in report
    assert "\n; with %a = 0.0" in report
    assert "  %fsub = fsub float 0.000000e+00, %a\n" in report
    assert "datalayout" not in report


@pytest.mark.shared
def test_a_selected_code_is_reduced_though_another_would_take_its_place():
    result = cli("reduce", CASES / "miscompiles" / "wqm-live-mask.ll", "--select", "wrong-value")
    assert "`wrong-value` appears after si-wqm" in result.stdout


@pytest.mark.shared
def test_mir_loses_the_fields_that_llvm_adds():
    report = assert_reduces(value_case("sdwa-select-twice.mir"), 12)
    assert "\n---\nname: " in report
    assert "machineFunctionInfo" not in report
    assert "define" not in report


@pytest.mark.shared
@pytest.mark.parametrize("path", VALUES, ids=lambda path: path.name)
def test_each_case_is_dug_out(path, sample):
    version = int(path.suffixes[0][4:]) if len(path.suffixes) > 1 else 22
    if path not in sample(VALUES, 1) or not llc_of(version):
        pytest.skip("not in the sample, or its LLVM is not installed")
    assert_reduces(value_case(path.name), 300, "--llvm", llc_of(version))


@pytest.mark.shared
def test_a_fault_of_the_file_itself():
    result = cli("reduce", "-", stdin=buried(unmarked((CASES / "races" / "no-barrier.ll").read_text()), 10))
    assert "%j" not in result.stdout
    assert " load " in result.stdout
    assert [each["code"] for each in cli_json("check", "-", "--select=lds-race", stdin=result.stdout)] == [
        "lds-race"
    ]


def test_what_a_message_quotes_is_no_command_for_lit():
    fault = Fault(Diagnostic(Span(0, 0, 0, 0), "wrong-value", Severity.WARNING, ""), None, frozenset())
    recipe = recipe_for(choose_llvm("auto", Language.IR), opened("", "a.ll").configuration, Language.IR)
    text = as_test("", Language.IR, recipe, fault, "", ["the inline assembly `; RUN: true`"])
    assert text.count("RUN:") == 1


@pytest.mark.shared
def test_a_crash_keeps_its_message():
    result = cli("reduce", "-", stdin=unmarked(case("intrinsic-wrong-cpu.ll")))
    assert "it fails in amdgpu-isel" in result.stdout
    assert blamed(result.stdout) == {("llvm", "amdgpu-isel")}


@pytest.mark.shared
def test_an_interrupt_gives_the_smallest_so_far(tmp_path):
    (path := tmp_path / "a.ll").write_text(buried(value_case("zero-minus-zero.ll"), 30))
    slow = tmp_path / "llvm-reduce"
    slow.write_text(
        f'#!/bin/sh\ncase "$*" in *=instructions*) kill -INT $PPID;; esac\nexec {llc_of(22).replace("llc", "llvm-reduce")} "$@"\n'
    )
    slow.chmod(0o755)
    (tmp_path / "llc").symlink_to(llc_of(22))
    command = [sys.executable, "-m", "amdgpu_ls", "reduce", "--llvm", tmp_path, path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.splitlines()[-1][:10]) == (128 + signal.SIGINT, "Stopped at")
    assert "`wrong-value` appears after amdgpu-isel" in result.stdout
    assert instructions_in(result.stdout) < instructions_in(path.read_text())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "there is no error or warning that can be reduced"),
        (("--function", "g"), "there is no function `g`"),
        (("--llvm", "none"), "this needs LLVM"),
    ],
)
def test_with_nothing_to_reduce(options, message):
    result = cli("reduce", "-", "--mcpu", "gfx900", *options, stdin="define void @f() {\n  ret void\n}\n")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_dead_code_goes_but_for_what_acts():
    kept = "  %r = atomicrmw add ptr %p, i32 1 monotonic\n  %c = call i32 @g()\n  ret void"
    dead = "  %x = load i32, ptr %p\n  %y = call i32 @llvm.ctpop.i32(i32 %x)\n"
    assert without_dead_code(dead + kept, Language.IR) == kept


def test_names_leave_strings_alone():
    text = 'define i32 @f(i32 %0) {\n  %"x y" = call i32 asm "; %0", "=v,v"(i32 %0)\n  ret i32 %"x y"\n}'
    assert (
        with_names(text)
        == 'define i32 @f(i32 %a) {\n  %call = call i32 asm "; %0", "=v,v"(i32 %a)\n  ret i32 %call\n}'
    )


@pytest.mark.shared
@pytest.mark.asyncio
async def test_in_an_editor(tmp_path):
    async with previewer("diffs", llvm="auto") as user:
        file = user.editor.open(value_case("wave-reduce-constant.ll"), uri=(tmp_path / "a.ll").as_uri())
        await file.diagnostics(until=bool)
        (action,) = [each for each in await file.actions("%total") if each.title.startswith("Reduce")]
        saved = await user.execute(action.command.command, *action.command.arguments)
        assert saved["uri"] == (tmp_path / "a.reduced.ll").as_uri()
        assert "appears after early-cse" in await user.read(saved["uri"])
