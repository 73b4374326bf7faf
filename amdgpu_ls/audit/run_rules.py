"""Runs the rules on the states of a compiled function."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.audit.states import Input, State
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.rules.rule import Holds, Rule, all_rules
from amdgpu_ls.rules.runner import check_change, check_function

# Straight code that leaves exec alone, and keeps only carries in SCC, shows all its faults at the end.
_CAN_BLUR = re.compile(
    r"^[^\w\n]*(?:\d+B\s+)?bb\.[1-9]|\$exec(?:_lo)? = |SI_(?:KILL|DEMOTE|INIT)|S_CSELECT|S_CMOV", re.M
)


class Sighting(NamedTuple):
    """A fault in machine code."""

    diagnostic: Diagnostic
    seen_in: State | None
    """The state that the diagnostic's spans are in, or None for the input."""
    context: MirContext
    change: Change | None = None
    """For a rule that reads a pair. `context` is then its earlier side."""

    @property
    def instruction(self) -> MachineInstr | None:
        return self.context.function.instruction_at(self.diagnostic.span.line)

    @property
    def related(self) -> list[tuple[MachineInstr, str]]:
        function = self.context.function
        return [
            (at, why) for span, why in self.diagnostic.related if (at := function.instruction_at(span.line))
        ]


def rules_for(source: Input) -> list[Rule]:
    listed, written = source.compilation.recipe.listed, source.machine_code

    def applies(rule: Rule) -> bool:
        policy = rule.in_audit
        if policy.holds is Holds.NEVER:
            return False
        if not listed or not policy.met_by or policy.met_by in listed:
            return True
        return written is not None and source.stage >= rule.first_stage and policy.was_met(written)

    return list(filter(applies, all_rules().values()))


def sightings(source: Input, states: Sequence[State]) -> Iterator[tuple[State, list[Sighting]]]:
    """For each state that is worth reading."""
    rules = rules_for(source)
    early_rules = [rule for rule in rules if rule.in_audit.holds is Holds.THROUGHOUT]
    previous = None
    for state in states:
        is_last = state is states[-1]
        if is_last or _CAN_BLUR.search(state.text):
            is_baseline = not is_last and state.point == "finalize-isel" and not source.machine_code
            is_settled = is_last and state.stage >= Stage.COPIES_FIXED
            chosen = [] if is_baseline else rules if is_settled else early_rules
            yield state, sightings_in(source, previous, state, chosen)
            previous = state


def sightings_in(
    source: Input, previous: State | None, state: State, rules: Sequence[Rule]
) -> list[Sighting]:
    """`previous` is None for the first state, which is compared with the input if that is MIR."""
    found = [
        Sighting(diagnostic, state, state.context) for diagnostic in check_function(state.context, rules)
    ]
    if before := previous.context if previous else source.machine_code:
        change = Change(before, state.context, None if previous else source.names)
        shown = {each.diagnostic.code for each in found if each.diagnostic.severity.is_alarm}
        pair_rules = [rule for rule in rules if rule.code not in shown]
        found += [
            Sighting(diagnostic, previous, before, change) for diagnostic in check_change(change, pair_rules)
        ]
    return [each for each in found if _counts(each.diagnostic)]


def _counts(found: Diagnostic) -> bool:
    return is_gap(found) or (found.severity.is_alarm and found.basis is not Basis.INTENT)
