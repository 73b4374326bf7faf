"""Pairs of instructions that the hardware does not keep apart by itself.

The pairs are in `tables/`. `persistent` solves those that last, and `wait_states` finds those that pass.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from amdgpu_ls.analysis.hazards.kinds import Kinds as Kinds
from amdgpu_ls.analysis.hazards.kinds import kinds_of as kinds_of
from amdgpu_ls.analysis.hazards.persistent import HazardFlow
from amdgpu_ls.analysis.hazards.players import all_registers, players_in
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
from amdgpu_ls.analysis.hazards.wait_states import WaitStateSearch, suspects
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
    players = {block: players_in(block, context.target) for block in code.instructions}
    played = set[Role]().union(*(each.registers for each in players.values()))
    found, searches = _Found(code), []
    for rule in rules:
        if not played.issuperset(rule.roles):  # which settles most rules
            continue
        if isinstance(rule, WaitStateHazard):
            searches.append(WaitStateSearch(code, players, rule, found.padding))
        elif all_registers(players.values(), rule.first) & all_registers(players.values(), rule.second):
            found.add(HazardFlow(context, rule, found.padding).hazards())
    for place, suspecting in suspects(searches):
        found.add([worst for search in suspecting if (worst := search.worst_at(place))])
    return sorted(found.hazards.values(), key=lambda each: each.second.text_order)


class _Found:
    """At each place, the hazard that asks the most of each remedy."""

    def __init__(self, code: EmittedCode) -> None:
        self._code = code
        self.hazards: dict[tuple[Place, Remedy], Hazard] = {}
        self.padding: dict[MachineBlock, dict[int, list[DecodedInstr]]] = {}

    def add(self, hazards: Iterable[Hazard]) -> None:
        for hazard in hazards:
            place, remedy = hazard.second, hazard.rule.remedy
            known = self.hazards.get((place, remedy))
            if (more := hazard.missing - (known.missing if known else 0)) <= 0:
                continue
            self.hazards[place, remedy] = hazard
            padding = self.padding.setdefault(place.block, {}).setdefault(place.position, [])
            padding += padding_for(remedy, more, self._code.at(place).target)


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
