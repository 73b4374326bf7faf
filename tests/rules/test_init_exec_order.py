import pytest

from tests.support.batches import assert_llvm_accepts_all
from tests.support.cases import CASES
from tests.support.snippets import alarms, check, check_fix, fixed, ir, mir

CODE = "init-exec-order"
HERE = f"; expect: {CODE}"
INIT = "call void @llvm.amdgcn.init.exec(i64 15)"
SCC = "implicit-def dead $scc"
SAVE = "%live:sreg_64 = COPY $exec"
EXACT = f"$exec = S_AND_B64 $exec, %live, {SCC}"
WQM = f"$exec = S_WQM_B64 $exec, {SCC}"
VECTOR = "$vgpr1 = V_MOV_B32_e32 1, implicit $exec"
COUNTED = """%count:sgpr_32 = S_BFE_U32 killed %input, 458760, implicit-def dead $scc
    $exec = S_BFM_B64 %count, 0
    S_CMP_EQ_U32 killed %count, 64, implicit-def $scc
    $exec = S_CMOV_B64 -1, implicit $scc"""


def shader(*lines, after=""):
    body = "".join(f"{'' if line.endswith(':') else '  '}{line}\n" for line in lines)
    return ir(
        f"define amdgpu_ps void @f(i32 inreg %n, i1 %c, ptr addrspace(1) %p) {{\n{body}  ret void\n}}\n{after}"
    )


def machine(*lines, **options):
    lines = [line.strip() for each in ("bb.0:", *lines, "S_ENDPGM 0") for line in each.splitlines()]
    return mir("\n".join(line if line.startswith("bb.") else f"  {line}" for line in lines), **options)


FIXABLE = {
    "readfirstlane": shader(f"%x = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %n) {HERE}", INIT),
    "live mask": shader(
        f"%x = call i1 @llvm.amdgcn.ps.live() {HERE}",
        "call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 8)",
    ),
    "kill and store": shader(
        f"call void @llvm.amdgcn.kill(i1 %c) {HERE}", f"store i32 0, ptr addrspace(1) %p {HERE}", INIT
    ),
    "register": shader(
        f"%x = call i64 @llvm.read_register.i64(metadata !0) {HERE}", INIT, after='!0 = !{!"exec"}'
    ),
    "numbered": shader(
        f"%1 = call i64 @llvm.amdgcn.ballot.i64(i1 %c) {HERE}",
        "%2 = call i1 @llvm.amdgcn.init.whole.wave()",
        "%3 = xor i1 %2, %2",
    ),
    "repeated": shader(INIT, f"{INIT} {HERE}"),
    "late but certain": shader("br label %next", "next:", f"{INIT} {HERE}"),
    "pseudo": machine(f"{SAVE} {HERE}", "SI_INIT_EXEC -1, implicit-def $exec"),
    "pseudo with an input": machine(
        f"%l:sreg_64 = SI_PS_LIVE {HERE}",
        "%n:sgpr_32 = COPY $sgpr0",
        "SI_INIT_EXEC_FROM_INPUT %n, 8, implicit-def $exec",
    ),
    "late pseudo": machine("bb.1:", f"SI_INIT_EXEC 3, implicit-def $exec {HERE}"),
    "generic": machine(
        "%c:_(s1) = G_CONSTANT i1 true",
        f"%b:_(s64) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.ballot), %c(s1) {HERE}",
        "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.init.exec), 15",
    ),
    "copy and WQM": machine(f"{SAVE} {HERE}", f"{WQM} {HERE}", "$exec = S_MOV_B64 -1", EXACT),
    "from an input": machine(
        f"{SAVE} {HERE}", "%input:sgpr_32 = COPY $sgpr0", "$sgpr1 = COPY %input", COUNTED, WQM, EXACT
    ),
    "allocated": machine(
        f"$sgpr4_sgpr5 = S_MOV_B64 $exec {HERE}",
        "$exec = S_MOV_B64 -1",
        WQM,
        "bb.1:",
        f"$exec = S_AND_B64 $exec, $sgpr4_sgpr5, {SCC}",
    ),
    "whole wave": machine(
        f"{SAVE} {HERE}",
        f"%old:sreg_64 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, {SCC}, implicit $exec",
        EXACT,
    ),
    "WQM that is undone": machine(f"{WQM} {HERE}", "$exec = S_MOV_B64 15"),
}

UNFIXABLE = {
    "another mask": shader(INIT, f"call void @llvm.amdgcn.init.exec(i64 3) {HERE}"),
    "conditional": shader("br i1 %c, label %a, label %b", "a:", f"{INIT} {HERE}", "br label %b", "b:"),
    "count from vector code": machine(
        f"%input:sreg_32_xm0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec {HERE}", COUNTED
    ),
    "SCC read later": machine(
        f"{SAVE} {HERE}",
        "%input:sgpr_32 = COPY $sgpr0",
        COUNTED,
        "$sgpr1 = S_CSELECT_B32 1, 2, implicit $scc",
    ),
}

