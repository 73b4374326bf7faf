"""What is compiled, and where its faults are reported."""

import re
from dataclasses import replace

import pytest

from amdgpu_ls.rules.rule import all_rules
from tests.audit.files import alarms_in, case, check_compiled, found_in
from tests.support.commands import cli, llc
from tests.support.mocks import MockLlc, needs_shell
from tests.support.snippets import ir, mir, unmarked

pytestmark = pytest.mark.llvm
WAVE64 = "-mcpu=gfx1100 -mattr=+wavefrontsize64"
PERMLANE = case("permlane-sunk.ll")


def code_of(name):
    return case(name).split("\n", 2)[2]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("wqm-live-mask.ll", "-mcpu=gfx1200"),
        ("wqm-live-mask.ll", "-mcpu=gfx1010 -O0"),
        ("scc-across-kill.ll", WAVE64),
        ("permlane-sunk.ll", f"{WAVE64} -global-isel"),
        ("permlane-sunk.ll", f"{WAVE64} -stop-after=machine-sink"),
        ("barrier-loop-wait.ll", "-mcpu=gfx1200"),
        ("barrier-loop-wait.ll", "-mcpu=gfx90a -stop-after=si-insert-waitcnts"),
        ("wide-store-hazard.ll", "-mcpu=gfx950 -global-isel"),
        ("intrinsic-wrong-cpu.ll", "-mcpu=gfx1100 -global-isel"),
    ],
)
def test_under_other_flags(name, flags):
    check_compiled(case(name, flags))


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("permlane-sunk.ll", f"{WAVE64} -stop-before=machine-sink"),
        ("permlane-sunk.ll", f"{WAVE64} -disable-machine-sink"),
        ("barrier-loop-wait.ll", "-mcpu=gfx1030 -stop-before=si-insert-waitcnts"),
        ("intrinsic-wrong-cpu.ll", "-mcpu=gfx1030 -stop-after=codegenprepare"),
    ],
)
def test_a_pass_that_the_run_line_leaves_out_does_no_harm(name, flags):
    assert alarms_in(case(name, flags)) == []


@pytest.mark.parametrize("llvm", ["auto", "embedded"])
def test_crashes_do_not_hide_other_functions(llvm):
    lacking = code_of("intrinsic-wrong-cpu.ll")
    again = lacking.partition("declare")[0].replace("@outer", "@again")
    check_compiled(ir(lacking + code_of("scc-across-kill.ll") + again, "-mcpu=gfx1030"), "--llvm", llvm)


def test_a_crash_that_names_nothing_is_placed_on_the_intrinsic_that_causes_it():
    text = """
        define amdgpu_kernel void @f(ptr addrspace(1) %p) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %far = call i32 @llvm.amdgcn.permlane64.i32(i32 %id) ; expect-compiled: llvm
          %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %far)
          store i32 %first, ptr addrspace(1) %p
          ret void
        }"""
    check_compiled(ir(text))


@pytest.mark.parametrize("llvm", ["auto", "embedded"])
def test_a_callee_that_crashes_is_not_its_callers_fault(llvm):
    text = """
        define i32 @callee(i32 %x) {
          %far = call i32 @llvm.amdgcn.permlane64.i32(i32 %x) ; expect-compiled: llvm
          ret i32 %far
        }
        define i32 @caller(i32 %x) {
          %y = call i32 @callee(i32 %x)
          ret i32 %y
        }"""
    check_compiled(ir(text), "--llvm", llvm)


def test_mir_that_a_pass_refuses():
    body = """
        %7:_(s32) = COPY $vgpr0
        %5:_(s32) = G_FADD %7, %7
        %3:_(s32) = G_FTAN %5 ; expect-compiled: llvm
        S_ENDPGM 0, implicit %3"""
    check_compiled(mir(body, "-mcpu=gfx900 -run-pass=legalizer"))


def test_the_verifiers_error_gives_way_to_a_rule_that_says_more():
    body = """
        bb.0:
          $vgpr7 = V_CNDMASK_B32_e64 0, $vgpr4, 0, $vgpr6, $sgpr14_sgpr15, implicit $exec
          $sgpr14 = S_MOV_B32_term $sgpr12
          S_BRANCH %bb.1
        bb.1:
          S_ENDPGM 0"""
    flags = "-mcpu=gfx1100 -mattr=+wavefrontsize64 -verify-machineinstrs -run-pass=post-RA-hazard-rec"
    assert [code for _, code in alarms_in(mir(body, flags))] == ["wait-in-terminators"]


def test_a_hazard_into_inline_assembly():
    text = """
        define amdgpu_cs float @f(float %a, float %b) {
          %acc = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %b, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
          %first = extractelement <4 x float> %acc, i32 0
          %twice = call float asm "v_accvgpr_read_b32 $0, $1 ; early", "=v,a"(float %first) ; expect-compiled: hazard
          ret float %twice
        }"""
    check_compiled(ir(text, "-mcpu=gfx90a -amdgpu-mfma-vgpr-form=0"))


