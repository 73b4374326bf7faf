"""Pairs of instructions that the hardware does not keep apart by itself.

The pairs are in `tables/`. `persistent` solves those that last, and `wait_states` finds those that pass.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, reduce
from itertools import chain
from operator import or_

from amdgpu_ls.analysis.hazards.kinds import Kinds, kinds_of
from amdgpu_ls.analysis.hazards.persistent import HazardFlow
from amdgpu_ls.analysis.hazards.roles import Role
from amdgpu_ls.analysis.hazards.rules import (
    Hazard,
    PersistentHazard,
    Remedy,
    WaitStateHazard,
    checked_code,
    padding_for,
)
from amdgpu_ls.analysis.hazards.tables import rules_for
from amdgpu_ls.analysis.hazards.wait_states import Parts, WaitStateSearch, suspects
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode, Place
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, is_hand_written
from amdgpu_ls.model.stage import Stage


@analysis
def hazards(context: MachineContext) -> list[Hazard]:
    """Those whose remedy is due by this stage, in text order. Each assumes that those above it are mended."""
    rules = [rule for rule in rules_for(context.target) if _is_due(context, rule)]
    if not is_hand_written(context):
        return _search(context, rules)
    # What only LLVM pads may well stay as it is, so it must not be taken for mended.
    cautions = [rule for rule in rules if isinstance(rule, WaitStateHazard) and rule.caution]
    required = _search(context, [rule for rule in rules if rule not in cautions])
    places = {each.second for each in required}
    return required + [each for each in _search(context, [*cautions]) if each.second not in places]


def _search(context: MachineContext, rules: list[WaitStateHazard | PersistentHazard]) -> list[Hazard]:
    if not rules:
        return []
    if _option(context, "amdgpu-sgpr-hazard-boundary-cull"):
        rules = [_with_clean_calls(rule) if isinstance(rule, PersistentHazard) else rule for rule in rules]
    code = checked_code(context)
    players, found, searches = _Players(code), _Found(code), []
    for rule in rules:
        if not (candidates := players.candidates(rule)):
            continue
        if isinstance(rule, PersistentHazard):
            found.add(HazardFlow(context, rule, found.padding).hazards())
        else:
            searches.append(WaitStateSearch(code, rule, *candidates, found.padding))
    for block in context.function.blocks if searches else ():
        for place, suspecting in suspects(code, block, searches):
            found.add([worst for search in suspecting if (worst := search.worst_at(place))])
    return sorted(found.hazards.values(), key=lambda each: each.second.text_order)


class _Found:
    """At each place, the hazard that asks the most of each remedy."""

    def __init__(self, code: EmittedCode) -> None:
        self._code = code
        self.hazards: dict[tuple[Place, Remedy], Hazard] = {}
        self.padding: dict[MachineBlock, dict[int, list[DecodedInstr]]] = {
            block: {} for block in code.instructions
        }

    def add(self, hazards: Iterable[Hazard]) -> None:
        for hazard in hazards:
            place, remedy = hazard.second, hazard.rule.remedy
            known = self.hazards.get((place, remedy))
            if (more := hazard.missing - (known.missing if known else 0)) <= 0:
                continue
            self.hazards[place, remedy] = hazard
            padding = self.padding[place.block].setdefault(place.position, [])
            padding += padding_for(remedy, more, self._code.at(place).target)


class _Players:
    """Which of a function's instructions can play each role."""

    def __init__(self, code: EmittedCode) -> None:
        self._by_kinds = defaultdict[Kinds, list[DecodedInstr]](list)
        for instruction in set().union(*code.instructions.values()):
            self._by_kinds[kinds_of(instruction)].append(instruction)
        self._parts: dict[Role, Parts] = {}

    def candidates(self, rule: WaitStateHazard | PersistentHazard) -> tuple[Parts, Parts] | None:
        """Its possible first and second instructions. None if no two could meet, which settles most rules."""
        if not any(map(rule.second.suits, self._by_kinds)) or not (firsts := self._playing(rule.first)):
            return None
        if isinstance(rule, WaitStateHazard) and rule.between and not self._playing(rule.between):
            return None
        at_risk = reduce(or_, firsts.values())
        seconds = {each: own for each, bits in self._playing(rule.second).items() if (own := bits & at_risk)}
        return (firsts, seconds) if seconds else None

    def _playing(self, role: Role) -> Parts:
        if role not in self._parts:
            suited = chain.from_iterable(
                group for kinds, group in self._by_kinds.items() if role.suits(kinds)
            )
            self._parts[role] = {each: bits for each in suited if (bits := role.registers(each))}
        return self._parts[role]


def _is_due(context: MachineContext, rule: WaitStateHazard | PersistentHazard) -> bool:
    if rule.stage is Stage.SGPR_WAITS_INSERTED and _option(context, "amdgpu-sgpr-hazard-wait") is False:
        return False
    return rule.stage <= context.stage


@cache
def _with_clean_calls(rule: PersistentHazard) -> PersistentHazard:
    """For code in which each function disarms its registers before it calls or returns."""
    return replace(rule, precondition=rule.precondition._replace(at_calls=0)) if rule.precondition else rule


def _option(context: MachineContext, name: str) -> bool | None:
    """A switch that llc takes from its command line, or else from the function's attributes."""
    flags = _switches((*context.configuration.flags, *context.configuration.refused_flags))
    value = flags.get(name, context.attributes.get(name))
    return None if value is None else value not in ("0", "false")


@cache
def _switches(flags: tuple[str, ...]) -> dict[str, str]:
    return dict(flag.lstrip("-").partition("=")[::2] for flag in flags)
