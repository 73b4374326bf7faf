"""What atomics compute, and the order in which lanes take their turns."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import (
    Array,
    Bits,
    Flags,
    all_ones,
    bit_and,
    bit_or,
    broadcast,
    computed_from,
    has_any,
)
from amdgpu_ls.simulator.errors import UnsupportedError

_Function = Callable[..., Array]


class Atomic(NamedTuple):
    name: str
    """As `atomicrmw` has it, but with `smin` and `smax`."""
    combine: Callable[..., Bits]
    """From the old value and the operands, the new one."""
    merge: Callable[[Bits, Bits], Bits] | None = None
    """From the operands of two lanes, one that does the work of both."""


def _signed(function: _Function) -> _Function:
    return lambda a, b: function(*(each.view(f"i{a.itemsize}") for each in (a, b))).view(a.dtype)


_ASSOCIATIVE: dict[str, _Function] = {
    "add": np.add,
    "xor": np.bitwise_xor,
    "umin": np.minimum,
    "umax": np.maximum,
    "smin": _signed(np.minimum),
    "smax": _signed(np.maximum),
}
_OTHERS: dict[str, _Function] = {
    "nand": lambda old, b: ~(old & b),
    "rsub": lambda old, b: b - old,
    "uinc_wrap": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "udec_wrap": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "usub_cond": lambda old, b: np.where(old >= b, old - b, old),
    "usub_sat": lambda old, b: np.where(old >= b, old - b, 0),
    "mskor": lambda old, mask, b: old & ~mask | b,
    "wrap": lambda old, b, more: np.where(old >= b, old - b, old + more),
}
_FLOAT: dict[str, _Function] = {
    "fadd": np.add,
    "fsub": np.subtract,
    "fmin": np.minimum,
    "fmax": np.maximum,
    "fminimum": np.minimum,
    "fmaximum": np.maximum,
}
_FLOAT_TYPES = {"half": "f2", "bfloat": "f4", "float": "f4", "double": "f8"}


@cache
def atomic_named(name: str, element: str = "") -> Atomic:
    """`element` is the IR's name for the floats that the value holds, one or several."""
    match name:
        case "xchg":
            return Atomic(name, _second, _second)
        case "and" | "or":
            logic = bit_and if name == "and" else bit_or
            return Atomic(name, logic, logic)
        case "sub":
            return Atomic(name, _strict(np.subtract), _strict(np.add))
        case "cmpxchg":
            return Atomic(name, _compare_and_swap)
    if name in _ASSOCIATIVE:
        return Atomic(name, _strict(_ASSOCIATIVE[name]), _strict(_ASSOCIATIVE[name]))
    if name in _OTHERS:
        return Atomic(name, _strict(_OTHERS[name]))
    if name in _FLOAT and element in _FLOAT_TYPES:
        return Atomic(name, lambda old, b: _float(name, element, old, b))
    raise UnsupportedError(f"the atomic `{name}` has no semantics")


def _strict(function: _Function) -> Callable[..., Bits]:
    return lambda *inputs: computed_from(function(*(each.value for each in inputs)), inputs)


def _second(_: Bits, new: Bits) -> Bits:
    return new


def _compare_and_swap(old: Bits, new: Bits, expected: Bits) -> Bits:
    is_equal = old.value == expected.value
    value, doubt = computed_from(np.where(is_equal, new.value, old.value), (old, expected))
    if new.undefined is None:
        return Bits(value, doubt)
    return Bits(value, np.where(is_equal, new.undefined, 0) | (0 if doubt is None else doubt))


def _float(name: str, element: str, old: Bits, other: Bits) -> Bits:
    """Memory units differ in how they treat NaNs, denormals and the sign of zero, so those are left open."""
    kind = np.dtype(_FLOAT_TYPES[element])
    raw = np.dtype("u2" if element == "bfloat" else f"u{kind.itemsize}")

    def floats(bits: Array) -> Array:
        return (bits.view(raw).astype(np.uint32) << 16 if element == "bfloat" else bits.view(raw)).view(kind)

    a, b = floats(old.value), floats(other.value)
    result = _FLOAT[name](a, b)
    value, is_open = result.view(f"u{kind.itemsize}"), np.isnan(result)
    if element == "bfloat":
        value = (value + 0x7FFF + (value >> 16 & 1) >> 16).astype(raw)
    for each in (a, b, result):
        is_open |= (each != 0) & (np.abs(each) < np.finfo(kind).smallest_normal)
    if name not in ("fadd", "fsub"):
        is_open |= (a == b) & (np.signbit(a) != np.signbit(b))
    value, doubt = computed_from(value.view(old.value.dtype), (old, other))
    open_bits = all_ones(is_open, raw).view(value.dtype)
    return Bits(value, open_bits if doubt is None else doubt | open_bits)


