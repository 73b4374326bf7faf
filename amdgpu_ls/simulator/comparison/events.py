"""Compares what two runs show the world apart from memory: each lane's returns, exports and calls."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import NO_LANES, Array, Bits, Flags, unlike_bits
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.run import Event, Run


class Mismatch(NamedTuple):
    """One side's event is None where those lanes have no such event there."""

    expected: Event | None
    got: Event | None
    lanes: Flags


class EventComparison:
    def __init__(
        self, source: Run, compiled: Run, wanted: Flags, hidden: Sequence[str], *, counts_poison: bool = False
    ) -> None:
        """`wanted` has the waves that count, in one column. Events of the `hidden` kinds do not."""
        self.mismatches: list[Mismatch] = []
        self.is_defined: Flags = np.zeros(len(wanted), bool)
        """The waves that showed a defined bit."""
        self._counts_poison = counts_poison
        self._shape = source.launch.lanes.shape
        kinds: dict[str, tuple[list[Event], list[Event]]] = {}
        for side, run in enumerate((source, compiled)):
            for event in (each for each in run.events if each.kind not in hidden):
                if (lanes := np.broadcast_to(event.lanes & wanted, self._shape)).any():
                    kinds.setdefault(event.kind, ([], []))[side].append(event._replace(lanes=lanes))
        for both in kinds.values():
            # The export of a pixel that is killed later goes nowhere, so LLVM may move it below the kill.
            void = (
                reduce(np.logical_or, (each.lanes for each in both[0] if each.replaces), NO_LANES)
                & ~source.live
            )
            for expected, got, lanes in self._paired(*(_unreplaced(each, void) for each in both)):
                if (differs := self._differs(expected, got, lanes) if expected and got else lanes).any():
                    self.mismatches.append(Mismatch(expected, got, differs))

    def _paired(self, source: Sequence[Event], compiled: Sequence[Event]) -> Iterator[Mismatch]:
        """Each lane's nth event on one side with its nth on the other, however the lanes are grouped."""
        if len(source) == len(compiled) and all(
            np.array_equal(one.lanes, other.lanes) for one, other in zip(source, compiled, strict=True)
        ):
            yield from (Mismatch(one, other, one.lanes) for one, other in zip(source, compiled, strict=True))
            return
        (ours, our_events), (theirs, their_events) = self._turns(source), self._turns(compiled)
        turns = np.union1d(ours, theirs)
        pairs = np.zeros(len(turns), np.intp)
        pairs[np.searchsorted(turns, ours)] += (our_events + 1) * (len(compiled) + 1)
        pairs[np.searchsorted(turns, theirs)] += their_events + 1
        order = np.argsort(pairs, kind="stable")
        found, starts = np.unique(pairs[order], return_index=True)
        for pair, group in zip(found.tolist(), np.split(turns[order], starts[1:]), strict=True):
            lanes = np.zeros(self._shape, bool)
            lanes.flat[group % lanes.size] = True
            one, other = divmod(pair, len(compiled) + 1)
            yield Mismatch(source[one - 1] if one else None, compiled[other - 1] if other else None, lanes)

    def _turns(self, events: Sequence[Event]) -> tuple[Array, Array]:
        """For each lane of each event: a key of the lane and how many it has had, and the event's index."""
        counts = np.zeros(self._shape[0] * self._shape[1], np.intp)
        turns = [counts[:0]]
        for event in events:
            lanes = np.flatnonzero(event.lanes)
            turns.append(counts[lanes] * len(counts) + lanes)
            counts[lanes] += 1
        return np.concatenate(turns), np.repeat(np.arange(len(events)), [len(each) for each in turns[1:]])

    def _differs(self, expected: Event, got: Event, lanes: Flags) -> Flags:
        if [each.value.dtype for each in expected.values] != [each.value.dtype for each in got.values]:
            error = UnsupportedError(
                f"the two sides' values in the {expected.kind} are not of the same types"
            )
            error.at = expected.at
            raise error
        wrong, defined = NO_LANES, np.full((1, 1), not expected.values)
        for one, other in zip(expected.values, got.values, strict=True):
            wrong = wrong | (unlike_bits(one, other if self._counts_poison else Bits(other.value)) != 0)
            defined = defined | (True if one.undefined is None else ~one.undefined != 0)
        self.is_defined |= (defined & lanes).any(axis=1)
        return wrong & lanes


def _unreplaced(events: Sequence[Event], void: Flags) -> list[Event]:
    """Of one kind, and without the `void` lanes."""
    kept, later = [], void
    for event in reversed(events):
        if (lanes := event.lanes & ~later).any():
            kept.append(event._replace(lanes=lanes))
        if event.replaces:
            later = later | lanes
    return kept[::-1]
