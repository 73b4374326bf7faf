"""Audits on request, and names the pass behind each fault."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

from amdgpu_ls.audit.auditor import Report, audit, batches, compilable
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
        if fault.witness:
            from amdgpu_ls.audit.bisection import guilty_pass

            guilty = guilty_pass(fault.source, fault.witness)
        else:
            guilty = _guilty(fault, trails.setdefault(fault.source, Trail(fault.source)))
        reproducer = reproducer_for(fault, guilty.name) if reproduce else None
        yield Blame(
            fault.source.name, diagnostic, guilty.name, guilty.before, guilty.after, reproducer, guilty.others
        )


def _guilty(fault: Fault, trail: Trail) -> Guilty:
    name, before, after = trail.culprit(fault)
    written = before.listing.lines if before else fault.source.part.section.code.lines
    return Guilty(name, body_of(written), body_of(after.listing.lines) if after else "")