def in_turn(
    place: Array,
    first: Bits,
    atomic: Atomic,
    operands: Sequence[Bits],
    lanes: Flags,
    *,
    downwards: bool = False,
) -> list[Bits]:
    """What each lane finds, and what it leaves, if those with the same `place` go from the lowest up.

    Of lanes that write one place the highest wins, so `downwards` all are said to leave what the last does.
    """
    chosen = np.flatnonzero(lanes)[:: -1 if downwards else 1]
    places = broadcast(place, lanes.shape).ravel()[chosen]
    order = np.argsort(places, kind="stable")
    chosen, places = chosen[order], places[order]
    leader = np.searchsorted(places, places)

    def planes(bits: Bits) -> Array:
        """Values and undefined bits, each as a column in the order of `chosen`."""
        both = np.empty((2, *lanes.shape), bits.value.dtype)
        both[0], both[1] = bits.value, bits.undefined_bits
        return both.reshape(2, -1, 1)[:, chosen]

    def spread(array: Array) -> Bits:
        whole = np.zeros((2, lanes.size), array.dtype)
        whole[:, chosen] = array[:, :, 0]
        return _bits(whole.reshape(2, *lanes.shape))

    start, inputs = planes(first), [planes(each) for each in operands]
    new = (_scanned if atomic.merge else _one_by_one)(atomic, start, inputs, leader)
    is_leader = (leader == np.arange(len(leader)))[:, None]
    left = new[:, np.searchsorted(places, places, "right") - 1] if downwards else new
    return [spread(np.where(is_leader, start, np.roll(new, 1, axis=1))), spread(left)]


def _scanned(atomic: Atomic, start: Array, inputs: list[Array], leader: Array) -> Array:
    """By doubling, each lane gets one operand for itself and all before it."""
    assert atomic.merge
    (total,), rank, distance = inputs, np.arange(len(leader)) - leader, 1
    while len(rows := np.flatnonzero(rank >= distance)):
        total[:, rows] = _applied(atomic.merge, total[:, rows - distance], total[:, rows])
        distance *= 2
    return _applied(atomic.combine, start, total)


def _one_by_one(atomic: Atomic, start: Array, inputs: list[Array], leader: Array) -> Array:
    """A round serves one lane at each place. Most compare-and-swaps fail, and need no round of their own."""
    held, new = start.copy(), np.empty_like(start)
    waiting, last = np.arange(len(leader)), np.searchsorted(leader, leader, "right") - 1
    turn = np.flatnonzero(leader == waiting)
    while len(waiting if atomic.name == "cmpxchg" else turn):
        rows = waiting if atomic.name == "cmpxchg" else turn
        old = held[:, leader[rows]]
        new[:, rows] = result = _applied(atomic.combine, old, *(each[:, rows] for each in inputs))
        if rows is waiting:
            changing = rows[(result != old).any(axis=(0, 2))]
            turn = changing[np.unique(leader[changing], return_index=True)[1]]
            served = np.full(len(leader), len(leader))
            served[leader[turn]] = turn
            waiting = rows[rows > served[leader[rows]]]
        held[:, leader[turn]] = new[:, turn]
        turn = turn[turn < last[turn]] + 1
    return new


def _bits(planes: Array) -> Bits:
    return Bits(planes[0], planes[1] if has_any(planes[1]) else None)


def _applied(function: Callable[..., Bits], *inputs: Array) -> Array:
    value, undefined = function(*map(_bits, inputs))
    result = np.empty_like(inputs[0])
    result[0], result[1] = value, 0 if undefined is None else undefined
    return result
