"""Runs the rules on the states of a compiled function."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.analysis.inline_asm import read_assembly
from amdgpu_ls.analysis.masks.high_halves import stray_high_halves
from amdgpu_ls.audit.states import Input, State
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.rules.runner import check_change, check_function

# These are about how a person spells things. LLVM may know spellings that we do not.
_NOT_FOR_OUTPUT = ("syntax", "unknown-name")
# Passes leave code ill-formed for a later one to mend.
ONLY_AT_THE_END = ("operand", "control-flow")
# What a list of passes leaves out is missing on purpose.
_ADDED_BY = {"missing-wait": "si-insert-waitcnts", "hazard": "post-RA-hazard-rec"}
_IS_WAIT = re.compile(r"S_WAIT(?!CNT_DEPCTR)").match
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
    listed = source.compilation.recipe.listed

    def applies(rule: Rule) -> bool:
        adder = _ADDED_BY.get(rule.code)
        return not (listed and adder) or adder in listed or _has_them(source, rule)

    return [rule for rule in all_rules().values() if rule.code not in _NOT_FOR_OUTPUT and applies(rule)]


def _has_them(source: Input, rule: Rule) -> bool:
    """Whether the input is past the pass that adds waits, and has some for a later pass to lose."""
    opcodes = source.machine_code.function.opcodes if source.machine_code else frozenset()
    return source.stage >= rule.first_stage and (rule.code != "missing-wait" or any(map(_IS_WAIT, opcodes)))


def sightings(source: Input, states: Sequence[State]) -> Iterator[tuple[State, list[Sighting]]]:
    """For each state that is worth reading."""
    rules = rules_for(source)
    early_rules = [rule for rule in rules if rule.code not in ONLY_AT_THE_END]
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
    return [each for each in found if each.diagnostic.severity.is_alarm and not _is_harmless(each)]


def _is_harmless(sighting: Sighting) -> bool:
    """What would be a slip in a person's code, but is no evidence against LLVM's."""
    code, at = sighting.diagnostic.code, sighting.instruction
    if code == "ballot-wave-size":  # LLVM relies on `exec_hi` being zero in wave32
        halves = [half for half in stray_high_halves(sighting.context) if half.at is at]
        return bool(halves) and all(half.source and half.source.name.startswith("$exec") for half in halves)
    # Assembly that is only a comment does not mind which bank its operand is in.
    assembly = read_assembly(at) if at and code == "divergent-sgpr-operand" else None
    return assembly is not None and not assembly.instructions
