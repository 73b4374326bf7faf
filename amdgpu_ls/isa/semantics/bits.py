"""Values with a record of which of their bits are undefined.

The record may say too much, but never too little. Under an undefined bit lies one that the hardware could
hold, so a result that differs from a defined one is wrong whether or not it is marked.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Flags = NDArray[np.bool_]


NO_LANES: Flags = np.zeros((1, 1), bool)
ALL_LANES: Flags = np.ones((1, 1), bool)


class Bits(NamedTuple):
    value: Array
    """Unsigned, whatever it stands for."""
    undefined: Array | None = None
    """Of the same type, with a 1 for each bit that has no defined value. None where all have one."""

    @property
    def is_undefined(self) -> Flags:
        """The lanes in which any bit is."""
        return NO_LANES if self.undefined is None else self.undefined.astype(bool)

    @property
    def undefined_bits(self) -> Array:
        return _constant(0, self.value.dtype).value if self.undefined is None else self.undefined


def constant(value: int, dtype: type[np.unsignedinteger[Any]] = np.uint32) -> Bits:
    return _constant(value, np.dtype(dtype))


@lru_cache(maxsize=4096)
def _constant(value: int, dtype: np.dtype[Any]) -> Bits:
    return Bits(np.full((1, 1), value & (1 << 8 * dtype.itemsize) - 1, dtype))


def all_ones(flags: Flags, dtype: np.dtype[Any] | type[np.generic] = np.uint32) -> Array:
    return np.negative(flags.astype(dtype))


def has_any(array: Array) -> bool:
    """As its `any`, which takes three times as long."""
    return bool(np.count_nonzero(array))


def has_all(array: Array) -> bool:
    return bool(np.count_nonzero(array) == array.size)


def extent(array: Array) -> tuple[int, int]:
    """Its least and its greatest."""
    return (array.item(),) * 2 if array.size == 1 else (int(array.min()), int(array.max()))


def stacked(arrays: Sequence[Array]) -> Array:
    """Broadcast together, along a new first axis."""
    if len(arrays) == 1:
        return arrays[0][None]
    waves, lanes = map(max, zip(*[each.shape for each in arrays], strict=True))
    table = np.empty((len(arrays), waves, lanes), arrays[0].dtype)
    for index, each in enumerate(arrays):
        table[index] = each
    return table


def broadcast(array: Array, shape: tuple[int, ...]) -> Array:
    """NumPy's own is slow even where it has nothing to do."""
    return array if array.shape == shape else np.broadcast_to(array, shape)


def of_lanes(array: Array, waves: Array | int, lanes: Array | int) -> Array:
    """The array may have one row, or one column, for all."""
    chosen: Array = array[waves % array.shape[0], lanes % array.shape[1]]
    return chosen


def either(one: Flags, other: Flags) -> Flags:
    return other if one is NO_LANES else one if other is NO_LANES else one | other


def undefined_in(words: Iterable[Bits]) -> Flags:
    """The lanes in which a bit of any of them is."""
    doubts = [each.is_undefined for each in words if each.undefined is not None]
    return reduce(np.logical_or, doubts) if doubts else NO_LANES


def computed_from(value: Array, inputs: Iterable[Bits]) -> Bits:
    """A result that is wholly undefined in each lane where a bit of an input is."""
    lanes = undefined_in(inputs)
    return Bits(value, None if lanes is NO_LANES else all_ones(lanes, value.dtype))


def blend(mask: Array, new: Bits, old: Bits) -> Bits:
    """`new` in the bits that are set in the mask, and `old` in the others."""
    value = old.value ^ ((old.value ^ new.value) & mask)
    if new.undefined is None:
        return Bits(value, None if old.undefined is None else old.undefined & ~mask)
    return Bits(value, new.undefined & mask | old.undefined_bits & ~mask)


def merged(lanes: Flags, new: Sequence[Bits], old: Sequence[Bits]) -> list[Bits]:
    return [blend(all_ones(lanes, a.value.dtype), a, b) for a, b in zip(new, old, strict=True)]


def spoilt(word: Bits, lanes: Flags) -> Bits:
    """With no defined bit in these lanes. A value of IR has zeros above its width, so widen it first."""
    if not has_any(lanes):
        return word
    doubt = word.undefined_bits | all_ones(lanes, word.value.dtype)
    return Bits(broadcast(word.value, np.broadcast_shapes(word.value.shape, doubt.shape)), doubt)


