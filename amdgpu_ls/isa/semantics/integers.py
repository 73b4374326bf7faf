"""Integer arithmetic as the hardware does it. An array's type gives the width and the signedness."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, computed_from


def wide(a: Array) -> Array:
    """Room for the exact sum of 32-bit numbers, or for the product of shorter ones."""
    return a.astype(np.int64)


def saturated(exact: Array, dtype: np.dtype[np.integer] | type[np.integer]) -> Array:
    limits = np.iinfo(dtype)
    return np.minimum(np.maximum(exact, limits.min), limits.max).astype(dtype)


def saturating(exact: Callable[..., Array]) -> Callable[..., Array]:
    """Within the type of the last source."""
    return lambda *sources: saturated(exact(*map(wide, sources)), sources[-1].dtype)


def add_with_carry(a: Array, b: Array, carry: Flags | bool = False) -> tuple[Array, Flags]:
    total = a + b + carry
    return total, (total < a) | (total == a) & carry


def subtract_with_borrow(a: Array, b: Array, borrow: Flags | bool = False) -> tuple[Array, Flags]:
    return a - b - borrow, (a < b) | (a == b) & borrow


def multiply_wide(a: Array, b: Array) -> Array:
    """All 64 bits of the product of two words."""
    product: Array = a.astype(f"{a.dtype.kind}8") * b
    return product


def multiply_high(a: Array, b: Array) -> Array:
    return multiply_wide(a, b) >> 32


def product_24(a: Array, b: Array) -> Array:
    """Of the low 24 bits of two words."""
    product: Array = wide(a << 8 >> 8) * (b << 8 >> 8)
    return product


def add_and_pick(pick: np.ufunc, a: Array, b: Array, c: Array) -> Array:
    """The sum saturates."""
    picked: Array = pick(saturating(np.add)(a, b), c)
    return picked


def median(a: Array, b: Array, c: Array) -> Array:
    middle: Array = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return middle


def elements(word: Array, bits: int, is_signed: bool = False) -> Iterator[Array]:
    """Those that are packed into 32 bits, the lowest first."""
    typed = word.view(np.int32 if is_signed else np.uint32)
    return (wide(typed << 32 - bits - offset >> 32 - bits) for offset in range(0, 32, bits))


def dot(a: Array, b: Array, c: Array, bits: int, signs: tuple[bool, bool], clamp: bool) -> Array:
    """Of packed elements, plus `c`."""
    pairs = zip(elements(a, bits, signs[0]), elements(b, bits, signs[1]), strict=True)
    total: Array = sum((x * y for x, y in pairs), wide(c))
    return saturated(total, c.dtype) if clamp else total


def absolute_differences(a: Array, b: Array, bits: int, skips_zeros: bool = False) -> Array:
    """Their sum, over packed elements. A masked one leaves out those where `b` is zero."""
    pairs = zip(elements(a, bits), elements(b, bits), strict=True)
    total: Array = np.sum([abs(x - y) * ((y != 0) | (not skips_zeros)) for x, y in pairs], axis=0)
    return total


def _sliding_differences(a: Array, b: Array, skips_zeros: bool) -> list[Array]:
    """Between the bytes of `b` and four windows on the eight of `a`."""
    return [absolute_differences((a >> 8 * n).astype(np.uint32), b, 8, skips_zeros) for n in range(4)]


def packed_sliding_differences(a: Array, b: Array, c: Array, skips_zeros: bool) -> Array:
    """Each added to 16 bits of `c`."""
    sums = [
        (each.astype(np.uint64) + (c >> 16 * n) & 0xFFFF) << 16 * n
        for n, each in enumerate(_sliding_differences(a, b, skips_zeros))
    ]
    packed: Array = sums[0] | sums[1] | sums[2] | sums[3]
    return packed


def added_sliding_differences(a: Bits, b: Bits, sums: Sequence[Bits]) -> list[Bits]:
    """Masked, and each added to a word of its own."""
    rows = zip(_sliding_differences(a.value, b.value, skips_zeros=True), sums, strict=True)
    return [computed_from(new.astype(np.uint32) + old.value, [a, b, old]) for new, old in rows]


def average_bytes(a: Array, b: Array, rounding: Array) -> Array:
    rows = zip(elements(a, 8), elements(b, 8), elements(rounding, 8), strict=True)
    packed: Array = np.sum([x + y + (up & 1) >> 1 << 8 * n for n, (x, y, up) in enumerate(rows)], axis=0)
    return packed


def pack_saturated(low: Array, high: Array, dtype: type[np.integer]) -> Array:
    bits = np.iinfo(dtype).bits
    first, second = (wide(saturated(wide(each), dtype)) & (1 << bits) - 1 for each in (low, high))
    return first | second << bits


def shift_and_pack(low: Array, high: Array, count: Array, dtype: type[np.integer]) -> Array:
    return pack_saturated(low >> (count & 31), high >> (count & 31), dtype)
