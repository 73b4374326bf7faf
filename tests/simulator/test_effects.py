"""Copies, spills and scalar mask logic."""

import pytest

from amdgpu_ls.simulator.run import UnsupportedError
from tests.simulator.machine_code import held, run

SLOT = "%stack.0, implicit $exec, implicit $sgpr32"


def test_a_vector_copy_leaves_the_lanes_that_are_off():
    waves = run("$vgpr1 = COPY $vgpr0\n$vgpr2 = COPY $sgpr0", exec_=0b0101, vgpr0=[1, 2], vgpr1=[9], sgpr0=7)
    assert (held(waves, "vgpr1"), held(waves, "vgpr2")) == ([1, 9, 1, 9], [7, None, 7, None])


def test_saveexec_saves_exec_and_then_narrows_it():
    waves = run(
        "$sgpr2 = S_AND_SAVEEXEC_B32 $sgpr0\n$vgpr0 = V_MOV_B32_e32 5", "gfx1030", 0b0111, sgpr0=0b1110
    )
    assert [held(waves, name) for name in ("sgpr2", "exec_lo", "scc")] == [0b0111, 0b0110, 1]
    assert held(waves, "vgpr0") == [None, 5, 5, None]


def test_wqm_turns_on_whole_quads():
    assert held(run("$exec = S_WQM_B64 $exec", exec_=0x1020), "exec_lo") == 0xF0F0


def test_a_defined_zero_hides_an_undefined_bit():
    waves = run("$sgpr1 = S_AND_B32 $sgpr9, 0\n$sgpr2 = S_AND_B32 $sgpr9, 1\n$sgpr3 = S_OR_B32 $sgpr9, -1")
    assert [held(waves, f"sgpr{n}") for n in (1, 2, 3)] == [0, None, 0xFFFFFFFF]


def test_scalars_come_back_from_lanes_and_slots_with_no_lane_on():
    body = f"""%pair:sreg_64 = REG_SEQUENCE $sgpr1, %subreg.sub0, $sgpr0, %subreg.sub1
        SI_SPILL_S64_SAVE %pair, {SLOT}
        $sgpr2_sgpr3 = SI_SPILL_S64_RESTORE {SLOT}
        $vgpr0 = V_WRITELANE_B32 $sgpr3, 2, undef $vgpr0
        $sgpr4 = V_READLANE_B32 $vgpr0, 66"""
    waves = run(body, exec_=0, sgpr0=10, sgpr1=11)
    assert [held(waves, f"sgpr{n}") for n in (2, 3, 4)] == [11, 10, 10]
    assert held(waves, "vgpr0") == [None, None, 10, None]


def test_half_a_register_is_written_alone():
    assert held(
        run("$vgpr0_hi16 = COPY $vgpr1_lo16", "gfx1100", vgpr0=[0x11112222], vgpr1=[0x33334444]), "vgpr0", 1
    ) == [0x44442222]


def test_what_has_no_semantics_says_so():
    with pytest.raises(UnsupportedError) as raised:
        run("S_RFE_B64 $sgpr0_sgpr1")
    assert (raised.value.reason, raised.value.at.name) == ("`S_RFE_B64` has no semantics", "S_RFE_B64")
