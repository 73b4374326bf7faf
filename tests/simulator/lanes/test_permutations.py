"""Which lane is read. IR and machine code share the answer, so these come from the ISA manuals instead."""

import pytest

from tests.simulator.machine_code import held, run

LANES = list(range(64))
OLD = 99


def after(code, cpu="gfx900", exec_=-1, lanes=(), **given):
    waves = run(code, cpu, exec_, **{"vgpr0": [OLD], "vgpr1": LANES, **given})
    found = held(waves, "vgpr0", 64)
    return [found[lane] for lane in lanes]


@pytest.mark.parametrize(
    ("control", "taken"),
    [
        (0b00_01_10_11, {0: 3, 1: 2, 7: 4}),  # quad_perm:[3,2,1,0]
        (0x102, {0: 2, 13: 15, 14: OLD, 16: 18}),  # row_shl:2
        (0x112, {1: OLD, 2: 0, 17: OLD, 31: 29}),  # row_shr:2
        (0x121, {0: 15, 1: 0, 16: 31}),  # row_ror:1
        (0x130, {15: 16, 63: OLD}),  # wave_shl:1
        (0x134, {15: 16, 63: 0}),  # wave_rol:1
        (0x138, {0: OLD, 16: 15}),  # wave_shr:1
        (0x13C, {0: 63, 16: 15}),  # wave_ror:1
        (0x140, {0: 15, 17: 30}),  # row_mirror
        (0x141, {0: 7, 9: 14}),  # row_half_mirror
        (0x142, {16: 15, 47: 31, 48: 47}),  # row_bcast:15
        (0x143, {32: 31, 63: 31}),  # row_bcast:31
        (0x153, {0: 3, 31: 19}),  # row_share:3
        (0x165, {0: 5, 20: 17}),  # row_xmask:5
    ],
)
def test_dpp_controls(control, taken):
    code = f"$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, {control}, 15, 15, 0"
    assert after(code, lanes=taken) == list(taken.values())


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ("15, 15, 0", [OLD, 6, 22]),
        ("15, 15, 1", [0, 6, 22]),
        ("2, 15, 1", [OLD, OLD, 22]),
        ("15, 1, 1", [0, OLD, OLD]),
    ],
)
def test_dpp_masks_and_a_source_that_is_off(operands, expected):
    code = f"$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, 257, {operands}"
    assert after(code, exec_=~0b100, lanes=[1, 5, 21]) == expected


@pytest.mark.parametrize(
    ("pattern", "taken"),
    [
        (0x801B, {0: 3, 38: 37}),  # QUAD_PERM,3,2,1,0
        (0x401F, {1: 17, 49: 33}),  # SWAP,16
        (0x0078, {0: 3, 15: 11, 40: 43}),  # BROADCAST,8,3
        (0xC020, {0: 1, 31: 0, 63: 32}),  # ROTATE,0,1
        (0xC420, {0: 31, 1: 0}),  # ROTATE,1,1
        (0xE000, {1: 16, 2: 8, 3: 24}),  # FFT,0
    ],
)
def test_swizzles(pattern, taken):
    assert after(f"$vgpr0 = DS_SWIZZLE_B32 $vgpr1, {pattern}, 0", lanes=taken) == list(taken.values())


@pytest.mark.parametrize(("cpu", "expected"), [("gfx900", 40), ("gfx1030 -mattr=+wavefrontsize64", 8)])
def test_a_permute_stays_in_its_half_on_rdna(cpu, expected):
    assert after("$vgpr0 = DS_BPERMUTE_B32 $vgpr2, $vgpr1, 4", cpu, lanes=[0], vgpr2=[156]) == [expected]


def test_the_highest_sender_wins_and_other_lanes_get_zero():
    assert after("$vgpr0 = DS_PERMUTE_B32 $vgpr2, $vgpr1, 0", exec_=0b111, lanes=[0, 1], vgpr2=[4]) == [0, 2]


def test_permlanex16_takes_the_other_row():
    code = "$vgpr0 = V_PERMLANEX16_B32_e64 0, $vgpr1, 0, $sgpr0, 0, $sgpr1, $vgpr0, 0"
    assert after(code, "gfx1030", lanes=[0, 1, 8, 16], sgpr0=0x25, sgpr1=7) == [21, 18, 23, 5]


@pytest.mark.parametrize(("size", "expected"), [(16, [OLD, 1, OLD, 47]), (32, [OLD, OLD, 1, 31])])
def test_a_swap_gives_its_odd_rows_the_others_even_ones(size, expected):
    code = f"$vgpr0, $vgpr1 = V_PERMLANE{size}_SWAP_B32_e32 $vgpr0, $vgpr1"
    assert after(code, "gfx950", lanes=[1, 17, 33, 63]) == expected


def test_mbcnt_counts_the_lanes_below():
    code = "$vgpr2 = V_MBCNT_LO_U32_B32_e64 5, 0\n$vgpr0 = V_MBCNT_HI_U32_B32_e64 1, $vgpr2"
    assert after(code, lanes=[0, 1, 3, 32, 33]) == [0, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("kind", "total"), [("ADD_PSEUDO_I32", 9), ("SUB_PSEUDO_I32", 2**32 - 9), ("UMIN_PSEUDO_U32", 1)]
)
def test_a_reduction_takes_the_lanes_that_are_on(kind, total):
    assert held(run(f"$sgpr0 = WAVE_REDUCE_{kind} $vgpr1, 0", exec_=0b101010, vgpr1=LANES), "sgpr0") == total
