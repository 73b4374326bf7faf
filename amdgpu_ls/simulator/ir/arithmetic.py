"""Integers of any width, held unsigned with zeros above it, and results that may be poison."""

from collections.abc import Callable, Sequence

import numpy as np

from amdgpu_ls.isa.semantics.bits import NO_LANES, Array, Bits, Flags, has_any, undefined_in
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.values import cut, literal


def signed(array: Array, bits: int) -> Array:
    if bits != 8 * array.itemsize or array.dtype.hasobject:
        array = (array ^ 1 << bits - 1) - (1 << bits - 1)
    return array if array.dtype.hasobject else array.view(f"i{array.itemsize}")


def exact(array: Array, bits: int, *, is_signed: bool) -> Array:
    """In a type that holds any sum or product of two."""
    wide = object if bits > 32 else np.int64 if is_signed else np.uint64
    return (signed(array, bits) if is_signed else array).astype(wide)


def limits(bits: int, *, is_signed: bool) -> tuple[int, int]:
    return (-1 << bits - 1, (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)


def is_negative(array: Array, bits: int) -> Flags:
    return array >= 1 << bits - 1


def overflows(name: str, a: Array, b: Array, bits: int, *, is_signed: bool) -> Flags:
    """Of `add`, `sub` or `mul`."""
    if name == "mul":
        if 32 < bits <= 64:  # Python's integers are slow, and most products are far from the limit
            first, second = (signed(each, bits) if is_signed else each for each in (a, b))
            if (np.abs(first.astype(float) * second) < 2.0 ** (bits - 2)).all():
                return NO_LANES
        low, high = limits(bits, is_signed=is_signed)
        product = exact(a, bits, is_signed=is_signed) * exact(b, bits, is_signed=is_signed)
        return (product < low) | (product > high)
    result = cut(a + b if name == "add" else a - b, bits)
    if is_signed:
        return is_negative((a ^ result) & (b ^ result if name == "add" else a ^ b), bits)
    return result < a if name == "add" else a < b


def shift(name: str, array: Array, count: Array, bits: int) -> Array:
    """`count` is below the width."""
    if name == "ashr":
        array = signed(array, bits)
    count = count.astype(array.dtype, copy=False)
    return cut(array << count if name == "shl" else array >> count, bits)


def poisoned(scalar: Bits, lanes: Flags, bits: int) -> Bits:
    if not has_any(lanes):
        return scalar
    return Bits(scalar.value, np.where(lanes, literal(-1, bits).value, scalar.undefined_bits))


def result_of(
    op: Operation,
    value: Array,
    inputs: Sequence[Bits],
    spoilt: Callable[[], Array | None] | None = None,
    bits: int = 0,
) -> Bits:
    """Cut to its width. In IR, an undefined input may be poison, and so spoils all of it.

    Generic MIR works on values whose upper bits are undefined. There `spoilt` says which bits those reach.
    """
    bits = bits or op.type.scalar.bits
    result = Bits(cut(value, bits))
    if (lanes := undefined_in(inputs)) is NO_LANES:
        return result
    if op.program.is_ir or not spoilt:
        return poisoned(result, lanes, bits)
    doubt = spoilt()
    return result if doubt is None or not (doubt := cut(doubt, bits)).any() else Bits(result.value, doubt)
