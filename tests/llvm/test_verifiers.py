"""LLVM's verifiers, through `check`."""

import pytest

from tests.support.cases import CASES
from tests.support.commands import cli
from tests.support.llvms import installed
from tests.support.mocks import MockLlc, findings, machine_file, places
from tests.support.snippets import markers

UNDEFINED = "$vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec"


INSTALLED = [installed(version) for version in (16, 19, 22)]

BROKEN_IR = """\
target triple = "amdgcn-amd-amdhsa"
declare i32 @external(i32, i32)
define i32 @type_error(i32 %x) {
  ; a comment, and naïve text
  %tenth = fadd float 1.0, 0.1  ; expect: llvm
  ret i32 %x
}
define void @fine() {
  %unused = call i32 @type_error(i32 1)
  ret void
}
define void @"two errors"(i32 %x) {
  %a = add i32 %b, 1  ; expect: llvm
  %b = add i32 %x, 1
  call i32 @external(i32 %b, i32 0)
  call i32 @external(i32 %b,  ; expect: llvm
                     i32 %late)
  %late = add i32 %x, 2
  ret void
}
define amdgpu_kernel i32 @returns_a_value() { ret i32 0 }  ; expect: llvm
@common = common global i32 1  ; expect: llvm
"""

BROKEN_MIR = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s
--- |
  define void @first(ptr addrspace(1) %p) { ret void }
  define void @fine() { ret void }
  define void @last() { ret void }
  define void @only_ir(i32 %x) {
    %a = add i32 %a, 1  ; expect: llvm
    ret void
  }
...
---
name: first
tracksRegLiveness: true
body: |
  bb.7:
    liveins: $vgpr0
    S_NOP 0, implicit killed $vgpr0
    S_NOP 0, implicit killed $vgpr0  ; expect: llvm
    CFI_INSTRUCTION escape 0x61, 0x62
    S_BARRIER debug-instr-number 1
    $vgpr4 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec :: (load (s32) from %ir.p, addrspace 1)  ; expect: llvm
    BUNDLE {
      S_NOP 0, implicit $sgpr9, pre-instr-symbol <mcsymbol own>  ; expect: llvm
    }
    S_ENDPGM 0
...
---
name: fine
body: |
  bb.0:
    S_NOP 0, implicit $vgpr9
    $sgpr0 = S_MOV_B32 @last
...
---
name: last
tracksRegLiveness: true
legalized: 3  # expect: llvm
body: |
  bb.0:
    S_ENDPGM 0