def test_errors_that_llvm_goes_on_after_are_each_in_their_function():
    function = "define amdgpu_cs ptr addrspace(4) @{}() {{\n  %p = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() ; expect-compiled: llvm\n  ret ptr addrspace(4) %p\n}}\n"
    check_compiled(ir(function.format("a") + code_of("scc-across-kill.ll") + function.format("b")))


@pytest.mark.parametrize("expecting", ["; XFAIL: *\n; RUN: llc", "; RUN: not --crash llc"])
def test_an_expected_failure_is_info(expecting):
    found = found_in(case("intrinsic-wrong-cpu.ll").replace("; RUN: llc", expecting))
    assert [(each["code"], each["severity"]) for each in found] == [("llvm", "info")]


def test_the_message_has_the_instructions_and_the_configurations_at_fault():
    text = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s\n" + case("wide-store-hazard.ll")
    (found,) = found_in(text)
    first, store, overwrite = found["message"].split("\n")
    assert first.endswith("[gfx942]")
    assert "BUFFER_STORE_DWORDX4" in store
    assert re.match(r"> .*V_PK_MUL_F32", overwrite)


def test_a_file_with_its_own_debug_info_is_reported_on_its_own_lines():
    text = PERMLANE.replace("%out) {", "%out) !dbg !3 {").replace("(i32 %v) ;", "(i32 %v), !dbg !5 ;")
    text = text.replace("  %low =", "    #dbg_value(i32 %other, !6, !DIExpression(), !5)\n  %low =")
    text += """
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "swap.c", directory: "")
        !3 = distinct !DISubprogram(name: "swap", file: !2, type: !4, unit: !1, spFlags: DISPFlagDefinition)
        !4 = !DISubroutineType(types: !{})
        !5 = !DILocation(line: 10, column: 3, scope: !3)
        !6 = !DILocalVariable(name: "other", scope: !3, type: !7)
        !7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
        """
    check_compiled(text)


def test_newer_spellings_and_a_processor_in_the_triple():
    text = code_of("wide-store-hazard.ll").replace(
        "  %next =", "  %low = fadd float f0x3FB8AA3B, -inf\n  %next ="
    )
    check_compiled('target triple = "amdgpu9.42-amd-amdpal"\n' + text, "--llvm", "embedded")


def test_a_fault_of_the_input_is_not_reported_again():
    text = case("wait-too-lax.mir")
    assert [each["message"].startswith("once compiled") for each in found_in(text)] == [False]


def test_the_output_of_one_pass_may_lack_waits():
    body = """
        $vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec
        $vgpr3 = V_MOV_B32_dpp $vgpr3, $vgpr2, 273, 15, 15, 0, implicit $exec
        S_ENDPGM 0"""
    assert alarms_in(mir(body, "-mcpu=gfx900 -run-pass=postrapseudos,post-RA-hazard-rec")) == []


def test_the_new_pass_manager():
    check_compiled(case("loop-exit-sgpr.mir").replace("-run-pass=", "-passes="))


def test_numbered_registers_are_matched_as_llc_numbers_them():
    text = case("loop-exit-sgpr.mir")
    for number, name in enumerate(["sum", "gone", "over", "mine", "next", "pos", "left", "bias"]):
        text = text.replace(f"%{name}", f"%{number * 3}")
    check_compiled(text.replace("bb.1", "bb.7"))


def test_mir_that_goes_through_the_pipeline():
    printed = llc(unmarked(PERMLANE), "-stop-after=finalize-isel").stdout
    marked = re.sub(r"(V_PERMLANE64_B32.*)", r"\1 ; expect-compiled: cross-lane-op-moved", printed)
    check_compiled(f"# RUN: llc -mtriple=amdgcn-amd-amdpal {WAVE64} -start-after=finalize-isel %s\n{marked}")


@pytest.mark.parametrize(
    "run_line",
    ["llc -mtriple=amdgcn %s", "opt -mtriple=amdgcn -mcpu=gfx900 -S %s", "sed s/a/b/ %s | llc -mcpu=gfx900"],
)
def test_some_files_are_not_compiled_unasked(run_line):
    assert alarms_in(f"; RUN: {run_line}\n" + code_of("scc-across-kill.ll")) == []


def test_a_crash_without_a_flag_that_is_kept_from_llvm_is_not_checked():
    result = cli("check", "-", stdin=case("intrinsic-wrong-cpu.ll", "-mcpu=gfx1030 -some-new-flag"))
    assert result.exit_code == 0
    assert "perhaps because -some-new-flag" in result.stdout


def test_it_can_be_turned_off():
    assert alarms_in(PERMLANE, "--no-audit") == []


