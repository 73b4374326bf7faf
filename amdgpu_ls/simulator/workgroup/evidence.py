"""Tells the faults of a kernel from those that only its generated inputs have."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind
from amdgpu_ls.simulator.workgroup.barriers import Meeting, meetings_in
from amdgpu_ls.simulator.workgroup.bounds import Bounds, Overrun
from amdgpu_ls.simulator.workgroup.races import Race, Races
from amdgpu_ls.simulator.workgroup.roles import is_checked
from amdgpu_ls.simulator.workgroup.scenarios import Data, Scenario, launch_for
from amdgpu_ls.simulator.workgroup.trace import Trace

Fault = Race | Overrun | Meeting
_SMALL = 17
_MOST_STEPS = 60_000


class Survey:
    """One run of some scenarios, and the faults that it seems to show."""

    def __init__(self, program: Program, size: Sequence[int], scenarios: Sequence[Scenario]) -> None:
        self.scenarios = scenarios
        self.trace = Trace(program, launch_for(Sides(program, program), size, scenarios))
        self.bounds = Bounds(self.trace)
        self.races = cache(lambda trial: Races(self.trace, self.bounds, trial))
        self.overruns = list(self.bounds.overruns())
        self.meetings = list(meetings_in(self.trace))

    def faults(self, trial: int) -> Iterator[Fault]:
        yield from (each for each in self.meetings if each.trial == trial)
        yield from (each for each in self.overruns if each.trial == trial)
        yield from self.races(trial).found()

    def shows(self, fault: Fault, trial: int) -> bool:
        if isinstance(fault, Race):
            return self.races(trial).clash(fault.instructions)
        if isinstance(fault, Overrun):
            return self.offset_of(fault, trial) == fault.offset
        return any((each.trial, each.key) == (trial, fault.key) for each in self.meetings)

    def offset_of(self, overrun: Overrun, trial: int) -> int | None:
        return next(
            (each.offset for each in self.overruns if (each.trial, each.key) == (trial, overrun.key)), None
        )


class Sighting(NamedTuple):
    fault: Fault
    survey: Survey
    needs_data: bool


class Evidence:
    def __init__(self, program: Program, size: Sequence[int]) -> None:
        self.program, self.size = program, size
        signature = Sides(program, program).signature
        self.has_numbers = any(
            scalar.kind is Kind.INTEGER or "byref" in each.attributes
            for each in (signature.parameters if signature else ())
            for scalar in each.type.scalars
        )
        self.trials: list[tuple[Survey, int]] = []
        """Those whose arguments the kernel may really be given."""
        self._survey = cache(self._run)
        self._steps = 0

    @property
    def has_time(self) -> bool:
        """For more scenarios, beside the runs that confirm a fault."""
        return self._steps < _MOST_STEPS // 4

    def _run(self, *scenarios: Scenario) -> Survey:
        if self._steps > _MOST_STEPS:
            raise UnsupportedError(f"it takes more than {_MOST_STEPS:,} steps")
        survey = Survey(self.program, self.size, scenarios)
        self._steps += survey.trace.run.steps
        return survey

    def gather(self, scenarios: Sequence[Scenario]) -> Survey:
        survey: Survey = self._survey(*scenarios)
        for trial, scenario in enumerate(scenarios):
            overruns = (each for each in survey.overruns if each.trial == trial and self.has_numbers)
            is_real = survey.trace.counts(trial) and not scenario.is_off_axis
            if is_real and all(self._is_fixed(each, survey) for each in overruns):
                self.trials.append((survey, trial))
        return survey

    def sightings(self) -> list[Sighting]:
        found: dict[object, Sighting] = {}
        for survey, trial in self.trials:
            for fault in survey.faults(trial):
                if (key := _key_of(fault)) not in found or found[key].needs_data:
                    found[key] = Sighting(fault, survey, self._needs_data(fault, survey.scenarios[trial]))
        return list(found.values())

    def unreached(self) -> Instruction | None:
        """An access or a barrier, in the kernel or in a function that it has called."""
        functions, reached = {self.program: None}, set()
        for survey, trial in self.trials:
            trace = survey.trace
            functions |= dict.fromkeys(trace.holders.values())
            waves = np.flatnonzero(trace.run.launch.trial == trial)
            code = [each.access.at for each in trace.events if each.access.lanes[waves].any()]
            code += [each.at for each in trace.signals if each.waves[waves].any()]
            reached |= {(trace.holders[at], at.line) for at in code if at and at in trace.holders}
        listed = ((holder, each) for holder in functions for each in holder.context.function.instructions)
        return next(
            (at for holder, at in listed if (holder, at.line) not in reached and is_checked(at)), None
        )

    def _needs_data(self, fault: Fault, scenario: Scenario) -> bool:
        """A run that does not end has no vote against the fault."""
        again = self._survey(*(scenario._replace(data=each) for each in Data if each is not scenario.data))
        shown = {trial: again.shows(fault, trial) for trial in range(len(again.scenarios))}
        return not any(shown.values()) or any(again.trace.is_finished(n) and not shown[n] for n in shown)

    def _is_fixed(self, overrun: Overrun, survey: Survey) -> bool:
        """One whose length follows an argument shows only that the argument is past the kernel's limit."""
        if overrun.has_grown and not survey.trace.is_finished(overrun.trial):
            return False
        scenario, work_items = survey.scenarios[overrun.trial], prod(self.size)
        numbers = 2 * max(scenario.numbers) + 16, work_items - 1, work_items // 2 + 1, _SMALL
        again = self._survey(*(scenario._replace(numbers=(each,)) for each in numbers))
        larger, *smaller = (again.offset_of(overrun, trial) for trial in range(len(numbers)))
        return larger == overrun.offset and all(each in (None, overrun.offset) for each in smaller)


def _key_of(fault: Fault) -> object:
    """An unrolled loop repeats an overrun on many lines."""
    if isinstance(fault, Overrun) and (at := fault.event.access.at):
        return at.block, fault.variable.name, fault.event.access.reads, fault.offset < 0
    return type(fault), fault.key
