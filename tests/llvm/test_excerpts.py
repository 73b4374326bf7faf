"""What LLVM is given: excerpts, in a spelling that it reads."""

import re

import pytest

from amdgpu_ls.llvm.inputs.excerpt import cut, cut_to_compile, excerpt_of
from amdgpu_ls.llvm.inputs.other_versions import for_version
from amdgpu_ls.llvm.invoke import run_llvm
from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.model.configuration import Overrides, configurations
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Language
from tests.support.mocks import machine_file


def configuration(cpu="gfx1100"):
    return configurations(Script(), "amdgcn-amd-amdpal", Overrides(mcpu=cpu))[0]


def run(choice, tool, excerpt, *flags):
    outcome = run_llvm(choose_llvm(choice, excerpt.language), tool, excerpt, configuration(), flags)
    assert outcome.ok, outcome.stderr
    return outcome.stdout


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("float f0x3FB8AA3B", "float 0x3FF7154760000000"),
        ("float f0x00000001", "float 0x36A0000000000000"),
        ("double f0x400921FB54442D18", "double 0x400921FB54442D18"),
        ("{half, bfloat} {half f0x3C01, bfloat f0x3F81}", "{half, bfloat} {half 0xH3C01, bfloat 0xR3F81}"),
        ("float -inf", "float 0xFFF0000000000000"),
        ("half -qnan", "half 0xHFE00"),
        ("float +snan(0x1)", "float 0x7FF0000020000000"),
        ("fp128 +nan(0xdeadbeef)", "fp128 0xL00000000DEADBEEF7FFF800000000000"),
        ("float 0x1.c3p32", "float 0x41FC300000000000"),
        ("float 1.000000e-01", "float 0x3FB99999A0000000"),
        ("half 9.997550e-02", "half 0xH2E66"),
        ("float 1.500000e+00", None),
        ("float 0.1", None),
        ('[10 x i8] c"float -inf"', None),
        ("ptr @float-inf", None),
    ],
)
def test_newer_floats(new, old):
    respelled = for_version(excerpt_of(f"@g = global {new}", Language.IR), 22, configuration())
    assert respelled.text == f"@g = global {old or new}\n"


def test_a_symbolic_wait_takes_the_layout_of_its_processor():
    excerpt = excerpt_of(machine_file(f="S_WAITCNT .Lgkmcnt_0"), Language.MIR)
    assert "S_WAITCNT 49279\n" in for_version(excerpt, 22, configuration("gfx900")).text
    assert "S_WAITCNT 64519\n" in for_version(excerpt, 22, configuration("gfx1100")).text


MODULE = """\
@table = global ptr blockaddress(@labelled, %there)
define internal { i32 } @callee({ i32 } %pair,
                                i32 %x) { ; a comment
  ret { i32 } %pair
}
define void @labelled() {
  br label %there
there:
  ret void
}
define void @unrelated() { ret void }
define void @caller() {
  call { i32 } @callee({ i32 } poison, i32 1)
  ret void
}
"""


def test_an_excerpt_keeps_its_lines_and_only_what_they_need():
    snapshot = excerpt_of(MODULE, Language.IR).snapshot
    excerpt = cut(snapshot, ["caller"])
    assert excerpt.text.split("\n")[11:15] == MODULE.split("\n")[11:15]
    assert excerpt.functions == {"caller", "labelled"}
    assert "unrelated" not in excerpt.text
    assert "unreachable" in run("embedded", "opt", excerpt, "-passes=verify")
    assert cut_to_compile(snapshot, ["caller"]).functions == {"caller", "callee", "labelled"}


SHADER = """\
define amdgpu_ps float @f(float %a, float %b) {
  %slot = alloca float, addrspace(5)
  store float %b, ptr addrspace(5) %slot
  %again = load float, ptr addrspace(5) %slot
  %less = fcmp olt float %a, f0x3FB8AA3B
  %chosen = select i1 %less, float %a, float %again
  ret float %chosen
}
"""


@pytest.mark.llvm
def test_the_embedded_llvm_stands_in_for_llc_and_opt():
    excerpt = excerpt_of(SHADER, Language.IR)

    def instructions(choice):
        return re.findall(r"^\t([sv]_.*?)\s*(?:;.*)?$", run(choice, "llc", excerpt, "-O0"), re.MULTILINE)

    assert instructions("embedded") == instructions("auto") != []
    assert "SI_RETURN_TO_EPILOG" in run("embedded", "llc", excerpt, "-stop-after=si-wqm")
    assert "alloca" not in run("embedded", "opt", excerpt, "-passes=function(sroa)")


@pytest.mark.llvm
def test_llcs_own_wave32_output_goes_back_in():
    printed = run("auto", "llc", excerpt_of(SHADER, Language.IR), "-stop-after=branch-relaxation")
    assert "implicit-def $vcc_lo" in printed
    assert "v_cndmask" in run(
        "auto", "llc", excerpt_of(printed, Language.MIR), "-start-after=branch-relaxation"
    )
