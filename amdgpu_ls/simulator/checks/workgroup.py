"""`lds-race`, `lds-out-of-bounds` and `divergent-barrier`: chooses the runs, and weighs them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from math import prod

import numpy as np

from amdgpu_ls.analysis.uniformity.workgroup import launch_size
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import LDS
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.rules import divergent_barrier, lds_out_of_bounds, lds_race
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Finding
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.rules.workgroup_run import GIVE_SIZE
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.inputs.hints import hints_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind
from amdgpu_ls.simulator.workgroup.barriers import Meeting, meetings_in
from amdgpu_ls.simulator.workgroup.bounds import Bounds, Overrun
from amdgpu_ls.simulator.workgroup.races import Race, Races
from amdgpu_ls.simulator.workgroup.roles import is_checked
from amdgpu_ls.simulator.workgroup.scenarios import Data, Scenario, launch_for
from amdgpu_ls.simulator.workgroup.trace import Trace
from amdgpu_ls.simulator.workgroup.wording import meeting_finding, overrun_finding, race_finding
from amdgpu_ls.text.wording import counted

_RACE, _OVERRUN, _BARRIER = (each.RULE.code for each in (lds_race, lds_out_of_bounds, divergent_barrier))
_ALL = (_RACE, _OVERRUN, _BARRIER)
_Fault = Race | Overrun | Meeting

# Multiples of 16, as Triton assumes, that fill no whole number of waves. They make from one trip of a loop
# over small tiles to three of a loop over large ones.
_USUAL = (Scenario((48,)), Scenario((208,)), Scenario((9008,), workgroup=1))
_UNUSUAL = (
    *(Scenario(each) for each in ((0,), (1,), (208, 0), (0, 208), (208, 48), (48, 208))),
    Scenario((208,), data=Data.SMALL),
)
_MOST_CONSTANTS = 6
_OTHER_AXES = re.compile(r"workitem\.id\.[yz]")


class _Survey:
    """One run of some scenarios, and the faults that it seems to show."""

    def __init__(self, program: Program, size: Sequence[int], scenarios: Sequence[Scenario]) -> None:
        self.scenarios = scenarios
        self.trace = Trace(program, launch_for(Sides(program, program), size, scenarios))
        self.bounds = Bounds(self.trace)
        self.races = cache(lambda trial: Races(self.trace, self.bounds, trial))
        self.others: list[Meeting | Overrun] = [*meetings_in(self.trace), *self.bounds.overruns()]

    def faults(self, trial: int) -> Iterator[_Fault]:
        yield from (each for each in self.others if each.trial == trial)
        yield from self.races(trial).found()

    def shows(self, fault: _Fault, trial: int) -> bool:
        if isinstance(fault, Race):
            return self.races(trial).clash(fault.instructions)
        twin = self.twin(fault, trial)
        return (
            twin.offset == fault.offset
            if isinstance(twin, Overrun) and isinstance(fault, Overrun)
            else bool(twin)
        )

    def twin(self, fault: Meeting | Overrun, trial: int) -> Meeting | Overrun | None:
        same = (each for each in self.others if type(each) is type(fault) and each.key == fault.key)
        return next((each for each in same if each.trial == trial), None)


def check(program: Program) -> Iterator[tuple[str, Finding | Diagnostic]]:
    stated = launch_size(program.context)
    assert stated
    size, sides = stated.size, Sides(program, program)
    numbers = sides.signature and any(
        scalar.kind is Kind.INTEGER or "byref" in each.attributes
        for each in sides.signature.parameters
        for scalar in each.type.scalars
    )
    scenarios = [*_USUAL] if numbers else [_USUAL[0], _USUAL[0]._replace(workgroup=1)]
    if probes := not stated.has_shape and _may_read_other_axes(program):
        scenarios.append(scenarios[1]._replace(is_off_axis=True))
    surveys = [_Survey(program, size, scenarios)]
    if probes and not _are_alike(surveys[0].trace, 1, len(scenarios) - 1):
        raise UnsupportedError(
            f"the kernel reads y or z, and its workgroup's shape is not stated; {GIVE_SIZE}"
        )
    if _unreached(program, surveys):
        constants = [each for each in hints_of(program).constants.integers if 1 < each < 1 << 16]
        more = [*_UNUSUAL, *(Scenario((each,)) for each in constants[:_MOST_CONSTANTS])]
        surveys.append(_Survey(program, size, more if numbers else _UNUSUAL[-1:]))
    yield from _confirmed(program, size, surveys, bool(numbers))
    yield from ((_RACE, gap) for gap in _gaps(program, surveys))


def _confirmed(
    program: Program, size: Sequence[int], surveys: list[_Survey], has_numbers: bool
) -> Iterator[tuple[str, Finding]]:
    rerun = cache(lambda *scenarios: _Survey(program, size, scenarios))

    def needs_no_data(fault: _Fault, scenario: Scenario) -> bool:
        """A run that does not end has no vote against it."""
        again = rerun(*(scenario._replace(data=each) for each in Data if each is not scenario.data))
        shown = {trial: again.shows(fault, trial) for trial in range(len(again.scenarios))}
        return any(shown.values()) and all(shown[each] or not again.trace.is_finished(each) for each in shown)

    def is_fixed(overrun: Overrun, scenario: Scenario, survey: _Survey) -> bool:
        """One whose length follows an argument shows only that the argument is past the kernel's limit."""
        if overrun.has_grown and not survey.trace.is_finished(overrun.trial):
            return False
        numbers = dict.fromkeys([2 * max(scenario.numbers) + 16, prod(size) - 1, prod(size) // 2 + 1, 17])
        again = rerun(*(scenario._replace(numbers=(each,)) for each in numbers))
        return all(again.shows(overrun, n) or (n and not again.twin(overrun, n)) for n in range(len(numbers)))

    told: set[object] = set()
    for survey in surveys:
        for trial, scenario in enumerate(survey.scenarios):
            if scenario.is_off_axis or not survey.trace.counts(trial):
                continue
            overruns = (each for each in survey.others if isinstance(each, Overrun) and each.trial == trial)
            if has_numbers and not all(is_fixed(each, scenario, survey) for each in overruns):
                continue
            for fault in survey.faults(trial):
                if (key := _key_of(fault)) not in told and needs_no_data(fault, scenario):
                    told.add(key)
                    yield _finding(survey, fault, _setting(size, scenario, has_numbers))


def _key_of(fault: _Fault) -> object:
    """An unrolled loop repeats an overrun on many lines."""
    if isinstance(fault, Overrun) and (at := fault.event.access.at):
        return at.block, fault.variable.name, fault.event.access.reads, fault.offset < 0
    return type(fault), fault.key


def _finding(survey: _Survey, fault: _Fault, setting: str) -> tuple[str, Finding]:
    if isinstance(fault, Race):
        return _RACE, race_finding(survey.trace, survey.bounds, fault, setting)
    if isinstance(fault, Overrun):
        return _OVERRUN, overrun_finding(survey.trace, fault, setting)
    return _BARRIER, meeting_finding(fault, setting)


def _setting(size: Sequence[int], scenario: Scenario, has_numbers: bool) -> str:
    shape = (
        " x ".join(map(str, size)) + " work-items"
        if max(size[1:], default=1) > 1
        else counted(size[0], "work-item")
    )
    numbers = " and ".join(map(str, scenario.numbers)) + " in turn" * (len(scenario.numbers) > 1)
    arguments = f", with {numbers} for its integer arguments" * has_numbers
    return f"The kernel ran as workgroup {scenario.workgroup} of {shape}{arguments}."


def _may_read_other_axes(program: Program) -> bool:
    function = program.context.function
    if not program.is_ir:
        return True
    calls = (
        each.callee_name for each in function.instructions if isinstance(each, IrInstruction) and each.callee
    )
    return any(_OTHER_AXES.search(name) or not name.startswith("llvm.") for name in calls)


def _are_alike(trace: Trace, one: int, other: int) -> bool:
    """Whether two trials touch LDS and pass barriers in the same way."""
    launch = trace.run.launch
    ours, theirs = launch.trial == one, launch.trial == other
    for access in (each.access for each in trace.events if each.access.space == LDS):
        known = access.lanes if access.is_unknown is None else access.lanes & ~access.is_unknown
        touched = np.where(known, access.address + np.uint64(1), 0)
        if not np.array_equal(touched[ours], touched[theirs]):
            return False
    return all(np.array_equal(each.waves[ours], each.waves[theirs]) for each in trace.waits)


def _unreached(program: Program, surveys: Sequence[_Survey]) -> Instruction | None:
    traces = [each.trace for each in surveys]
    reached = {(holder, at.line) for trace in traces for holder, at in trace.reached()}
    functions = dict.fromkeys(holder for trace in traces for holder in (program, *trace.holders.values()))
    code = ((holder, each) for holder in functions for each in holder.context.function.instructions)
    return next((at for holder, at in code if (holder, at.line) not in reached and is_checked(at)), None)


def _gaps(program: Program, surveys: Sequence[_Survey]) -> Iterator[Diagnostic]:
    function = program.context.function
    if at := _unreached(program, surveys):
        message = "some LDS accesses or barriers are not checked: no generated input reaches them"
        yield not_checked(at if at.block in function.blocks else function, message, _ALL)
    for trace in (each.trace for each in surveys):
        for access, step, *_ in trace.events:
            if (
                access.space == LDS
                and access.is_unknown is not None
                and (access.is_unknown & access.lanes).any()
            ):
                message = "some LDS accesses are not checked: their addresses come from memory or arguments"
                yield not_checked(trace.site(step), message, (_RACE, _OVERRUN))
                return
