"""One result from all the lanes that are on."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import (
    Bits,
    bit_and,
    computed_from,
    constant,
    in_any,
    in_quads,
    merged,
    spoilt,
)
from amdgpu_ls.isa.semantics.floats import arithmetic, ordering
from amdgpu_ls.isa.semantics.floats.formats import F32, F64, FLAG, Format
from amdgpu_ls.isa.semantics.floats.latitude import Latitude
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.lanes.reads import first_of
from amdgpu_ls.simulator.run import Run, UnsupportedError

_REDUCTIONS: dict[str, np.ufunc] = {
    **dict.fromkeys(("add", "sub"), np.add),
    **dict.fromkeys(("min", "umin"), np.minimum),
    **dict.fromkeys(("max", "umax"), np.maximum),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_FLOAT_REDUCTIONS = {
    "fadd": arithmetic.ADD,
    "fsub": arithmetic.ADD,
    "fmin": ordering.MIN,
    "fmax": ordering.MAX,
}
_COUNTS_REPEATS = ("add", "sub", "xor", "fadd", "fsub")
_FLOAT_PREDICATES = tuple(ordering.IR_PREDICATES.values())


def lanes_below(run: Run, mask: Bits, base: Bits, *, is_high: bool) -> Bits:
    """`mbcnt`: adds the number of bits, in one half of a mask, that belong to lower lanes."""
    count = np.clip(run.launch.lane.astype(np.int64) - 32 * is_high, 0, 32)
    below = bit_and(mask, Bits(((1 << count) - 1).astype(np.uint32)))
    return computed_from(base.value + np.bitwise_count(below.value), [below, base])


def reduced(run: Run, kind: str, value: Bits) -> Bits:
    """`sub` takes the sum from zero."""
    dtype = value.value.dtype
    sign = constant(1 << 8 * dtype.itemsize - 1, dtype.type)
    neutral = sign if kind in _FLOAT_REDUCTIONS else constant(0, dtype.type)
    (all_lanes,) = merged(run.exec, [value], [neutral] if kind in _COUNTS_REPEATS else first_of(run, [value]))
    if kind in _FLOAT_REDUCTIONS and dtype.itemsize >= 4:
        result = _reduced_floats(run, kind, all_lanes)
        return Bits(result.value ^ sign.value, result.undefined) if kind == "fsub" else result
    if kind not in _REDUCTIONS:
        raise UnsupportedError(f"this wave reduction by `{kind}` has no semantics")
    numbers = all_lanes.value.view(f"i{dtype.itemsize}") if kind in ("min", "max") else all_lanes.value
    total = _REDUCTIONS[kind].reduce(numbers, axis=1, keepdims=True, dtype=numbers.dtype).view(dtype)
    return spoilt(Bits(-total if kind == "sub" else total), in_any(all_lanes.is_undefined))


def _reduced_floats(run: Run, kind: str, lanes: Bits) -> Bits:
    """In any order."""
    format_ = F32 if lanes.value.itemsize == 4 else F64
    operation = _FLOAT_REDUCTIONS[kind].at(format_, format_, format_)
    latitude = Latitude(nnan=True, nsz=True, reassoc=kind in _COUNTS_REPEATS, may_flush=(format_,))
    while lanes.value.shape[1] > 1:
        value, doubt = np.broadcast_arrays(lanes.value, lanes.undefined_bits)
        halves = [Bits(value[:, start::2], doubt[:, start::2]) for start in (0, 1)]
        lanes = evaluate(run, operation, halves, latitude)
    return lanes


def floats_compare(run: Run, predicate: int, kind: Format, first: Bits, second: Bits) -> Bits:
    """By LLVM's number for the predicate, whose bits stand for equal, greater, less and unordered."""
    formula = ordering.comparison(_FLOAT_PREDICATES[predicate & 15])
    return evaluate(run, formula.at(FLAG, kind, kind), (first, second))


def quad_vote(run: Run, flag: Bits) -> Bits:
    """Whether it is set in a lane of the quad that is on."""
    doubt = None if flag.undefined is None else in_quads(flag.is_undefined & run.exec)
    is_set = in_quads((flag.value != 0) & run.exec)
    return Bits(is_set.view(np.uint8), None if doubt is None else doubt.view(np.uint8))