...
"""


@pytest.mark.parametrize("llvm", [*INSTALLED, "embedded"])
def test_every_error_in_ir_is_on_its_own_line(llvm):
    assert places(BROKEN_IR, "--llvm", llvm) == markers(BROKEN_IR)


@pytest.mark.parametrize("llvm", INSTALLED)
def test_every_error_in_mir_is_on_its_own_line(llvm):
    assert places(BROKEN_MIR, "--llvm", llvm) == markers(BROKEN_MIR)


@pytest.mark.llvm
def test_a_file_as_people_save_it_has_the_same_errors():
    assert places("\ufeff" + BROKEN_IR.replace("  ; expect: llvm", " ").replace("\n", "\r\n")) == markers(
        BROKEN_IR
    )


@pytest.mark.llvm
def test_an_error_about_a_virtual_register_is_on_its_use():
    text = machine_file(f="S_NOP 0\n  bb.1:\n    S_NOP 0, implicit %7\n    %7:sreg_32 = S_MOV_B32 0")
    (found,) = findings(text)
    assert (found["line"], [place["line"] for place in found["related"]]) == (9, [10])


@pytest.mark.llvm
def test_a_module_summary_is_passed_over():
    assert (
        places('define void @f() { ret void }\n^0 = typeidCompatibleVTable: (name: "t", summary: ())\n') == []
    )


@pytest.mark.llvm
def test_what_llc_prints_but_refuses_is_an_error_only_where_a_run_line_would_fail():
    text = machine_file(
        "-mcpu=gfx1100",
        f="V_CMP_EQ_U32_e32 0, undef $vgpr0, implicit-def $vcc_lo, implicit $exec\n"
        "    $sgpr0 = S_LOAD_DWORD_IMM undef $sgpr0_sgpr1, 0, 0 :: (load (s32), !range <0x55d0c0ffee00>)",
    )
    assert any("reads only `$vcc`" in item["message"] for item in findings(text.replace(", !range", ")  ;")))
    fields = "frameInfo:\n  savePoint: ''\nmachineFunctionInfo:\n  scavengeFI: '%stack.1'\nbody:"
    saved = text.partition("\n")[2].replace("body:", fields)
    assert [item for item in findings(saved, "--mcpu", "gfx1100") if item["code"] == "llvm"] == []


@pytest.mark.llvm
def test_a_parser_error_is_on_its_token():
    (found,) = findings('define void @"é"(i32 %x) { %a = fadd float 0.1, 1.0\n  ret void\n}\n')
    assert (found["column"], found["end_column"]) == (44, 47)
    assert "constant invalid for type" in found["message"]


@pytest.mark.llvm
def test_a_broken_module_with_debug_info_is_no_crash():
    text = (CASES / "triton/softmax-gfx942.llir").read_text()
    line = text[: text.index("%62 = fsub")].count("\n") + 1
    broken = text.replace("%62 = fsub float %25", "%62 = fsub float %63")
    assert places(broken, "--select=llvm") == [(line, "llvm")]


@pytest.mark.parametrize("llvm", [*INSTALLED, "embedded"])
@pytest.mark.parametrize("case", sorted(CASES.glob("triton/*")), ids=lambda case: case.name)
def test_triton_kernels_draw_no_alarm(case, llvm):
    result = cli(
        "check",
        case,
        "--llvm",
        llvm,
        "--ignore=wrong-value,lds-race,lds-out-of-bounds,divergent-barrier,undefined-lane",
    )
    assert result.exit_code == 0
    assert ("too old" in result.stdout) == bool(result.stdout) == llvm.endswith(("16", "19"))


@pytest.mark.llvm
def test_clean_functions_share_one_process_per_target(tmp_path):
    llc = MockLlc.real(tmp_path)
    runs = "".join(f"# RUN: llc -mtriple=amdgcn -mcpu={flags} %s\n" for flags in ("gfx900 -O0", "gfx1100"))
    assert places(runs + machine_file(a="S_NOP 0", b="S_NOP 1", c="S_NOP 2"), "--llvm", llc.folder) == []
    assert len([flags for _, _, flags, _ in llc.runs if "-run-pass=none -filetype" in flags]) == 2


@pytest.mark.llvm
def test_an_error_names_the_configurations_that_have_it():
    text = "# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 %s\n" + machine_file(
        f="$vgpr0 = V_ADD_F32_e64 0, undef $sgpr0, 0, undef $sgpr1, 0, 0, implicit $mode, implicit $exec"
    )
    (found,) = findings(text)
    assert found["message"].endswith("[gfx900]")


@pytest.mark.llvm
@pytest.mark.parametrize(
    "expectation", [("RUN: llc", "RUN: not --crash llc"), ("# RUN", "# XFAIL: *\n# RUN")]
)
def test_an_error_that_the_test_expects_is_info(expectation):
    assert [item["severity"] for item in findings(machine_file(f=UNDEFINED).replace(*expectation))] == [
        "info"
    ]


@pytest.mark.llvm
@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("$vgpr0 = V_MOV_B32_e33 0, implicit $exec", "unknown-name"),
        ("S_NOP 0, implicit %nowhere:vgpr_32", "unknown-name"),
        ("$sgpr0 = S_MOV_B32 0 0", "syntax"),
        ("$sgpr0 = S_MOV_B64 0", "operand"),
        ("%0:vgpr(s32) = G_IMPLICIT_DEF\n    %1:vgpr(s32) = G_FMA %0, %0", "operand"),
        ("S_BRANCH %bb.0\n    S_NOP 0", "control-flow"),
    ],
)
def test_what_a_code_of_ours_says_is_not_said_twice(body, code):
    assert {item["code"] for item in findings(machine_file(f=body))} == {code}


@pytest.mark.llvm
def test_an_unclosed_function_is_not_blamed_on_the_next():
    found = places(
        "define void @a() {\n  ret void\n\ndefine void @b(i32 %x) {\n  %y = add i8 %y, 1\n  ret void\n}\n"
    )
    assert [code for _, code in found] == ["syntax", "llvm"]
    assert found[1][0] == 5


@pytest.mark.llvm
def test_with_no_processor_only_what_is_wrong_on_all_counts():
    def without_run_line(body):
        return places(machine_file(f=body).partition("\n")[2])

    assert without_run_line("$vcc_lo = V_CMP_EQ_U32_e64 0, 0, implicit $exec") == []
    assert without_run_line(UNDEFINED) == [(6, "llvm")]


@pytest.mark.llvm
def test_the_users_processor_also_wins_in_llvm():
    run, _, documents = machine_file(f="$vcc_lo = V_CMP_EQ_U32_e64 0, 0, implicit $exec").partition("\n")
    attributes = '"target-cpu"="gfx900" "target-features"="+wavefrontsize64"'
    text = f"{run}\n--- |\n  define void @f() {attributes} {{ ret void }}\n...\n{documents}"
    assert places(text) != []
    assert places(text, "--mcpu", "gfx1100", "--mattr", "+wavefrontsize32") == []


@pytest.mark.llvm
def test_newer_waits_are_respelled_and_the_function_is_still_verified():
    text = machine_file(
        "-mcpu=gfx1100", f=f"S_WAITCNT .Lgkmcnt_0\n    S_WAITCNT_DEPCTR .VaVcc_0\n    {UNDEFINED}"
    )
    assert places(text) == [(9, "llvm")]
