"""Compares what two runs of one launch leave in memory.

All trials are compared at once. The search for conflicts is slower, and is made only in a trial that differs.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, of_lanes, unlike_bits
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES
from amdgpu_ls.simulator.memory.conflicts import conflicts_in
from amdgpu_ls.simulator.memory.log import Access
from amdgpu_ls.simulator.run import Discard, Run


class StoreDifference(NamedTuple):
    store: Access
    """It has the address space, the size and the instruction."""
    is_from_source: bool
    """False where only the compiled code stores to the address."""
    wave: int
    lane: int
    address: int
    expected: int
    undefined: int
    """The bits of `expected` that may be anything."""
    got: int
    poison: int
    """The bits of `got` that are undefined, where those count."""


class _Outcome(NamedTuple):
    """What both memories hold in the end, where one of the runs stored."""

    store: Access
    is_from_source: bool
    expected: Bits
    got: Bits
    differs: Flags


class StoreComparison:
    def __init__(self, source: Run, compiled: Run, *, counts_poison: bool = False) -> None:
        self._source, self._compiled, self._counts_poison = source, compiled, counts_poison
        self._conflicts = cache(lambda trial: conflicts_in(source.memory.log, source.launch, trial))
        self._outcomes: list[_Outcome] = []
        self.suspects: Flags = np.zeros(source.launch.lanes.shape, bool)
        """The lanes that stored where the memories differ. `difference` says whether that is certain."""
        self.is_defined: Flags = np.zeros(len(source.launch.trial), bool)
        """The waves that stored a defined bit that is compared."""
        seen: set[int] = set()
        for run in (source, compiled):
            for store in run.memory.log:
                if store.written and (lanes := self._seen_outside(store)).any():
                    key = hash((store.space, store.size, np.where(lanes, store.address, 1).tobytes()))
                    if run is source or key not in seen:
                        seen.add(key)
                        self._compare(store, lanes, run is source)

    def doubt(self, trial: int) -> Discard | None:
        """Why no difference in this trial is evidence, whether in a store or in anything else."""
        if read := self._conflicts(trial).read:
            return Discard("a load races with a store", read.at)
        in_trial = (self._source.launch.trial == trial)[:, None]
        for access in self._source.memory.log:
            if access.space in (LDS, PRIVATE):
                ours, theirs = (self._is_own(run, access) for run in (self._source, self._compiled))
                if (access.lanes & in_trial & theirs & ~ours).any():
                    return Discard("a pointer from outside reaches the function's own memory", access.at)
        return None

    def difference(self, trial: int) -> StoreDifference | None:
        """The source's first store that ends otherwise, or else one that only the compiled code makes."""
        in_trial = (self._source.launch.trial == trial)[:, None]
        for store, is_from_source, expected, got, differs in self._outcomes:
            waves, lanes = np.nonzero(differs & in_trial)
            if not len(waves):
                continue
            address = of_lanes(store.address, waves, lanes)
            wanted, open_bits, found, poison = (
                _bytes(each, len(got.value), waves, lanes)[:, : store.size]
                for each in (expected.value, expected.undefined_bits, got.value, got.undefined_bits)
            )
            contested = self._conflicts(trial).contested.get(store.space, np.zeros(0, np.uint64))
            open_bits[np.isin(address[:, None] + np.arange(store.size, dtype=np.uint64), contested)] = 0xFF
            for row in np.flatnonzero(((wanted ^ found | poison) & ~open_bits).any(axis=1))[:1]:
                place = int(waves[row]), int(lanes[row]), int(address[row])
                values = (
                    int.from_bytes(each[row].tobytes(), "little")
                    for each in (wanted, open_bits, found, poison)
                )
                return StoreDifference(store, is_from_source, *place, *values)
        return None

    def overwritten(self, at: Instruction | None) -> Flags:
        """The lanes whose store by this instruction of the source does not last."""
        lanes = np.zeros(self.suspects.shape, bool)
        for store in self._source.memory.log:
            if store.written and store.at is at:
                left = self._source.memory.space(store.space).read(store.address, store.size, store.lanes)
                lanes |= store.lanes & (
                    (left.value[0] ^ store.written[0].value) << 32 - 8 * min(store.size, 4) != 0
                )
        return lanes

    def _seen_outside(self, store: Access) -> Flags:
        if store.space not in (LDS, PRIVATE):
            return store.lanes
        return store.lanes & ~(self._is_own(self._source, store) | self._is_own(self._compiled, store))

    def _is_own(self, run: Run, access: Access) -> Flags:
        """Compiled code does not say where it has a callee's LDS variables, or dynamic ones."""
        if run is self._compiled and access.space == LDS and self._source.memory.space(LDS).own:
            return access.address < OWN_BYTES
        return run.memory.space(access.space).is_own(access.address)

    def _compare(self, store: Access, lanes: Flags, is_from_source: bool) -> None:
        expected, got = (
            run.memory.space(store.space).read(store.address, store.size, lanes)
            for run in (self._source, self._compiled)
        )
        got = got if self._counts_poison else Bits(got.value)
        wrong, defined = unlike_bits(expected, got), lanes
        if expected.undefined is not None:
            whole = (1 << 8 * min(store.size, 4)) - 1
            defined = lanes & (expected.undefined & whole != whole).any(axis=0)
        if is_from_source:
            self.is_defined |= defined.any(axis=1)
        if (differs := lanes & wrong.any(axis=0)).any():
            self.suspects |= differs
            self._outcomes.append(_Outcome(store, is_from_source, expected, got, differs))


def _bytes(words: Array, count: int, waves: Array, lanes: Array) -> Array:
    """Of stacked words: a row for each of the lanes."""
    planes = np.broadcast_to(words, (count, *words.shape[-2:]))
    return np.stack([of_lanes(each, waves, lanes) for each in planes], axis=1).astype("<u4").view(np.uint8)
