"""Shifts, bit fields and bit counts as the hardware does them. A count wraps at the width of the value."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, bit_and, bit_not, bit_or

_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def _width(a: Array) -> int:
    return 8 * a.itemsize


def _unsigned(a: Array) -> Array:
    return a.view(f"u{a.itemsize}")


def _wrapped(count: Array, a: Array) -> Array:
    return (count & _width(a) - 1).astype(a.dtype, copy=False)


def shift_left(a: Array, count: Array) -> Array:
    return a << _wrapped(count, a)


def shift_right(a: Array, count: Array) -> Array:
    """Arithmetic, if the array is signed."""
    return a >> _wrapped(count, a)


def extract(a: Array, offset: Array, width: Array) -> Array:
    """Sign-extended, if the array is signed. A width past the value's own takes all that is there."""
    spare = (_width(a) - np.minimum(width, _width(a))).astype(a.dtype)
    field: Array = shift_right(a, offset) << spare >> spare
    return field


def extract_vector(a: Array, offset: Array, width: Array) -> Array:
    return extract(a, offset, width & _width(a) - 1)


def field_mask(width: Array, offset: Array, dtype: type[np.unsignedinteger]) -> Array:
    return shift_left(shift_left(np.ones((1, 1), dtype), width) - 1, offset)


def insert(mask: Bits, new: Bits, old: Bits) -> Bits:
    return bit_or(bit_and(mask, new), bit_and(bit_not(mask), old))


def align(high: Array, low: Array, count: Array) -> Array:
    pair: Array = high.astype(np.uint64) << 32 | low
    return shift_right(pair, count & 31)


def align_bytes(high: Array, low: Array, count: Array) -> Array:
    return align(high, low, count << 3)


def permute_bytes(high: Array, low: Array, selectors: Array) -> Array:
    """Selectors 8 to 11 copy the sign of bytes 1, 3, 5 and 7, 12 gives 0, and the rest give 0xff."""
    pool = high.astype(np.uint64) << 32 | low

    def byte(selector: Array) -> Array:
        sign = (pool >> (selector & 3) * 16 + 15 & 1) * 0xFF
        fixed = np.where(selector == 12, np.uint64(0), np.uint64(0xFF))
        return np.where(selector < 8, pool >> selector * 8 & 0xFF, np.where(selector < 12, sign, fixed))

    word: Array = reduce(np.bitwise_or, (byte(selectors >> at & 0xFF) << at for at in range(0, 32, 8)))
    return word


def truth_table(table: int, sources: Sequence[Bits]) -> Bits:
    """The first source picks the table's upper or lower half. One that makes no difference is not read."""
    first, *rest = sources
    size = 1 << len(rest)
    low, high = table & (1 << size) - 1, table >> size & (1 << size) - 1
    zero = Bits(np.zeros((1, 1), first.value.dtype))
    if_clear, if_set = (
        truth_table(half, rest) if rest else bit_not(zero) if half else zero for half in (low, high)
    )
    return if_clear if low == high else insert(first, if_set, if_clear)


def reverse(a: Array) -> Array:
    swapped = np.ascontiguousarray(a.byteswap())
    return _REVERSED_BYTES[swapped.view(np.uint8)].view(a.dtype)


def count_ones(a: Array) -> Array:
    return np.bitwise_count(_unsigned(a)).astype(np.int32)


def lowest_one(a: Array) -> Array:
    """Its place, or -1."""
    return np.where(a == 0, -1, count_ones(~a & a - 1))


def highest_one(a: Array) -> Array:
    """Its place from the top, or -1."""
    return lowest_one(reverse(a))


def highest_change(a: Array) -> Array:
    """The place from the top of the first bit that is not the sign, or -1."""
    return highest_one(a ^ a >> _width(a) - 1)


def quad_mask(a: Array) -> Array:
    """One bit for each four."""
    mask: Array = reduce(
        np.bitwise_or, ((a >> 4 * n & 15 != 0).astype(a.dtype) << n for n in range(_width(a) // 4))
    )
    return mask


def doubled_bits(a: Array) -> Array:
    doubled: Array = reduce(np.bitwise_or, ((a.astype(np.uint64) >> n & 1) * 3 << 2 * n for n in range(32)))
    return doubled
