"""Audits on request, and names the pass behind each fault."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from amdgpu_ls.audit.auditor import Report, audit, batches, compilable
from amdgpu_ls.audit.faults import Fault
from amdgpu_ls.audit.find_pass import Trail
from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.reproducer import Reproducer, reproducer_for
from amdgpu_ls.audit.states import Input, State
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import is_gap


class Blame(NamedTuple):
    function: str
    diagnostic: Diagnostic
    """Its spans are in the file."""
    pass_name: str
    before: str
    after: str
    """The function around that pass. `after` is empty if the pass did not finish."""
    reproducer: Reproducer | None


class Blames(NamedTuple):
    found: list[Blame]
    compiled: int
    """How many functions went to LLVM."""
    gaps: list[Diagnostic]
    """What was not checked."""


def blame(snapshot: Snapshot, recipes: Sequence[Recipe], names: Sequence[str], reproduce: bool) -> Blames:
    """Raises `TroubleError`."""
    reports: dict[str, Report] = {}
    for batch in batches(snapshot, names):
        for recipe in recipes:
            chosen = compilable(snapshot, batch, recipe.configuration, needs_processor=False)
            audit(recipe, snapshot, chosen, reports)
    found = [each for report in reports.values() for each in _blames(report, reproduce)]
    found.sort(key=lambda each: (each.diagnostic.span, each.diagnostic.code))
    gaps = [each for report in reports.values() for each in report.diagnostics() if is_gap(each)]
    return Blames(found, len(reports), gaps)


def _blames(report: Report, reproduce: bool) -> Iterator[Blame]:
    """A fault that several configurations have is followed in the first."""
    trails: dict[Input, Trail] = {}
    faults = [fault for faults in report.faults.values() for fault in faults]
    for diagnostic in filterfalse(is_gap, report.diagnostics()):
        place = diagnostic.code, diagnostic.span
        fault = next(each for each in faults if (each.diagnostic.code, each.diagnostic.span) == place)
        name, before, after = trails.setdefault(fault.source, Trail(fault.source)).culprit(fault)
        sides = _text(fault, before), _text(fault, after) if after else ""
        yield Blame(
            fault.source.name, diagnostic, name, *sides, reproducer_for(fault, name) if reproduce else None
        )


def _text(fault: Fault, state: State | None) -> str:
    lines = state.listing.lines if state else fault.source.part.section.code.lines
    body = next((index for index, line in enumerate(lines) if line.startswith("body:")), 0)
    return "\n".join(lines[body:]).removesuffix("\n...") + "\n"
