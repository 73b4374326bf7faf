"""Names on a RUN line."""

import pytest

from tests.support.cases import CASES
from tests.support.commands import cli, cli_json
from tests.support.mocks import MockLlc, findings, needs_shell
from tests.support.snippets import alarms, fixed

CODE = "define amdgpu_kernel void @f() {\n  ret void\n}\n"


def run(line):
    return f"; RUN: {line} %s\n{CODE}"


@pytest.mark.parametrize("llvm", ["none", pytest.param("auto", marks=pytest.mark.llvm)])
@pytest.mark.parametrize(
    ("name", "meant"), [("misspelt-cpu.mir", "gfx942"), ("misspelt-pass.mir", "si-fold-operands")]
)
def test_the_cases_get_the_nearest_name(name, meant, llvm):
    found = cli_json("check", CASES / "defaults" / name, "--llvm", llvm)
    (error,) = [each for each in found if each["severity"] != "info"]
    assert (error["code"], error["severity"], error["line"]) == ("run-line", "error", 1)
    assert f"did you mean `{meant}`" in error["message"]
    assert not any("too old" in each["message"] for each in found)


@pytest.mark.parametrize(
    ("line", "wrong", "right"),
    [
        ("llc -mtriple=amdgcn -mcpu {}", "gfx90A", "gfx90a"),
        ("llc -mcpu={}", "gfx11000", "gfx1100"),
        ("llc -march=amdgcn -mattr=+xnack,-{}", "wavefrontsize46", "wavefrontsize64"),
        ("llc -mattr='+{}'", "wavefrontsize46", "wavefrontsize64"),
        ("llc -mtriple=amdgcn -stop-after={},1", "gredy", "greedy"),
        ("llc -mtriple=amdgcn \\\n; RUN: -start-before={}", "si-wmq", "si-wqm"),
        ("opt -mtriple=amdgcn -passes='function(sroa<modify-cfg>,{}),verify'", "instcombin", "instcombine"),
        ("opt -passes='{}(dce)'", "functoin", "function"),
    ],
)
def test_the_fix_changes_only_the_name(line, wrong, right):
    before, after = (run(line.format(name)) for name in (wrong, right))
    assert fixed(before, "run-line") == after
    assert alarms(after) == []


@pytest.mark.parametrize(
    "line",
    [
        "llc -mtriple=amdgcn -mcpu=gfx940",  # up to LLVM 20
        "llc -mtriple=amdgcn -mcpu=gfx1170",  # after 22
        "llc -mtriple=amdgcn -mcpu=generic -mattr=+DumpCode,+dynamic-vgpr",
        "llc -mtriple=amdgcn -run-pass=release-vgprs,simple-register-coalescing",  # in 16
        "llc -mtriple=amdgcn -run-pass=amdgpu-next-use-analysis",  # after 22
        "llc -mtriple=amdgcn -passes='require<machine-uniformity>,greedy<vgpr>,virt-reg-rewriter'",
        "llc -mtriple=amdgcn -mcpu=%cpu",
        "llc -mtriple=x86_64 -mcpu=skylake -mattr=+avx2 -run-pass=x86-isel",
        "llc -mtriple=r600 -mcpu=cypress",
        "llc -mcpu=skylake -mattr=+avx2 -run-pass=x86-fixup-LEAs",
        "opt -load-pass-plugin=mine.so -passes=instcombin",
        "not llc -mtriple=amdgcn -run-pass=no-such-pass",
        "true\n; XFAIL: *\n; RUN: llc -mtriple=amdgcn -run-pass=no-such-pass",
    ],
)
def test_a_name_that_may_exist_is_no_fault(line):
    assert alarms(run(line)) == []


def test_a_name_is_shown_where_it_is_defined():
    text = "; DEFINE: %{cpu} = -mcpu=gfx924\n" + run("llc -mtriple=amdgcn %{cpu}")
    assert fixed(text, "run-line") == text.replace("gfx924", "gfx942")


def test_a_test_may_check_the_warning():
    text = run("llc -mtriple=amdgcn -mcpu=gfx0 2>&1 <")
    assert [each.code for each in alarms(text)] == ["run-line"]
    assert alarms("; 'gfx0' is not a recognized processor\n" + text) == []


@needs_shell
def test_what_your_own_build_has_is_no_fault(tmp_path):
    script = """case "$*" in
      *-mcpu=help*) printf '  gfx9999 - Mine.\\nAvailable features\\n  my-feature - Mine.\\n' >&2 ;;
      *=my-pass*|*pre-isel*) ;;
      *) exit 1 ;;
    esac"""
    llc = MockLlc(tmp_path, script)
    text = run("llc -mtriple=amdgcn -mcpu=gfx9999 -mattr=+my-feature,+not-mine -run-pass=my-pass,nor-this")
    found = findings(text, "--llvm", llc.folder, "--no-audit")
    assert [each["message"].split("`")[1] for each in found] == ["not-mine", "nor-this"]
    assert not any("-run-pass" in flags for _, _, flags, _ in llc.runs)


@pytest.mark.llvm
@pytest.mark.parametrize("name", ["si-wqm", "machineverifier", "instcombine", "no-such-pass"])
def test_a_real_llc_says_which_passes_it_has(name, monkeypatch):
    monkeypatch.setattr("amdgpu_ls.model.run_names._exists", lambda named: False)
    result = cli("check", "-", "--no-audit", stdin=run(f"llc -mtriple=amdgcn-ask -stop-after={name}"))
    assert ("run-line" in result.stdout) == (name == "no-such-pass")
