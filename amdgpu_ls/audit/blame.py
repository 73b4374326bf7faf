"""Audits on request, and names the pass behind each fault."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from amdgpu_ls.audit.auditor import Report, audit, compilable
from amdgpu_ls.audit.batching import batches
from amdgpu_ls.audit.faults import Fault
from amdgpu_ls.audit.find_pass import Guilty, Trail, body_of
from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.reproducer import Reproducer, reproducer_for
from amdgpu_ls.audit.states import Input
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
    other_passes: tuple[str, ...] = ()
    """Those that may be at fault instead."""


class Blames(NamedTuple):
    found: list[Blame]
    compiled: int
    """How many functions went to LLVM."""
    gaps: list[Diagnostic]
    """What was not checked."""


def blame(snapshot: Snapshot, recipes: Sequence[Recipe], names: Sequence[str], reproduce: bool) -> Blames:
    """Raises `TroubleError`."""
    reports = _reports(snapshot, recipes, names)
    found = [each for report in reports for each in _blames(report, reproduce)]
    found.sort(key=lambda each: (each.diagnostic.span, each.diagnostic.code))
    gaps = [each for report in reports for each in report.diagnostics() if is_gap(each)]
    return Blames(found, len(reports), gaps)


def findings(snapshot: Snapshot, recipes: Sequence[Recipe], names: Sequence[str]) -> list[Diagnostic]:
    """Those that `blame` would follow. Raises `TroubleError`."""
    found = (each for report in _reports(snapshot, recipes, names) for each in report.diagnostics())
    return sorted(filterfalse(is_gap, found), key=lambda each: (each.span, each.code))


def guilty_of(fault: Fault, trail: Trail | None = None) -> Guilty:
    if fault.witness:
        from amdgpu_ls.audit.bisection import guilty_pass

        return guilty_pass(fault.source, fault.witness)
    name, before, after = (trail or Trail(fault.source)).culprit(fault)
    written = before.listing.lines if before else fault.source.part.section.code.lines
    return Guilty(name, body_of(written), body_of(after.listing.lines) if after else "")


def _reports(snapshot: Snapshot, recipes: Sequence[Recipe], names: Sequence[str]) -> list[Report]:
    reports: dict[str, Report] = {}
    for batch in batches(snapshot, names):
        for recipe in recipes:
            chosen = compilable(snapshot, batch, recipe.configuration, needs_processor=False)
            audit(recipe, snapshot, chosen, reports)
    return list(reports.values())


def _blames(report: Report, reproduce: bool) -> Iterator[Blame]:
    """A fault that several configurations have is followed in the first.

    What one pass does to one function is one fault, on however many lines it shows, and has one reproducer.
    """
    trails: dict[Input, Trail] = {}
    reproducers: dict[str, Reproducer | None] = {}
    faults = [fault for faults in report.faults.values() for fault in faults]
    for diagnostic in filterfalse(is_gap, report.diagnostics()):
        place = diagnostic.code, diagnostic.span
        fault = next(each for each in faults if (each.diagnostic.code, each.diagnostic.span) == place)
        guilty = guilty_of(fault, trails.setdefault(fault.source, Trail(fault.source)))
        key = guilty.name or diagnostic.code
        if reproduce and not reproducers.get(key):
            reproducers[key] = reproducer_for(fault, guilty.name)
        yield Blame(
            fault.source.name,
            diagnostic,
            guilty.name,
            guilty.before,
            guilty.after,
            reproducers.get(key),
            guilty.others,
        )