SOUND = {
    "arithmetic": shader("%x = add i32 %n, 1", "%y = load i32, ptr addrspace(1) %p", INIT),
    "argument copies": machine("%v:vgpr_32 = COPY $vgpr0", "SI_INIT_EXEC -1, implicit-def $exec", SAVE),
    "restored in another block": machine(
        SAVE, "%again:sreg_64 = COPY %live", "$exec = S_MOV_B64 -1", "bb.1:", "$exec = COPY %again"
    ),
    "two masks in one whole-wave region": machine(
        SAVE, "$exec = S_MOV_B64 1", "$exec = S_MOV_B64 -1", "$exec = S_MOV_B64 %live"
    ),
    "saved in a lane": machine(
        "%low:sreg_32 = COPY $exec_lo",
        "$vgpr1 = V_WRITELANE_B32 %low, 0, undef $vgpr1",
        "$exec_lo = S_MOV_B32 -1",
        "%back:sreg_32 = V_READLANE_B32 $vgpr1, 0",
        "$exec_lo = S_MOV_B32 %back",
    ),
    "vector code, then fewer lanes": machine(VECTOR, "$exec = S_MOV_B64 255", VECTOR),
    "set twice": machine("$exec = S_MOV_B64 7", SAVE, "$exec = S_MOV_B64 7"),
    "a copy that is only data": machine(
        SAVE, "$exec = S_MOV_B64 1", "%n:sreg_32 = S_BCNT1_I32_B64 %live, " + SCC
    ),
    "WQM that is used": machine(WQM, VECTOR, "$exec = S_MOV_B64 1"),
    "put back by an AND": machine(SAVE, "$exec = S_MOV_B64 -1", VECTOR, EXACT),
    "put back as whole quads": machine(
        SAVE, "$exec = S_MOV_B64 -1", VECTOR, "$exec = S_WQM_B64 %live, " + SCC, VECTOR, EXACT
    ),
    "set in a later block": machine("bb.1:", "$exec = S_MOV_B64 1", VECTOR),
    "kill": machine(SAVE, "$exec = S_MOV_B64 0", EXACT),
    "exec set at will": machine("$vgpr0 = V_MOV_B32_e32 0, implicit $exec", "$exec = S_MOV_B64 -1"),
}


def test_the_initialisation_moves_with_its_comment():
    ballot = "%x = call i64 @llvm.amdgcn.ballot.i64(i1 true)"
    check_fix(shader(f"{ballot} {HERE}", f"{INIT} ; four lanes"), shader(f"{INIT} ; four lanes", ballot))


def test_the_live_mask_is_copied_after_the_initialisation():
    init = "$exec = S_MOV_B64 -1"
    check_fix(machine(f"{SAVE} {HERE}", init, WQM, EXACT), machine(init, SAVE, WQM, EXACT))


@pytest.mark.parametrize("text", FIXABLE.values(), ids=FIXABLE)
def test_is_found_and_fixed(text):
    assert all(found.related for found in check(text))
    assert not alarms(fixed(text, CODE))


@pytest.mark.llvm
def test_llvm_accepts_each_fix():
    assert_llvm_accepts_all(fixed(text, CODE) for text in FIXABLE.values())


def test_a_register_is_not_killed_above_its_other_reader():
    assert "S_BFE_U32 %input," in fixed(FIXABLE["from an input"], CODE)


@pytest.mark.parametrize("text", UNFIXABLE.values(), ids=UNFIXABLE)
def test_has_no_safe_fix(text):
    assert [found.fix for found in check(text)] == [None]


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_is_left_alone(text):
    check(text)


def test_exec_is_not_ready_until_the_conditional_move():
    body = """
        $exec = S_BFM_B64 $sgpr0, 0
        %live:sreg_64 = COPY $exec ; expect: init-exec-order
        S_CMP_EQ_U32 $sgpr0, 64, implicit-def $scc
        $exec = S_CMOV_B64 -1, implicit $scc
        S_ENDPGM 0, implicit %live
    """
    check(mir(body))


def test_a_read_of_one_lane_does_not_depend_on_exec():
    shader = """
        define amdgpu_gs i32 @f(i32 %x) {
          %second = call i32 @llvm.amdgcn.readlane.i32(i32 %x, i32 1)
          call void @llvm.amdgcn.init.exec(i64 3)
          ret i32 %second
        }"""
    check(ir(shader))


def test_one_lane_may_store_after_all_have():
    check((CASES / "defaults" / "one-lane-store.mir").read_text())