@needs_shell
def test_a_clean_file_costs_one_compile_of_the_code_as_written(tmp_path):
    mock = MockLlc.real(tmp_path)
    functions = "".join(f"define i32 @f{n}(i32 %x) {{\n  ret i32 %x\n}}\n" for n in range(20))
    assert alarms_in(ir(functions), "--llvm", mock.folder) == []
    (compiled,) = [text for _, _, flags, text in mock.runs if "-print-after" in flags]
    assert "!dbg" not in compiled


def guarded_store(operation):
    return PERMLANE.replace("call i32 @llvm.amdgcn.permlane64(i32 %v)", f"call i32 @llvm.amdgcn.{operation}")


@pytest.mark.parametrize(
    "operation",
    ["mov.dpp8.i32(i32 %v, i32 1)", "permlane16.var(i32 %v, i32 %v, i32 %lane, i1 false, i1 false)"],
)
def test_other_operations_that_llvm_sinks(operation):
    check_compiled(guarded_store(operation).replace("gfx1100", "gfx1200"))


@pytest.mark.parametrize(
    "operation",
    ["update.dpp.i32(i32 0, i32 %v, i32 273, i32 15, i32 15, i1 false)", "readfirstlane.i32(i32 %v)"],
)
def test_operations_that_stay(operation):
    assert alarms_in(guarded_store(operation).replace("gfx1100", "gfx1200")) == []


@pytest.mark.parametrize(
    ("assembly", "marker"),
    [("s_mov_b32 m0, $0", " ; expect-compiled: divergent-sgpr-operand"), ("; use $0", "")],
)
def test_a_uniform_value_that_llvm_leaves_in_a_vgpr(assembly, marker):
    text = f"""
        define amdgpu_cs void @f(float inreg %a) {{
          %root = call float @llvm.amdgcn.rcp.f32(float %a)
          call void asm sideeffect "{assembly}", "s"(float %root){marker}
          ret void
        }}"""
    check_compiled(ir(text))


def test_llvm_may_read_the_high_half_of_exec_in_wave32():
    text = ir(
        """
        define amdgpu_cs i64 @f() {
          %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)
          ret i64 %all
        }""",
        "-mcpu=gfx1010",
    )
    assert "exec_hi" in llc(text).stdout
    assert alarms_in(text) == []


def test_global_isel_calls_an_argument_in_place_of_a_removed_intrinsic():
    text = ir(
        """
        define i32 @take(ptr addrspace(1) %stock, i32 %amount) {
          %left = call i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1) %stock, i32 %amount) ; expect-compiled: llvm
          ret i32 %left
        }
        declare i32 @llvm.amdgcn.global.atomic.csub.p1(ptr addrspace(1), i32)
        """,
        "-mcpu=gfx1031 -global-isel",
    )
    assert "G_GLOBAL_VALUE %stock" in llc(text, "-global-isel", "-stop-after=irtranslator").stdout
    check_compiled(text)


def test_the_machine_verifier_runs_though_the_run_line_does_not(tmp_path):
    complaint = "*** Bad machine code: Using an undefined physical register ***\\n- function:    f"
    script = f"""case "$*" in *-verify-machineinstrs=0*) ;;
      *-verify-machineinstrs*) printf '{complaint}\\nLLVM ERROR: Found 1 errors.\\n' >&2; exit 1 ;;
      *-run-pass=none*) exit 1 ;; esac
    exec llc-22 "$@" < "$input" """
    options = "--llvm", MockLlc(tmp_path, script).folder
    for flag, severities in (
        ("", ["warning"]),
        ("-verify-machineinstrs", ["error"]),
        ("-verify-machineinstrs=0", []),
    ):
        text = ir("define amdgpu_kernel void @f() {\n  ret void\n}", f"-mcpu=gfx900 {flag}")
        assert [each["severity"] for each in found_in(text, *options)] == severities


def test_a_select_that_loses_its_scc_is_seen():
    text = """
    define amdgpu_kernel void @clip(ptr addrspace(1) %dst, i64 %start, i64 %cap, i32 %a, i32 %b) {
      %end = add i64 %start, 24
      %over = icmp sgt i64 %end, %cap
      %tag = select i1 %over, i32 %a, i32 %b
      br i1 %over, label %out, label %more
    more:
      call void asm sideeffect "; note $0", "s"(i32 %tag)
      br label %out
    out:
      store i32 %tag, ptr addrspace(1) %dst
      ret void
    }"""
    (found,) = found_in(ir(text, "-mcpu=gfx942"), command="blame")
    assert (found["line"], found["severity"], found["pass"]) == (5, "warning", "si-pre-emit-peephole")


@pytest.mark.parametrize("command", ["check", "blame"])
def test_a_code_can_give_way_to_a_more_specific_one(monkeypatch, command):
    specific = all_rules()["scc-clobbered"]
    general = replace(specific, code="general", gives_way_to=lambda own, other: own.span == other.span)

    def codes(*options):
        return [each["code"] for each in found_in(case("scc-across-kill.ll"), *options, command=command)]

    monkeypatch.setitem(all_rules(), general.code, general)
    assert codes() == [specific.code]
    assert codes("--select", general.code) == [general.code]
