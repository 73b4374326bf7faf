"""What one address space holds: its first contents, under the bytes that have been written."""

from collections.abc import Sequence
from copy import copy
from functools import reduce
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL, LDS, PRIVATE, REGION
from amdgpu_ls.isa.semantics.bits import (
    ALL_LANES,
    Array,
    Bits,
    Flags,
    all_ones,
    blend,
    broadcast,
    extent,
    has_all,
    has_any,
    stacked,
)
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.pages import PAGE, PAGE_BITS, Pages
from amdgpu_ls.simulator.memory.stack_slots import StackSlots, shared_address
from amdgpu_ls.simulator.noise import noise

_IN_PAGE = PAGE - 1
_MOST_SLOTS = 1024


class Preset(NamedTuple):
    start: int
    words: Bits
    """A row for each wave, or one for all, and a column for each word."""


def fill_key(space: int, address: int) -> int:
    """By which `Launch.fill` knows the word. In scratch, each lane has another."""
    return (address >> 2) + ((space if space in (LDS, PRIVATE, REGION) else GLOBAL) << 56)


class Space:
    """Addresses have 64 bits, and a row for each wave. Words are stacked: the first axis counts them."""

    def __init__(self, launch: Launch, number: int) -> None:
        self._launch = launch
        self._pages: Pages | None = None
        self._slots = StackSlots() if number == PRIVATE else None
        self._salt: Array = np.full((1, 1), fill_key(number, 0), np.uint64)
        if number == PRIVATE:
            self._salt = self._salt + (
                (launch.wave_in_trial * launch.wave_size + launch.lane).astype(np.uint64) << np.uint64(40)
            )
        self.owner: Array = noise(launch.trial[:, None], self._salt)
        """Equal for the lanes that share this memory."""
        self.presets: list[Preset] = []
        self.own: list[range] = []
        """The function's own variables or stack. They start undefined, and are not compared."""

    def read(self, address: Array, size: int, lanes: Flags) -> Bits:
        """The last word is widened with zeros. Lanes that are off get anything."""
        count = -(-size // 4)
        if self._slots and (held := self._from_slots(address, count, lanes)):
            words = held
        elif not has_any(skew := address & np.uint64(3)):
            words = self._aligned(address, count, lanes)
        else:
            spans = count + (int(skew.max()) + size > 4 * count)
            value, undefined = self._aligned(address - skew, spans, lanes)
            shift = skew << np.uint64(3)
            words = Bits(
                _funnel(value, shift, count), None if undefined is None else _funnel(undefined, shift, count)
            )
        if size % 4:
            kept = np.full((count, 1, 1), 0xFFFFFFFF, np.uint32)
            kept[-1] = (1 << size % 4 * 8) - 1
            words = Bits(words.value & kept, None if words.undefined is None else words.undefined & kept)
        return words

    def write(self, address: Array, words: Sequence[Bits], size: int, lanes: Flags) -> None:
        """Of the lanes that write one byte, the last wins."""
        if not has_any(lanes):
            return
        if self._slots is not None:
            shared = shared_address(address, lanes)
            if shared is not None and not (shared | size) % 4 and len(self._slots) + size // 4 <= _MOST_SLOTS:
                self._slots.write(shared, words[: size // 4], lanes)
                return
            self._move_slots_to_pages(address, size, lanes)
        self._write_pages(address, words, size, lanes)

    def as_at_first(self) -> "Space":
        unwritten = copy(self)
        unwritten._pages = unwritten._slots = None
        return unwritten

    def is_preset(self, address: int) -> bool:
        return any(0 <= address - start < 4 * words.value.shape[1] for start, words in self.presets)

    def is_own(self, address: Array) -> Flags:
        inside = [address - np.uint64(each.start) < len(each) for each in self.own]
        return reduce(np.logical_or, inside) if inside else np.zeros(address.shape, bool)

    def _from_slots(self, address: Array, count: int, lanes: Flags) -> Bits | None:
        """With None, the pages have it all."""
        assert self._slots
        shared = shared_address(address, lanes)
        if shared is not None and (words := self._slots.read(shared, count, lanes)):
            is_defined = all(each.undefined is None for each in words)
            values = stacked([each.value for each in words])
            return Bits(values, None if is_defined else stacked([each.undefined_bits for each in words]))
        self._move_slots_to_pages(address, 4 * count, lanes)
        return None

    def _move_slots_to_pages(self, address: Array, size: int, lanes: Flags) -> None:
        if self._slots and has_any(lanes):
            lowest, highest = extent(broadcast(address, lanes.shape)[lanes])
            for place, (word, written) in self._slots.take(lowest, highest + size):
                there = np.full((1, 1), place, np.uint64)
                self._write_pages(there, [word], 4, ALL_LANES if written is None else written)

    def _write_pages(self, address: Array, words: Sequence[Bits], size: int, lanes: Flags) -> None:
        pages = self._pages = self._pages or Pages()
        shape = np.broadcast_shapes(
            lanes.shape, address.shape, self.owner.shape, *(word.value.shape for word in words)
        )
        chosen = None if has_all(lanes) else np.flatnonzero(broadcast(lanes, shape))

        def in_order(array: Array) -> Array:
            whole = broadcast(array, shape).ravel()
            return whole if chosen is None else whole.take(chosen)

        address = in_order(address)
        low_bits = int(np.bitwise_or.reduce(address)) | size | 4
        unit = low_bits & -low_bits
        places = self._places(address, in_order(self.owner), size // unit, unit, claims=True).T
        kind = f"<u{unit}"

        def put(target: Array, arrays: list[Array]) -> None:
            units = np.stack([in_order(each) for each in arrays], axis=1).astype("<u4", copy=False).view(kind)
            target.view(kind)[places] = units[:, : size // unit]

        put(pages.value, [word.value for word in words])
        pages.written.view(kind)[places] = (1 << 8 * unit) - 1
        if any(word.undefined is not None for word in words):
            pages.undefined = np.zeros_like(pages.value) if pages.undefined is None else pages.undefined
            put(pages.undefined, [word.undefined_bits for word in words])
        elif pages.undefined is not None:
            pages.undefined.view(kind)[places] = 0

    def _places(self, address: Array, owner: Array, count: int, unit: int, *, claims: bool) -> Array:
        """Where each of the units from an address on is in the pages, counted in units."""
        assert self._pages
        find = self._pages.claim if claims else self._pages.find
        steps = np.arange(count).reshape(-1, *(1,) * address.ndim)
        offset = (address & np.uint64(_IN_PAGE)).astype(np.intp)
        if int(offset.max()) + count * unit <= PAGE:
            first: Array = find((address >> np.uint64(PAGE_BITS)) + owner) + offset
            return (first >> unit.bit_length() - 1) + steps
        each = address + (steps * unit).astype(np.uint64)
        starts = find((each >> np.uint64(PAGE_BITS)) + owner)
        places: Array = starts + (each & np.uint64(_IN_PAGE)).astype(np.intp)
        return places >> unit.bit_length() - 1

    def _aligned(self, address: Array, count: int, lanes: Flags) -> Bits:
        if (pages := self._pages) is None:
            return self._at_first(address, count)
        places = self._places(address, self.owner, count, 4, claims=False)
        written = pages.written.view("<u4").take(places)
        if not has_any(written):
            return self._at_first(address, count)
        undefined = None if pages.undefined is None else pages.undefined.view("<u4").take(places)
        words = Bits(pages.value.view("<u4").take(places), undefined)
        if has_any((written != 0xFFFFFFFF) & lanes):
            words = blend(written, words, self._at_first(address, count))
        return words if words.undefined is not None and has_any(words.undefined) else Bits(words.value)

    def _at_first(self, address: Array, count: int) -> Bits:
        each = address + np.arange(0, 4 * count, 4, dtype=np.uint64)[:, None, None]
        lowest, highest = extent(address)
        near = [
            preset
            for preset in self.presets
            if preset.start < highest + 4 * count and lowest < preset.start + 4 * preset.words.value.shape[1]
        ]
        found = [_look_up(preset, each) for preset in near]
        if len(found) == 1 and found[0][0].all():
            return found[0][1]
        value = self._launch.fill(self._launch.seeds, (each >> np.uint64(2)) + self._salt)
        is_own = self.is_own(each) | self._launch.has_unknown_memory
        words = Bits(value, all_ones(is_own) if is_own.any() else None)
        for inside, given in found:
            words = blend(all_ones(inside), given, words)
        return words


def _look_up(preset: Preset, addresses: Array) -> tuple[Flags, Bits]:
    value, undefined = preset.words
    index = addresses - np.uint64(preset.start) >> np.uint64(2)
    inside = index < value.shape[1]
    columns = np.where(inside, index, 0).astype(np.intp)

    def taken(table: Array) -> Array:
        words: Array = table[np.arange(len(table))[:, None], columns]
        return words

    doubts = None if undefined is None else taken(undefined)
    return inside, Bits(taken(value), doubts if doubts is not None and doubts.any() else None)


def _funnel(words: Array, shift: Array, count: int) -> Array:
    wide = words[:count].astype(np.uint64)
    wide[: len(words) - 1] |= words[1:].astype(np.uint64) << np.uint64(32)
    return (wide >> shift).astype(np.uint32)
