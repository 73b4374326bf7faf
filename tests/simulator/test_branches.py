"""Branches, PHIs and the pseudos of structured control flow."""

import pytest

from amdgpu_ls.machine.operands import register_operand
from tests.simulator.machine_code import held, run

DIAMOND = """%cond:sreg_32 = COPY $sgpr0
    %skipped:sreg_32 = SI_IF %cond, %bb.2
    bb.1:
    %then:vgpr_32 = V_MOV_B32_e32 1
    %yes:vreg_1 = COPY $exec_lo
    bb.2:
    %flow:vgpr_32 = PHI undef %none:vgpr_32, %bb.0, %then, %bb.1
    %flag:vreg_1 = PHI undef %no:vreg_1, %bb.0, %yes, %bb.1
    %done:sreg_32 = SI_ELSE %skipped, %bb.4
    bb.3:
    %else:vgpr_32 = V_MOV_B32_e32 2
    %zero:sreg_32 = S_MOV_B32 0
    bb.4:
    %joined:vgpr_32 = PHI %flow, %bb.2, %else, %bb.3
    %both:vreg_1 = PHI %flag, %bb.2, %zero, %bb.3
    $vgpr0 = COPY %joined
    SI_END_CF %done
    $vgpr1 = COPY %both"""


@pytest.mark.parametrize("cond", [0b0000, 0b0101, 0b1111])
def test_each_lane_takes_its_own_arm_to_a_phi(cond):
    waves = run(DIAMOND, "gfx1030", 0b0111, sgpr0=cond)
    assert held(waves, "vgpr0") == [1 if cond >> lane & 1 else 2 for lane in range(3)] + [None]
    assert held(waves, "vgpr1", 3) == [0xFFFFFFFF * (cond >> lane & 1) for lane in range(3)]
    assert held(waves, "exec_lo") == 0b0111


def test_a_lane_keeps_the_value_with_which_it_left_a_loop_and_a_scalar_does_not():
    body = """%zero:sreg_32 = S_MOV_B32 0
        %first:sreg_32 = COPY $sgpr0
        bb.1:
        %leaving:sreg_32 = PHI %first, %bb.0, %all, %bb.1
        %left:sreg_32 = PHI %zero, %bb.0, %gone, %bb.1
        %seen:vgpr_32 = PHI %first, %bb.0, %all, %bb.1
        %all:sreg_32 = S_MOV_B32 -1
        %gone:sreg_32 = SI_IF_BREAK %leaving, %left
        SI_LOOP %gone, %bb.1
        bb.2:
        SI_END_CF %gone
        $vgpr0 = COPY %seen
        $vgpr1 = COPY %leaving"""
    waves = run(body, "gfx1030", 0b11, sgpr0=1)
    assert (held(waves, "vgpr0", 2), held(waves, "vgpr1", 2)) == ([1, 0xFFFFFFFF], [0xFFFFFFFF] * 2)


@pytest.mark.parametrize(
    ("branch", "is_taken"),
    [("VCCNZ", True), ("VCCZ", False), ("SCC1", False), ("SCC0", True), ("EXECZ", False), ("EXECNZ", True)],
)
def test_a_branch_on_vcc_sees_the_lanes_that_are_off(branch, is_taken):
    body = f"S_CBRANCH_{branch} %bb.2\nbb.1:\n$sgpr0 = S_MOV_B32 1\nbb.2:\nS_ENDPGM 0\n$sgpr0 = S_MOV_B32 2"
    assert held(run(body, exec_=1, vcc_lo=0, vcc_hi=4, scc=0, sgpr0=0), "sgpr0") == (not is_taken)


def test_a_branch_on_an_undefined_value_is_no_evidence():
    assert run("S_CBRANCH_SCC1 %bb.1\nbb.1:").discards[0].reason == "it branches on an undefined value"


def test_a_wave_goes_on_after_a_barrier():
    waves = run("S_BARRIER\n$sgpr0 = S_MOV_B32 1\nS_BARRIER\n$sgpr1 = S_MOV_B32 2")
    assert (held(waves, "sgpr0"), held(waves, "sgpr1"), waves.barriers.tolist()) == (1, 2, [2])


@pytest.mark.parametrize(("step", "events"), [(0, ["endless loop"]), (1, [])])
def test_a_loop_is_endless_only_if_what_ends_it_stays_the_same(step, events):
    body = f"""bb.1:
        $sgpr1 = S_MOV_B32 0
        bb.2:
        $sgpr1 = S_ADD_I32 $sgpr1, 1
        S_CMP_LT_U32 $sgpr1, 3
        S_CBRANCH_SCC1 %bb.2
        bb.3:
        $sgpr2 = S_ADD_I32 $sgpr2, 1
        $sgpr0 = S_ADD_I32 $sgpr0, {step}
        S_CMP_LT_U32 $sgpr0, 80
        S_CBRANCH_SCC1 %bb.1"""
    assert [each.kind for each in run(body, is_source=False, sgpr0=0, sgpr2=0).events] == events


def test_an_implicit_def_leaves_a_register_as_it_was():
    (word,) = run("$vgpr0 = IMPLICIT_DEF", vgpr0=[7]).read(register_operand("$vgpr0"))
    assert ((word.value == 7).all(), word.is_undefined.all()) == (True, True)
