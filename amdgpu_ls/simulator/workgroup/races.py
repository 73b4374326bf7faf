"""Finds pairs of LDS accesses that nothing orders.

An access is open from the number of barriers that its wave has passed, up to the first at which it is known
to be complete. Two that are open in the same epoch are unordered, in whichever order the simulator ran them.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import LDS
from amdgpu_ls.isa.semantics.bits import Array, Flags
from amdgpu_ls.simulator.memory.log import Access
from amdgpu_ls.simulator.memory.touches import Touches, any_in_group, group_starts, touches_of, varies
from amdgpu_ls.simulator.workgroup.bounds import Bounds
from amdgpu_ls.simulator.workgroup.handovers import Handovers
from amdgpu_ls.simulator.workgroup.roles import COUNTERS
from amdgpu_ls.simulator.workgroup.trace import Event, Trace

_SAMPLES = 3
"""Of the addresses that the same instructions and waves touch."""
_MOST_PLACES, _MOST_TOUCHES = 96, 48
_MOST_RACES, _MOST_TRIPS = 16, 48


class Touch(NamedTuple):
    number: int
    """Of its event."""
    event: Event
    wave: int
    lane: int
    value: int

    @property
    def writes(self) -> bool:
        return bool(self.event.access.written)


class Race(NamedTuple):
    trial: int
    first: Touch
    second: Touch
    address: int

    @property
    def key(self) -> object:
        return self.second.event.access.at

    @property
    def instructions(self) -> set[Instruction | None]:
        return {self.first.event.access.at, self.second.event.access.at}


class Races:
    """In one trial."""

    def __init__(self, trace: Trace, bounds: Bounds, trial: int) -> None:
        self._trace, self._bounds, self._trial = trace, bounds, trial
        self._launch, events = trace.run.launch, trace.events
        self._waves = waves = np.flatnonzero(self._launch.trial == trial)
        self._opens = np.array([each.access.barriers[waves] for each in events], np.int64).reshape(
            -1, len(waves)
        )
        self._closes = self._opens + 1
        counters = np.array([COUNTERS.index(each.counter) for each in events])
        tickets = np.array([waves * 0 if each.ticket is None else each.ticket[waves] for each in events])
        for column, wave in enumerate(waves.tolist() if events else ()):
            signals = [each for each in trace.signals if each.waves[wave]]
            steps = np.array([each.events for each in signals], np.int64)
            closes = np.searchsorted(steps, np.arange(len(events)), "right")
            for index, counter in enumerate(COUNTERS):
                done = np.array([each.done[counter][wave] for each in signals], np.int64)
                rows = counters == index
                closes[rows] = np.maximum(closes[rows], np.searchsorted(done, tickets[rows, column]))
            self._closes[:, column] = np.maximum(closes + 1, self._closes[:, column])
        is_lds = [each.access.space == LDS and each.access.lanes[waves].any(axis=1) for each in events]
        self._ran = np.array([each & (waves >= 0) for each in is_lds], bool).reshape(-1, len(waves))
        self._writes = np.array([bool(each.access.written) for each in events], bool)
        self._found_by: dict[tuple[int, int, int, int], set[int]] = {}
        self._is_atomic = np.array([each.is_atomic for each in events], bool)

    def found(self) -> Iterator[Race]:
        """One for each barrier that is missing: those after it are sought as if it were there."""
        cut, keys = 0, list[object]()
        for epoch in self._epochs(self._ran):
            while len(keys) < _MOST_RACES and (race := next(self._in(epoch, self._ran, cut, True), None)):
                yield race
                cut = max(race.second.number, race.first.number + 1)
                if race.key in keys:  # a loop has come round, so go on after its last trip
                    events = enumerate(self._trace.events)
                    cut = max(
                        cut, *(n for n, each in events if each.access.at is race.key and self._ran[n].any())
                    )
                keys.append(race.key)

    def clash(self, instructions: Collection[Instruction | None]) -> bool:
        """Whether these still touch the same bytes unordered, whatever they write."""
        chosen = np.array([each.access.at in instructions for each in self._trace.events], bool)
        ran = self._ran & chosen[:, None]
        races = (race for epoch in self._epochs(ran) for race in self._in(epoch, ran, 0, False))
        return any(race.instructions == instructions for race in races)

    def _epochs(self, ran: Flags) -> list[int]:
        """Of two accesses that are open together, one has just opened. A long loop soon repeats itself."""
        numbers, columns = np.nonzero(ran)
        epochs = self._opens[numbers, columns]
        seen: dict[Instruction | None, set[int]] = {}
        for number, epoch in dict.fromkeys(zip(numbers.tolist(), epochs.tolist(), strict=True)):
            if len(own := seen.setdefault(self._trace.events[number].access.at, set())) < _MOST_TRIPS:
                own.add(epoch)
        return sorted(set().union(*seen.values()))

    def _in(self, epoch: int, ran: Flags, cut: int, by_value: bool) -> Iterator[Race]:
        is_open = ran & (self._opens <= epoch) & (epoch < self._closes)
        is_open[:cut] = False
        numbers = self._fewer(np.flatnonzero(is_open.any(axis=1)))
        if not self._writes[numbers].any() or is_open.any(axis=0).sum() < 2:
            return
        accesses = [self._evidence(number, is_open[number]) for number in numbers.tolist()]
        touches = touches_of(accesses, self._launch, self._trial)
        touches = touches._replace(access=numbers[touches.access])
        pairs = [pair for rows in self._places(touches, by_value) for pair in self._pairs(touches, rows)]
        for race in sorted(pairs, key=lambda each: (each.second.number, -each.first.number, each.address)):
            if not self._is_handed_over(race) and (not by_value or self._matters(race, touches.piece)):
                yield race

    def _is_handed_over(self, race: Race) -> bool:
        """Where both waves go on alike after an atomic, either may have been the first at it."""
        _, first, second, address = race
        if address >> 2 in self._handovers.flags:
            return True
        pair = first.number, first.wave, second.number, second.wave
        go_on_alike = second.event.access.lanes[first.wave].any()
        return self._handovers.orders(*pair) and (not go_on_alike or self._handovers_backwards.orders(*pair))

    def _fewer(self, numbers: Array) -> Array:
        """Of a loop that has no barrier, the first and the last trips."""
        if len(numbers) <= _MOST_TRIPS:
            return numbers
        trips: dict[Instruction | None, list[int]] = {}
        for number in numbers.tolist():
            trips.setdefault(self._trace.events[number].access.at, []).append(number)
        half = _MOST_TRIPS // 2
        return np.unique([number for own in trips.values() for number in own[:half] + own[-half:]])

    def _evidence(self, number: int, waves: Flags) -> Access:
        access = self._trace.events[number].access
        chosen = np.zeros((len(self._launch.trial), 1), bool)
        chosen[self._waves, 0] = waves
        lanes = access.lanes & chosen
        for dropped in (access.is_unknown, self._bounds.outside.get(number)):
            lanes = lanes if dropped is None else lanes & ~dropped
        return access._replace(
            lanes=lanes, written=[each._replace(undefined=None) for each in access.written]
        )

    def _places(self, touches: Touches, by_value: bool) -> Iterator[Array]:
        """The rows for each of a few addresses that several waves touch, those that clash earliest first."""
        writes = self._writes[touches.access]
        rows = np.flatnonzero(np.isin(touches.address, touches.address[writes]))
        rows = rows[np.argsort(touches.address[rows], kind="stable")]
        if not len(rows):
            return
        address, numbers, waves, _, values, _ = touches.only(rows)
        starts = group_starts(address)
        is_suspect = varies(waves, starts) & any_in_group(~self._is_atomic[numbers], starts)
        if by_value:
            is_suspect &= varies(values, starts) | any_in_group(~writes[rows], starts)
        rows, numbers, waves = rows[is_suspect], numbers[is_suspect], waves[is_suspect]
        if not len(rows):
            return
        firsts = np.flatnonzero(starts[is_suspect])
        ends = np.append(firsts[1:], len(rows))
        is_foreign = waves != np.repeat(waves[firsts], ends - firsts)
        earliest = np.minimum.reduceat(np.where(is_foreign, numbers, len(self._writes)), firsts)
        kinds = np.add.reduceat((numbers * 64 + waves + 1) ** 3, firsts)
        order = np.argsort(kinds, kind="stable")
        order = order[np.arange(len(order)) - np.searchsorted(kinds[order], kinds[order]) < _SAMPLES]
        for group in order[np.argsort(earliest[order], kind="stable")][:_MOST_PLACES].tolist():
            yield rows[firsts[group] : ends[group]]

    def _pairs(self, touches: Touches, rows: Array) -> Iterator[Race]:
        address, numbers, waves, lanes, values, _ = touches.only(rows)
        kept = np.flatnonzero(group_starts(numbers, waves))
        kept = np.union1d(kept[: _MOST_TOUCHES // 2], kept[-_MOST_TOUCHES // 2 :])
        columns = (each[kept].tolist() for each in (numbers, waves, lanes, values))
        own = [
            Touch(number, self._trace.events[number], *rest) for number, *rest in zip(*columns, strict=True)
        ]
        for first, second in combinations(own, 2):
            is_atomic = self._may_meet_atomics(first.event) and self._may_meet_atomics(second.event)
            if first.wave != second.wave and (first.writes or second.writes) and not is_atomic:
                yield Race(self._trial, first, second, int(address[0]))

    def _may_meet_atomics(self, event: Event) -> bool:
        return event.is_atomic or event.access.at in self._trace.guesses

    @cached_property
    def _handovers(self) -> Handovers:
        return Handovers(self._trace, self._trial)

    @cached_property
    def _handovers_backwards(self) -> Handovers:
        return Handovers(self._trace, self._trial, backwards=True)

    def _matters(self, race: Race, piece: int) -> bool:
        """Not if the write is of what the other would leave or find there anyway."""
        _, first, second, address = race
        if first.writes and second.writes:
            return first.value != second.value or first.event.is_atomic or second.event.is_atomic
        write, read = (first, second) if first.writes else (second, first)
        if write.event.access.atomic not in ("", "store"):
            return True  # what an update leaves depends on the order
        if (key := (read.number, read.wave, address, piece)) not in self._found_by:
            self._found_by[key] = self._ordered_before(read, address, piece)
        return write.value not in self._found_by[key]

    def _ordered_before(self, read: Touch, address: int, piece: int) -> set[int]:
        """What the last write that is ordered before it has left there."""
        column = read.wave - int(self._waves[0])
        is_before = self._ran & (self._closes <= self._opens[read.number, column])
        is_before[: read.number, column] = self._ran[: read.number, column]
        for number in np.flatnonzero(is_before.any(axis=1) & self._writes)[::-1].tolist():
            access = self._trace.events[number].access
            covers = np.uint64(address) - access.address <= access.size - piece
            if access.size >= piece and (covers & access.lanes)[self._waves][is_before[number]].any():
                earlier = self._evidence(number, is_before[number])
                touches = touches_of(
                    [earlier._replace(lanes=earlier.lanes & covers)], self._launch, self._trial, piece
                )
                return set(touches.value[touches.address == address].tolist())
        return set()
