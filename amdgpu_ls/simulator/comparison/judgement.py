"""Runs both sides on the same trials, and says in which of them they certainly differ."""

from dataclasses import replace
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, of_lanes
from amdgpu_ls.simulator.comparison.events import EventComparison, Mismatch
from amdgpu_ls.simulator.inputs.trials import Trials
from amdgpu_ls.simulator.machine.endless import ENDLESS_LOOP
from amdgpu_ls.simulator.memory.differences import StoreComparison
from amdgpu_ls.simulator.run import CLOBBER, WRONG_RETURN, Discard, Event, Run
from amdgpu_ls.simulator.sides import Sides

STORE = "store"
# One instruction of a source may become a loop over the lanes, or over the bits of a wide integer.
_STEPS_TO_ONE, _SPARE_STEPS = 40, 20_000
_FEW_CHOICES, _MOST_GROUPS = 4, 12


class Scalar(NamedTuple):
    value: int
    undefined: int
    bits: int


class Difference(NamedTuple):
    kind: str
    """An event's, or `STORE`."""
    wave: int
    """Within its trial."""
    lane: int
    expected: list[Scalar] | None
    got: list[Scalar] | None
    """One is None if the lane has no such event on that side."""
    before: Instruction | None
    after: Instruction | None
    place: tuple[int, int] | None = None
    """A store's address space and address."""


class Judgement:
    def __init__(
        self, sides: Sides, trials: Trials, source: Run | None = None, compiled: Run | None = None
    ) -> None:
        """Raises `UnsupportedError`."""
        self._sides, self.trials, launch = sides, trials, trials.launch
        self.source = source = source or sides.run_before(launch)
        steps = _STEPS_TO_ONE * int(source.wave_steps.max(initial=0)) + _SPARE_STEPS
        self.compiled = compiled or sides.run_after(
            replace(launch, skipped=tuple(source.discards), most_steps=steps)
        )
        self.doubts: dict[int, Discard] = {**self.compiled.discards, **source.discards}
        """The trials that are no evidence. Most that are not compared further stay out of it."""
        self._cleared: set[int] = set()
        """Suspects that differ only in bytes that lanes contend for."""
        self._counts: Flags = ~np.isin(launch.trial, list(self.doubts))
        self._events = EventComparison(
            source,
            self.compiled,
            self._counts[:, None],
            sides.hidden_events + _breaches_to_overlook(source, self.compiled),
            counts_poison=sides.counts_poison,
        )
        self._stores = StoreComparison(source, self.compiled, counts_poison=sides.counts_poison)
        self._differing: Flags = reduce(
            np.logical_or, (each.lanes for each in self._events.mismatches), self._stores.suspects
        )

    @cached_property
    def suspects(self) -> list[int]:
        """The trials that may differ. Those with few lanes come first, as they have few races."""
        launch, waves = self.trials.launch, self._differing.any(axis=1)
        lanes = np.bincount(launch.trial, launch.lanes.sum(axis=1)).tolist()
        return sorted(set(launch.trial[waves & self._counts].tolist()), key=lambda each: (lanes[each], each))

    def difference(self, trial: int) -> Difference | None:
        if trial not in self.suspects:
            return None
        if doubt := self._stores.doubt(trial):
            self.doubts[trial] = doubt
            return None
        in_trial = self.trials.launch.trial == trial
        found = self._first_difference(trial, in_trial)
        choice = next((at for at, waves in self.source.choices.items() if waves[in_trial].any()), None)
        if found and choice and not self.trials.launch.other_choices and not self._persists(trial, found):
            self.doubts[trial] = Discard("it may run with other lanes, or with them in another order", choice)
            return None
        self._cleared |= set() if found else {trial}
        return found

    def _persists(self, trial: int, found: Difference) -> bool:
        """Whichever lanes run the choices. If not all ways are tried, it must not even change."""
        others = (each.difference(trial) for each in self._other_choices)
        return (
            all(others) if len(self.source.choices) <= _FEW_CHOICES else all(each == found for each in others)
        )

    @cached_property
    def _other_choices(self) -> list["Judgement"]:
        choices = list(self.source.choices)
        if len(choices) <= _FEW_CHOICES:
            ways = [each for count in range(len(choices)) for each in combinations(choices, count + 1)]
        else:
            step = -(-len(choices) // _MOST_GROUPS)
            ways = [tuple(choices[start : start + step]) for start in range(0, len(choices), step)]
            ways.append(tuple(choices))
        frames = (replace(self.trials.frame, other_choices=frozenset(each)) for each in ways)
        return [
            Judgement(self._sides, replace(self.trials, frame=each), compiled=self.compiled)
            for each in frames
        ]

    def _first_difference(self, trial: int, in_trial: Flags) -> Difference | None:
        mismatches = [each for each in self._events.mismatches if each.lanes[in_trial].any()]
        # A wrong value says more than a lane that is missing, and a hang more than both.
        mismatches.sort(
            key=lambda each: (
                not (each.got and each.got.kind == ENDLESS_LOOP),
                not (each.expected and each.got),
            )
        )
        if mismatches:
            return self._of_event(mismatches[0], in_trial)
        if (found := self._stores.difference(trial)) is None:
            return None
        bits, at = 8 * found.store.size, found.store.at
        before, after = (at, None) if found.is_from_source else (None, at)
        return Difference(
            STORE,
            found.wave - int(in_trial.argmax()),
            found.lane,
            [Scalar(found.expected, found.undefined, bits)],
            [Scalar(found.got, found.poison, bits)],
            before,
            after,
            (found.store.space, found.address),
        )

    def lanes_without(self, difference: Difference) -> Flags:
        """Those that would have shown such a difference, and do not."""
        hidden = self._stores.overwritten(difference.before)
        return self.trials.launch.lanes & self._counts[:, None] & ~self._differing & ~hidden

    def agreeing(self) -> tuple[int, int]:
        """How many trials end alike, and how many of those show a defined bit."""
        trial = self.trials.launch.trial
        counts = self._counts & ~np.isin(trial, [each for each in self.suspects if each not in self._cleared])
        is_defined = self._events.is_defined | self._stores.is_defined
        return len(np.unique(trial[counts])), len(np.unique(trial[counts & is_defined]))

    def _of_event(self, mismatch: Mismatch, in_trial: Flags) -> Difference:
        expected, got, lanes = mismatch
        wave, lane = np.argwhere(lanes & in_trial[:, None])[0].tolist()

        def scalars(event: Event | None) -> list[Scalar] | None:
            return event and [scalar_at(each, wave, lane) for each in event.values]

        if got and not self._sides.counts_poison:
            got = got._replace(values=[Bits(each.value) for each in got.values])
        event = expected or got
        assert event
        sides = scalars(expected), scalars(got), expected and expected.at, got and got.at
        return Difference(event.kind, wave - int(in_trial.argmax()), lane, *sides)


def _breaches_to_overlook(source: Run, compiled: Run) -> tuple[str, ...]:
    """A source that does not keep to the usual calling convention has one of its own."""
    ours, theirs = (
        {each.kind for each in run.events if each.kind.startswith((CLOBBER, WRONG_RETURN))}
        for run in (source, compiled)
    )
    return (*ours, *theirs) if ours else ()


def number_at(array: Array, wave: int, lane: int) -> int:
    return int(of_lanes(array, wave, lane))


def scalar_at(bits: Bits, wave: int, lane: int) -> Scalar:
    value, undefined = (number_at(each, wave, lane) for each in (bits.value, bits.undefined_bits))
    return Scalar(value, undefined, max(8 * bits.value.dtype.itemsize, value.bit_length()))
