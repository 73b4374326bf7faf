"""`lds-race`, `lds-out-of-bounds` and `divergent-barrier`: chooses the runs, and reports."""

import re
from collections.abc import Iterator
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
from amdgpu_ls.rules.repeats import once_per_pattern
from amdgpu_ls.rules.workgroup_run import GIVE_SIZE
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.inputs.hints import hints_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.workgroup.bounds import Overrun
from amdgpu_ls.simulator.workgroup.evidence import Evidence, Sighting
from amdgpu_ls.simulator.workgroup.races import Race
from amdgpu_ls.simulator.workgroup.scenarios import Data, Scenario
from amdgpu_ls.simulator.workgroup.trace import Trace
from amdgpu_ls.simulator.workgroup.wording import meeting_finding, overrun_finding, race_finding
from amdgpu_ls.text.wording import counted

_RACE, _OVERRUN, _BARRIER = (each.RULE.code for each in (lds_race, lds_out_of_bounds, divergent_barrier))
_ALL = (_RACE, _OVERRUN, _BARRIER)

# Multiples of 16, as Triton assumes, that fill no whole number of waves. They make from one trip of a loop
# over small tiles to three of a loop over large ones.
_USUAL = (Scenario((48,)), Scenario((208,)), Scenario((9008,), workgroup=1))
_UNUSUAL = (
    *(Scenario(each) for each in ((0,), (1,), (16,), (208, 0), (0, 208), (208, 48), (48, 208))),
    Scenario((208,), data=Data.SMALL),
)
_MOST_CONSTANTS = 6
_OTHER_AXES = re.compile(r"workitem\.id\.[yz]")


def check(program: Program) -> Iterator[tuple[str, Finding | Diagnostic]]:
    stated = launch_size(program.context)
    assert stated
    evidence = Evidence(program, stated.size)
    scenarios = [*_USUAL] if evidence.has_numbers else [_USUAL[0], _USUAL[0]._replace(workgroup=1)]
    if probes := not stated.has_shape and _may_read_other_axes(program):
        scenarios.append(scenarios[1]._replace(is_off_axis=True))
    trace = evidence.gather(scenarios).trace
    if probes and not _are_alike(trace, 1, len(scenarios) - 1):
        raise UnsupportedError(
            f"the kernel reads y or z, and its workgroup's shape is not stated; {GIVE_SIZE}"
        )
    if evidence.has_time and evidence.unreached():
        constants = [each for each in hints_of(program).constants.integers if 1 < each < 1 << 16]
        more = [*_UNUSUAL, *(Scenario((each,)) for each in constants[:_MOST_CONSTANTS])]
        evidence.gather(more if evidence.has_numbers else _UNUSUAL[-1:])
    found = [_finding(evidence, each) for each in evidence.sightings()]
    yield from (each for each in found if each[0] != _RACE)
    yield from ((_RACE, each) for each in once_per_pattern(each for code, each in found if code == _RACE))
    yield from ((_RACE, gap) for gap in _gaps(evidence))


def _finding(evidence: Evidence, sighting: Sighting) -> tuple[str, Finding | Diagnostic]:
    fault, survey, needs_data = sighting
    setting = _setting(evidence, survey.scenarios[fault.trial])
    if isinstance(fault, Race):
        if call := _call_between(survey.trace, fault):
            message = (
                "some LDS accesses are not checked: only a callee that is not in the file can order them"
            )
            return _RACE, not_checked(call, message, [_RACE])
        code, finding = _RACE, race_finding(survey.trace, survey.bounds, fault, setting)
    elif isinstance(fault, Overrun):
        code, finding = _OVERRUN, overrun_finding(survey.trace, fault, setting)
    else:
        code, finding = _BARRIER, meeting_finding(fault, setting)
    if not needs_data:
        return code, finding
    message = (
        f"`{code}` is not checked here: it depends on what memory holds\nWith some data, {finding.message}"
    )
    return code, not_checked(finding, message)


def _call_between(trace: Trace, race: Race) -> Instruction | None:
    calls = (each for each in trace.outside_calls if race.first.number < each.events <= race.second.number)
    return next((trace.site(each.step) for each in calls), None)


def _setting(evidence: Evidence, scenario: Scenario) -> str:
    size = evidence.size
    shape = (
        f"{' x '.join(map(str, size))} work-items" if prod(size[1:]) > 1 else counted(size[0], "work-item")
    )
    numbers = " and ".join(map(str, scenario.numbers)) + " in turn" * (len(scenario.numbers) > 1)
    arguments = f", with {numbers} for its integer arguments" * evidence.has_numbers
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


def _gaps(evidence: Evidence) -> Iterator[Diagnostic]:
    function = evidence.program.context.function
    if at := evidence.unreached():
        message = "some LDS accesses or barriers are not checked: no generated input reaches them"
        yield not_checked(at if at.block in function.blocks else function, message, _ALL)
    surveys = dict.fromkeys(survey for survey, _ in evidence.trials)
    if beyond := next(filter(None, (each.bounds.taken_for_dynamic for each in surveys)), None):
        message = "accesses beyond the kernel's static LDS are not checked: they may be to dynamic LDS"
        remedy = "give its size, or 0, with --dynamic-lds or the setting `dynamicLds`"
        yield not_checked(beyond, f"{message}; {remedy}", [_OVERRUN])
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
