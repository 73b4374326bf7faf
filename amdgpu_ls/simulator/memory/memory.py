"""Loads, stores and atomics, for IR and machine code alike."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from amdgpu_ls.isa.address_spaces import FLAT, GLOBAL, LDS, PRIVATE, REGION
from amdgpu_ls.isa.semantics.bits import (
    NO_LANES,
    Array,
    Bits,
    Flags,
    all_ones,
    blend,
    extent,
    first_lane,
    halves,
    has_all,
    has_any,
    in_any_lane,
    in_first_lane,
    joined,
    resized,
    stacked,
)
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.memory.addresses import APERTURES
from amdgpu_ls.simulator.memory.atomics import Atomic, atomic_named, in_turn
from amdgpu_ls.simulator.memory.log import Access, Transfer, transfers
from amdgpu_ls.simulator.memory.pointers import BufferPointer, Place, Pointer
from amdgpu_ls.simulator.memory.space import Preset, Space
from amdgpu_ls.simulator.memory.variables import Variables

if TYPE_CHECKING:
    from amdgpu_ls.simulator.run import Run

_MOST_LOGGED = 20_000_000
"""Lanes times accesses."""
_LOW_WORD = np.uint64(0xFFFFFFFF)


class Memory:
    """Data is a list of 32-bit words, the lowest first. `lanes` has a row for each wave."""

    def __init__(self, run: "Run") -> None:
        self._run = run
        self._spaces: dict[int, Space] = {}
        self._logged = 0
        self._has_lost_store: Flags = NO_LANES
        self.variables = Variables()
        self.log: list[Access] = []
        """All but the accesses to the function's own stack."""
        self.fences: Array = np.zeros(len(run.launch.trial), np.uint32)
        self.is_lds_in_order = False
        """In assembly, where a fence within a wave has left no trace."""

    def space(self, number: int) -> Space:
        number = number if number in (LDS, PRIVATE, REGION) else GLOBAL
        if number not in self._spaces:
            self._spaces[number] = Space(self._run.launch, number)
        return self._spaces[number]

    def preset(self, address: int, words: Sequence[Bits] | Bits) -> None:
        """What global memory holds at the start, such as a kernel's arguments. Each word has one column.

        Many words may also come as the columns of one array.
        """
        if not isinstance(words, Bits):
            if not words:
                return
            is_defined = all(word.undefined is None for word in words)
            words = Bits(
                _side_by_side([word.value for word in words]),
                None if is_defined else _side_by_side([word.undefined_bits for word in words]),
            )
        self.space(GLOBAL).presets.append(Preset(address, words))

    def reserve(self, space: int, start: int, size: int) -> None:
        """As the function's own stack or LDS: undefined at the start, and not compared at the end."""
        if size and (own := range(start, start + size)) not in self.space(space).own:
            self.space(space).own.append(own)

    def fence(self, lanes: Flags) -> None:
        self.fences = self.fences + lanes.any(axis=1)

    def load(self, place: Place, size: int, lanes: Flags, *, is_atomic: bool = False) -> list[Bits]:
        """`size` is in bytes. The last word is widened with zeros."""
        if isinstance(place, BufferPointer):
            return [
                word if inside is lanes else self._or_zero(word, inside, place)
                for pointer, _, part, inside in self._in_range(place, size, lanes)
                for word in self.load(pointer, part, inside, is_atomic=is_atomic)
            ]
        words = None
        for space, address, inside in self._parts(place, lanes):
            found = self.space(space).read(address, size, inside)
            words = found if words is None else blend(all_ones(inside), found, words)
            self._note(place, space, address, size, inside, True, (), "load" * is_atomic)
        assert words is not None
        return _unstacked(words, place.address)

    def store(
        self, place: Place, words: Sequence[Bits], size: int, lanes: Flags, *, is_atomic: bool = False
    ) -> None:
        if isinstance(place, BufferPointer):
            for pointer, first, part, inside in self._in_range(place, size, lanes):
                if place.is_plain:
                    self._has_lost_store = self._has_lost_store | lanes & ~inside
                self.store(pointer, words[first // 4 :][: -(-part // 4)], part, inside, is_atomic=is_atomic)
            return
        for space, address, inside in self._parts(place, lanes):
            self.space(space).write(address, words, size, inside)
            self._note(place, space, address, size, inside, False, words, "store" * is_atomic)

    def update(
        self, place: Place, atomic: Atomic, operands: Sequence[Bits], lanes: Flags, *, is_used: bool = True
    ) -> Bits:
        """The lanes take turns, the lowest first. The value has the type of the operands."""
        dtype = operands[0].value.dtype
        if isinstance(place, BufferPointer):
            pointer, _, _, inside = next(self._in_range(place, 1, lanes))
            inside = inside & (place.offset.astype(np.uint64) + dtype.itemsize <= place.limit)
            old = self._or_zero(
                self.update(pointer, atomic, operands, inside, is_used=is_used), inside, place
            )
            # The hardware gives 0 out of range, but LLVM may add to it what the lanes before have brought.
            is_open = self._run.has_latitude and (lanes & ~inside).any()
            return Bits(old.value, old.undefined_bits | all_ones(~inside, dtype)) if is_open else old
        result, downwards = None, is_used and self._goes_downwards(lanes)
        for space, address, inside in self._parts(place, lanes):
            self._run.undefined_behaviour(inside & (address % dtype.itemsize != 0), "an atomic is misaligned")
            memory = self.space(space)
            words = _unstacked(memory.read(address, dtype.itemsize, inside), place.address)
            first = joined(*words) if len(words) == 2 else resized(words[0], dtype.type)
            old, new = in_turn(memory.owner + address, first, atomic, operands, inside, downwards=downwards)
            if not atomic.merge and atomic.name != "cmpxchg":
                self._spend_turns(memory.owner + address, inside)
            words = halves(new) if len(words) == 2 else [resized(new, np.uint32)]
            memory.write(address, words, dtype.itemsize, inside)
            self._note(place, space, address, dtype.itemsize, inside, is_used, words, atomic.name)
            result = old if result is None else blend(all_ones(inside, dtype), old, result)
        assert result is not None
        return result

    def _spend_turns(self, place: Array, lanes: Flags) -> None:
        """Lanes that share an address are served one by one, and that takes as long as an instruction."""
        _, turns = np.unique(np.broadcast_to(place, lanes.shape)[lanes], return_counts=True)
        if (most := int(turns.max(initial=0))) > 2 * lanes.shape[1]:
            self._run.spend(most, in_any_lane(lanes))

    def _goes_downwards(self, lanes: Flags) -> bool:
        """Two lanes have only two orders, so the comparison can try both."""
        run = self._run
        if not run.is_source or not run.at:
            return False
        if (pairs := lanes.sum(axis=1) == 2).any():
            run.choices[run.at] = pairs | run.choices.get(run.at, False)
        return run.at in run.launch.other_choices

    def load_into_lds(self, place: Place, base: Bits, offset: int, size: int, lanes: Flags) -> None:
        """The lanes' data goes side by side, at least a dword for each. `base` is to be the same in all."""
        step = 4 if size <= 4 else 16
        if base.value.shape[1] > 1:
            first = in_first_lane(base.value, lanes)
            self._run.undefined_behaviour(lanes & (base.value != first), "a load's place in LDS is divergent")
        to = Pointer(LDS, Bits(base.value + self._run.launch.lane * step, base.undefined), offset)
        self.store(to, self.load(place, size, lanes), max(size, 4), lanes)

    def count_lanes(self, pointer: Pointer, operation: str, lanes: Flags) -> Bits:
        """Each wave adds or subtracts the number of its lanes, and all of them get the old value."""
        first = first_lane(lanes).value
        count = Bits(lanes.sum(axis=1, keepdims=True, dtype=np.uint32))
        old = self.update(pointer, atomic_named(operation), [count], lanes & (self._run.launch.lane == first))
        value, doubt = (None if each is None else np.take_along_axis(each, first, 1) for each in old)
        assert value is not None
        return Bits(value, doubt)

    def stores(self, trial: int) -> Iterator[Transfer]:
        in_trial = (self._run.launch.trial == trial)[:, None]
        for access in self.log:
            if access.written:
                yield from transfers(access, access.written, access.lanes & in_trial)

    def inputs(self, trial: int, by: tuple[int, int] | None = None) -> Iterator[Transfer]:
        """Its loads, each with what was at that address at the start. Its own variables held nothing.

        `by` is one wave and lane.
        """
        launch = self._run.launch
        in_trial = (launch.trial == trial)[:, None]
        if by:
            in_trial = in_trial & (launch.wave_in_trial == by[0]) & (launch.lane == by[1])
        for access in self.log:
            space = self.space(access.space)
            lanes = access.lanes & in_trial & ~space.is_own(access.address)
            if (access.reads or access.atomic not in ("", "store")) and lanes.any():
                words = space.as_at_first().read(access.address, access.size, lanes)
                yield from transfers(access, _unstacked(words, Bits(access.address)), lanes)

    def _or_zero(self, word: Bits, inside: Flags, place: BufferPointer) -> Bits:
        mask = all_ones(inside, word.value.dtype)
        is_open = place.base.is_undefined | (self._has_lost_store & place.is_plain & ~inside)
        if word.undefined is None and not is_open.any():
            return Bits(word.value & mask)
        return Bits(word.value & mask, word.undefined_bits & mask | all_ones(is_open, mask.dtype))

    def _in_range(
        self, place: BufferPointer, size: int, lanes: Flags
    ) -> Iterator[tuple[Pointer, int, int, Flags]]:
        if place.base.undefined is not None:
            self._run.undefined_behaviour(lanes & place.base.is_undefined, "an address is undefined")
        return place.pieces(size, lanes)

    def _parts(self, pointer: Pointer, lanes: Flags) -> Iterator[tuple[int, Array, Flags]]:
        """Each space that is reached, with its addresses and lanes. There is always one."""
        space, (base, undefined), offset = pointer
        if undefined is not None:
            self._run.undefined_behaviour(lanes & (undefined != 0), "an address is undefined")
        base = base.astype(np.uint64, copy=False)
        address = base + np.uint64(offset & (1 << 64) - 1) if offset else base
        if space == FLAT:
            space, (lowest, highest) = GLOBAL, (each >> 32 for each in extent(base))
            for each, aperture in APERTURES.items():
                if lowest == aperture == highest:
                    space = each
                elif lowest <= aperture <= highest and has_any(inside := lanes & (base >> 32 == aperture)):
                    yield each, address & _LOW_WORD, inside
                    if not has_any(lanes := lanes & ~inside):
                        return
        yield space, address & _LOW_WORD if space in (LDS, PRIVATE, REGION) else address, lanes

    def _note(
        self,
        pointer: Pointer,
        space: int,
        address: Array,
        size: int,
        lanes: Flags,
        reads: bool,
        written: Sequence[Bits],
        atomic: str,
    ) -> None:
        if space == PRIVATE:
            if has_all(is_own := self.space(PRIVATE).is_own(address)):
                return
            lanes = lanes & ~is_own
        if not has_any(lanes):
            return
        self._logged += address.size + sum(word.value.size for word in written) // 2
        if self._logged > _MOST_LOGGED:
            raise UnsupportedError("it makes more memory accesses than are simulated")
        run, is_unknown = (
            self._run,
            None if pointer.address.undefined is None else pointer.address.is_undefined,
        )
        self.log.append(
            Access(
                space,
                address,
                size,
                lanes,
                reads,
                written,
                atomic,
                run.at,
                run.barriers,
                self.fences + len(self.log) if self.is_lds_in_order and space == LDS else self.fences,
                is_unknown,
            )
        )


def _side_by_side(columns: list[Array]) -> Array:
    return stacked(columns)[:, :, 0].T.astype(np.uint32)


def _unstacked(words: Bits, address: Bits) -> list[Bits]:
    value, undefined = words
    if address.undefined is not None:
        undefined = all_ones(address.is_undefined)[None] | words.undefined_bits
    if undefined is None:
        return [Bits(each) for each in value]
    return [Bits(each, undefined[index % len(undefined)]) for index, each in enumerate(value)]