def select(condition: Bits, if_set: Bits, if_clear: Bits) -> Bits:
    dtype = if_set.value.dtype
    chosen = blend(all_ones(condition.value != 0, dtype), if_set, if_clear)
    if condition.undefined is None:
        return chosen
    return Bits(chosen.value, chosen.undefined_bits | all_ones(condition.is_undefined, dtype))


def bit_not(a: Bits) -> Bits:
    return Bits(~a.value, a.undefined)


def bit_and(a: Bits, b: Bits) -> Bits:
    """A defined zero hides an undefined bit."""
    if a.undefined is None and b.undefined is None:
        return Bits(a.value & b.value)
    first, second = a.undefined_bits, b.undefined_bits
    return Bits(a.value & b.value, (first | second) & (a.value | first) & (b.value | second))


def bit_or(a: Bits, b: Bits) -> Bits:
    return bit_not(bit_and(bit_not(a), bit_not(b)))


def bit_xor(a: Bits, b: Bits) -> Bits:
    is_defined = a.undefined is None and b.undefined is None
    return Bits(a.value ^ b.value, None if is_defined else a.undefined_bits | b.undefined_bits)


def unlike_bits(expected: Bits, got: Bits) -> Array:
    """Those that the first defines, and that the second has otherwise or leaves undefined."""
    unlike: Array = expected.value ^ got.value
    unlike = unlike if got.undefined is None else unlike | got.undefined
    return unlike if expected.undefined is None else unlike & ~expected.undefined


def shifted(a: Bits, left: int) -> Bits:
    """To the right for a negative count."""
    shift = np.left_shift if left >= 0 else np.right_shift
    return Bits(shift(a.value, abs(left)), None if a.undefined is None else shift(a.undefined, abs(left)))


def resized(a: Bits, dtype: type[np.unsignedinteger[Any]]) -> Bits:
    """Cut, or widened with zeros."""
    return Bits(a.value.astype(dtype), None if a.undefined is None else a.undefined.astype(dtype))


def joined(low: Bits, high: Bits) -> Bits:
    """Two words as 64 bits."""
    value = high.value.astype(np.uint64) << 32 | low.value
    if low.undefined is None and high.undefined is None:
        return Bits(value)
    return Bits(value, high.undefined_bits.astype(np.uint64) << 32 | low.undefined_bits)


def halves(a: Bits) -> list[Bits]:
    """64 bits as two words, the low one first."""
    return [resized(a, np.uint32), resized(shifted(a, -32), np.uint32)]


def mask_words(lanes: Flags) -> list[Array]:
    """A lane mask as scalar words: one in wave32, and two in wave64."""
    words = np.packbits(np.ascontiguousarray(lanes), axis=1, bitorder="little").view("<u4")
    return [words[:, index : index + 1] for index in range(words.shape[1])]


def mask_of(flags: Bits, lanes: Flags) -> list[Bits]:
    """As a compare makes it: the other lanes get 0."""
    values = mask_words((flags.value != 0) & lanes)
    doubts = [None] * len(values) if flags.undefined is None else mask_words(flags.is_undefined & lanes)
    return [Bits(*word) for word in zip(values, doubts, strict=True)]


def in_any_lane(flags: Flags) -> Flags:
    """For each wave, in one dimension."""
    return np.asarray(flags.any(axis=1))


def in_any(lanes: Flags) -> Flags:
    """For each wave, in one column."""
    return np.asarray(lanes.any(axis=1, keepdims=True))


def in_quads(lanes: Flags) -> Flags:
    """All four lanes of each quad that has one of them."""
    return np.repeat(np.ascontiguousarray(lanes).view(np.uint32) != 0, 4, axis=1)


def first_lane(lanes: Flags) -> Bits:
    """The number of the lowest, or 0 if there is none."""
    return Bits(lanes.argmax(axis=1, keepdims=True).astype(np.uint32))


def in_first_lane(array: Array, lanes: Flags) -> Array:
    """What each wave has in the lowest of the lanes, or in lane 0 if there is none."""
    return np.take_along_axis(broadcast(array, lanes.shape), first_lane(lanes).value, axis=1)


def mask_lanes(words: Sequence[Array]) -> Flags:
    """The reverse of `mask_words`."""
    packed = words[0] if len(words) == 1 else words[1].astype(np.uint64) << 32 | words[0]
    packed = np.ascontiguousarray(packed, f"<u{4 * len(words)}")
    return np.unpackbits(packed.view(np.uint8), axis=1, bitorder="little").view(np.bool_)


def whole_quads(word: Array) -> Array:
    """Of a word of a lane mask: all four bits of each quad that has one set."""
    pairs = word | word >> 1
    quads: Array = ((pairs | pairs >> 2) & 0x11111111) * 15
    return quads
