import numpy as np
import pytest

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.memory.atomics import atomic_named, in_turn

MASK = 0xFFFFFFFF
SERIAL = {
    "add": lambda old, b: old + b & MASK,
    "sub": lambda old, b: old - b & MASK,
    "xchg": lambda old, b: b,
    "or": lambda old, b: old | b,
    "smin": lambda old, b: min(old, b, key=lambda each: each ^ 1 << 31),
    "nand": lambda old, b: ~(old & b) & MASK,
    "uinc_wrap": lambda old, b: 0 if old >= b else old + 1,
    "udec_wrap": lambda old, b: b if old == 0 or old > b else old - 1,
    "usub_sat": lambda old, b: max(old - b, 0),
    "cmpxchg": lambda old, new, expected: new if old == expected else old,
}


@pytest.mark.parametrize("name", SERIAL)
def test_lanes_at_once_do_what_they_do_one_by_one(name):
    draw, shape = np.random.default_rng(1), (3, 32)
    place, lanes = draw.integers(0, 5, shape).astype(np.uint64), draw.random(shape) < 0.8
    operands = [draw.integers(-1, 4, shape).astype(np.uint32) for _ in range(1 + (name == "cmpxchg"))]
    old, new = in_turn(
        place, Bits(place.astype(np.uint32)), atomic_named(name), [*map(Bits, operands)], lanes
    )
    held = list(range(5))
    for at in map(tuple, np.argwhere(lanes)):
        assert old.value[at] == held[place[at]]
        held[place[at]] = SERIAL[name](held[place[at]], *(int(each[at]) for each in operands))
        assert new.value[at] == held[place[at]]


@pytest.mark.parametrize(
    ("element", "a", "b", "total", "undefined"),
    [
        ("float", 0x3F800000, 0x40000000, 0x40400000, 0),
        ("half", 0x3C00_4000, 0x3C00_4000, 0x4000_4400, 0),
        ("bfloat", 0x3F80_4000, 0x3F80_4000, 0x4000_4080, 0),
        ("half", 0x0001_4000, 0x3C00_4000, 0x3C00_4400, 0xFFFF0000),
    ],
)
def test_float_sums_leave_denormals_open(element, a, b, total, undefined):
    result = atomic_named("fadd", element).combine(
        *(Bits(np.full((1, 1), each, np.uint32)) for each in (a, b))
    )
    assert (result.value.item(), result.undefined_bits.item()) == (total, undefined)
