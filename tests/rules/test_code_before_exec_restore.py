import pytest

from tests.support.batches import assert_llvm_accepts_all
from tests.support.cases import MISCOMPILES
from tests.support.commands import llc
from tests.support.snippets import alarms, check, check_fix, fixed, mir, unmarked

CODE = "code-before-exec-restore"
HERE = f"; expect: {CODE}"
SCC = "implicit-def dead $scc"
IF = (
    f"$sgpr6_sgpr7 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, {SCC}, implicit $exec",
    "S_CBRANCH_EXECZ %bb.2, implicit $exec",
    "bb.1:",
    "S_NOP 0",
    "bb.2:",
)
RESTORE = f"$exec = S_OR_B64 $exec, killed $sgpr6_sgpr7, {SCC}"
SPILL = "SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0, implicit $exec :: (store (s32) into %stack.0)"
MOVE = "$vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec"


def machine(*lines, cpu="gfx900"):
    body = "\n".join(
        line if line.startswith("bb.") else f"  {line}" for line in ("bb.0:", *lines, "S_ENDPGM 0")
    )
    return mir(body, f"-mcpu={cpu} -run-pass=none", fields="stack: [{ id: 0, size: 4 }]")


FAULTY = {
    "the skip is optimised away": machine(IF[0], *IF[2:], f"{SPILL} {HERE}", RESTORE),
    "the skip goes through a block": machine(
        *IF[:3], "S_BRANCH %bb.3", "bb.2:", "S_BRANCH %bb.3", "bb.3:", f"{MOVE} {HERE}", RESTORE
    ),
    "copy": machine(*IF, f"$vgpr1 = COPY $vgpr0 {HERE}", RESTORE),
    "two": machine(
        *IF,
        f"{MOVE} {HERE}",
        f"GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 0, 0, implicit $exec {HERE}",
        RESTORE,
    ),
    "reloaded mask": machine(
        *IF,
        f"{MOVE} {HERE}",
        "$sgpr6 = V_READLANE_B32 $vgpr9, 0",
        "$sgpr7 = V_READLANE_B32 $vgpr9, 1",
        RESTORE,
    ),
    "terminator": machine(*IF, f"{MOVE} {HERE}", RESTORE.replace("B64", "B64_term")),
    "else": machine(
        *IF,
        f"{MOVE} {HERE}",
        f"$sgpr6_sgpr7 = S_OR_SAVEEXEC_B64 $sgpr6_sgpr7, implicit-def $exec, {SCC}, implicit $exec",
    ),
    "loop exit": machine(
        "bb.1:",
        f"$exec = S_ANDN2_B64 $exec, $sgpr6_sgpr7, {SCC}",
        "S_CBRANCH_EXECNZ %bb.1, implicit $exec",
        "bb.2:",
        f"{MOVE} {HERE}",
        RESTORE,
    ),
    "wave32, with a compare into exec": machine(
        "%old:sreg_32 = COPY $exec_lo",
        "V_CMPX_EQ_U32_nosdst_e32 0, $vgpr0, implicit-def $exec, implicit $exec",
        *IF[1:],
        f"%v:vgpr_32 = COPY $vgpr0 {HERE}",
        f"$exec_lo = S_OR_B32 %old, $exec_lo, {SCC}",
        cpu="gfx1030",
    ),
}

SOUND = {
    "a body of two blocks": machine(IF[0], *IF[2:], MOVE, RESTORE),
    "body and join in one block": machine(IF[0], "bb.1:", MOVE, RESTORE),
    "scalar and lane code": machine(
        *IF, "$sgpr8 = COPY $sgpr9", "$vgpr9 = V_WRITELANE_B32 $sgpr8, 0, $vgpr9", RESTORE, MOVE
    ),
    "whole-wave reload": machine(
        *IF,
        f"$sgpr8_sgpr9 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, {SCC}, implicit $exec",
        MOVE,
        "$exec = S_MOV_B64 $sgpr8_sgpr9",
        RESTORE,
    ),
    "a branch too short to skip": machine(IF[0], "bb.1:", MOVE, RESTORE),
    "the survivors of a kill": machine(
        IF[0], "bb.3:", f"$exec = S_ANDN2_B64 $exec, $sgpr0_sgpr1, {SCC}", *IF[1:], MOVE, RESTORE
    ),
}


def test_the_restore_moves_up_with_its_comment():
    before = machine(*IF, "$sgpr8 = S_MOV_B32 0", f"{MOVE} {HERE}", f"{RESTORE} ; endif")
    check_fix(before, machine(*IF, "$sgpr8 = S_MOV_B32 0", f"{RESTORE} ; endif", MOVE))


@pytest.mark.parametrize("text", FAULTY.values(), ids=FAULTY)
def test_is_found_and_fixed(text):
    check(text)
    assert not alarms(fixed(text, CODE))


@pytest.mark.llvm
def test_llvm_accepts_each_fix():
    assert_llvm_accepts_all(fixed(text, CODE) for text in FAULTY.values())


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_is_left_alone(text):
    check(text)


@pytest.mark.parametrize(
    "lines",
    [
        (f"$sgpr6_sgpr7 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec {HERE}",),
        (
            "S_CMP_EQ_U32 $sgpr0, 0, implicit-def $scc",
            f"{MOVE} {HERE}",
            "$sgpr1 = S_CSELECT_B32 1, 0, implicit $scc",
        ),
    ],
)
def test_no_fix_changes_another_register(lines):
    assert check(machine(*IF, *lines, RESTORE))[0].fix is None


@pytest.mark.llvm
def test_llc_spills_above_the_restore():
    def found_in(name):
        output = llc(
            unmarked((MISCOMPILES / name).read_text()), "-run-pass=greedy", "-stress-regalloc=2"
        ).stdout
        return [(each.code, output.splitlines()[each.span.line].split()[0]) for each in alarms(output)]

    assert found_in("spill-before-exec-restore.mir") == [(CODE, "SI_SPILL_V32_SAVE")]
    assert found_in("spill-before-exec-restore.ok.mir") == []
