"""Finds every hazard of a function, from the rows for its processor."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from amdgpu_ls.analysis.hazards.code import Code, Place, machine_code, steps_of_text
from amdgpu_ls.analysis.hazards.hazard import Hazard
from amdgpu_ls.analysis.hazards.kinds import Kinds
from amdgpu_ls.analysis.hazards.latches import LatchFlow
from amdgpu_ls.analysis.hazards.registers import Registers
from amdgpu_ls.analysis.hazards.rows import Latch, Remedy, Role, Window
from amdgpu_ls.analysis.hazards.step import Step
from amdgpu_ls.analysis.hazards.tables import rows_for
from amdgpu_ls.analysis.hazards.windows import WindowSearch
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MirContext, is_entry_point
from amdgpu_ls.model.stage import Stage


class _Candidates(NamedTuple):
    """The steps of one function that can be the first, and the second, instruction of a row."""

    firsts: dict[Step, Registers]
    seconds: dict[Step, Registers]


@analysis
def hazards(context: MirContext) -> list[Hazard]:
    """Those whose remedy is due by this stage, in text order. Each assumes that those above it are mended."""
    rows = [row for row in rows_for(context.target) if _is_due(context, row)]
    if not rows:
        return []
    if _option(context, "amdgpu-sgpr-hazard-boundary-cull"):
        rows = [_with_clean_calls(row) if isinstance(row, Latch) else row for row in rows]
    code = machine_code(context)
    by_kinds = defaultdict(list)
    for step in {step for steps in code.steps.values() for step in steps}:
        by_kinds[step.kinds].append(step)
    candidates = {row: parts for row in rows if (parts := _candidates(row, by_kinds))}
    found = _Found(code)
    for row in candidates:
        if isinstance(row, Latch):
            found.add(LatchFlow(context, row, found.padding, not is_entry_point(context)).hazards())
    _search_windows(code, {row: parts for row, parts in candidates.items() if isinstance(row, Window)}, found)
    return sorted(found.hazards.values(), key=lambda each: (each.second.block.index, each.second.position))


class _Found:
    """At each place, the hazard that asks the most of each remedy."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self.hazards: dict[tuple[Place, Remedy], Hazard] = {}
        self.padding: dict[MachineBlock, dict[int, list[Step]]] = {block: {} for block in code.steps}

    def add(self, hazards: Iterable[Hazard]) -> None:
        for hazard in hazards:
            place, remedy = hazard.second, hazard.row.remedy
            known = self.hazards.get((place, remedy))
            if (more := hazard.missing - (known.missing if known else 0)) <= 0:
                continue
            self.hazards[place, remedy] = hazard
            target = self._code.step(place).target
            padding = self.padding[place.block].setdefault(place.position, [])
            for statement in remedy.statements(more, target):
                padding += steps_of_text(statement, target)


def _search_windows(code: Code, candidates: dict[Window, _Candidates], found: _Found) -> None:
    searches: defaultdict[Step, list[tuple[WindowSearch, Registers]]] = defaultdict(list)
    for row, parts in candidates.items():
        search = WindowSearch(code, row, parts.firsts, found.padding)
        for step, registers in parts.seconds.items():
            searches[step].append((search, registers))
    for block, steps in code.steps.items():
        for position, step in enumerate(steps):
            if step in searches:
                place = Place(block, position)
                found.add(
                    [worst for each, sought in searches[step] if (worst := each.worst_at(place, sought))]
                )


def _candidates(row: Window | Latch, by_kinds: dict[Kinds, list[Step]]) -> _Candidates | None:
    """None if no two steps could ever meet in this hazard, which settles most rows."""

    def matching(role: Role, among: Registers) -> dict[Step, Registers]:
        suited = (step for kinds, steps in by_kinds.items() if role.suits(kinds) for step in steps)
        return {step: registers for step in suited if (registers := role.registers(step) & among)}

    if not any(map(row.second.suits, by_kinds)) or not (firsts := matching(row.first, -1)):
        return None
    if isinstance(row, Window) and row.between and not matching(row.between, -1):
        return None
    seconds = matching(row.second, reduce(or_, firsts.values()))
    return _Candidates(firsts, seconds) if seconds else None


def _is_due(context: MirContext, row: Window | Latch) -> bool:
    if row.stage is Stage.SGPR_WAITS_INSERTED and _option(context, "amdgpu-sgpr-hazard-wait") is False:
        return False
    return row.stage <= context.stage


@cache
def _with_clean_calls(row: Latch) -> Latch:
    """For code in which each function disarms its registers before it calls or returns."""
    return replace(row, arming=row.arming._replace(at_calls=0)) if row.arming else row


def _option(context: MirContext, name: str) -> bool | None:
    """A switch that llc takes from its command line, or else from the function's attributes."""
    flags = _switches((*context.configuration.flags, *context.configuration.refused_flags))
    value = flags.get(name, context.attributes.get(name))
    return None if value is None else value not in ("0", "false")


@cache
def _switches(flags: tuple[str, ...]) -> dict[str, str]:
    return dict(flag.lstrip("-").partition("=")[::2] for flag in flags)
