"""Which lane each lane reads, under DPP and the other permutations."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import NO_LANES, Array, Bits, Flags, undefined_in

_QUAD_SWIZZLE, _ROTATE_SWIZZLE, _FFT_SWIZZLE = 0x8000, 0xC000, 0xE000


class Route(NamedTuple):
    source: Array
    exists: Flags | None = None
    """The lanes that have a source. None if all have."""
    is_undefined: Flags | None = None


def lane_numbers(wave_size: int) -> Array:
    return np.arange(wave_size)[None]


def chosen_by(source: Array, *selectors: Bits) -> Route:
    """One that values choose."""
    is_undefined = undefined_in(selectors)
    return Route(source.astype(np.intp), None, None if is_undefined is NO_LANES else is_undefined)


def in_quad(selects: int, wave_size: int) -> Route:
    lane = lane_numbers(wave_size)
    return Route(lane & ~3 | selects >> 2 * (lane & 3) & 3)


@lru_cache(maxsize=512)
def dpp(control: int, wave_size: int) -> Route | None:
    if 0 <= control <= 0xFF:
        return in_quad(control, wave_size)
    lane = lane_numbers(wave_size)
    row, column = lane & ~15, lane & 15
    match divmod(control, 16):
        case 0x10, amount if amount:
            return _within(lane + amount, column + amount < 16)
        case 0x11, amount if amount:
            return _within(lane - amount, column >= amount)
        case 0x12, amount if amount:
            return Route(row | lane - amount & 15)
        case 0x13, 0 | 4 | 8 | 12 as kind:
            source = lane + (1 if kind < 8 else -1)
            return Route(source % wave_size) if kind & 4 else _within(source, source == source % wave_size)
        case 0x14, 0 | 1 as is_half:
            return Route(lane ^ 15 >> is_half)
        case 0x14, 2:
            return _within(row - 1, lane >= 16)
        case 0x14, 3:
            return _within(lane * 0 + 31, lane >= 32)
        case 0x15, shared:
            return Route(row | shared)
        case 0x16, flipped:
            return Route(lane ^ flipped)
    return None


def _within(source: Array, exists: Flags) -> Route:
    return Route(np.where(exists, source, 0), exists)


@lru_cache(maxsize=512)
def dpp_writers(row_mask: int, bank_mask: int, wave_size: int) -> Flags:
    lane = lane_numbers(wave_size)
    return np.asarray(row_mask >> (lane >> 4) & bank_mask >> (lane >> 2 & 3) & 1, bool)


def dpp8(selects: int, wave_size: int) -> Route:
    lane = lane_numbers(wave_size)
    return Route(lane & ~7 | selects >> 3 * (lane & 7) & 7)


@lru_cache(maxsize=512)
def swizzle(pattern: int, wave_size: int) -> Route:
    lane = lane_numbers(wave_size)
    keep, middle, top = (pattern >> shift & 31 for shift in (0, 5, 10))
    if pattern >= _FFT_SWIZZLE:
        mirrored = sum((lane >> bit & 1) << 4 - bit for bit in range(5))
        source = mirrored >> keep.bit_count() | lane & keep
    elif pattern >= _ROTATE_SWIZZLE:
        source = lane & keep | lane + (-middle if top & 1 else middle) & ~keep
    elif pattern >= _QUAD_SWIZZLE:
        return in_quad(pattern & 0xFF, wave_size)
    else:
        source = (lane & keep | middle) ^ top
    return Route(lane & 32 | source & 31)


def in_row(select: Bits, is_other_row: bool, wave_size: int) -> Route:
    row = lane_numbers(wave_size) & ~15 ^ 16 * is_other_row
    return chosen_by(row | select.value & 15, select)


def nibbles(low: Bits, high: Bits, wave_size: int) -> Bits:
    """For each lane of a row, its four bits of the 64."""
    lane = lane_numbers(wave_size).astype(np.uint32)

    def own(first: Array, second: Array) -> Array:
        return np.asarray(np.where(lane & 8, second, first) >> 4 * (lane & 7) & 15)

    is_defined = low.undefined is None and high.undefined is None
    return Bits(
        own(low.value, high.value), None if is_defined else own(low.undefined_bits, high.undefined_bits)
    )


def addressed(address: Bits, group: int, wave_size: int) -> Route:
    """Four bytes to a lane, within a group of lanes."""
    lane = lane_numbers(wave_size)
    doubt = None if address.undefined is None else address.undefined >> 2 & group - 1
    return chosen_by(lane & -group | address.value >> 2 & group - 1, Bits(address.value, doubt))


def gathered(array: Array, source: Array) -> Array:
    if array.shape[1] == 1:
        return array
    if len(source) == 1:
        return np.asarray(array.take(source[0], axis=1))
    return np.asarray(array[0].take(source) if len(array) == 1 else np.take_along_axis(array, source, axis=1))
