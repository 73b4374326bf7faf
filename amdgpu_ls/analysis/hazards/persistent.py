"""Hazards that last until something ends them.

Lattice: for one rule, the registers that meet its precondition ("armed"), and those that are at risk.
Transfer: an instruction's `Summary`. After a hazard it goes on as if the remedy were there, so that one
missing wait is found once.
Meet: the union of each set.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from operator import itemgetter, or_
from typing import NamedTuple

from amdgpu_ls.analysis.dataflow import check_forward
from amdgpu_ls.analysis.hazards.kinds import CALL, UNREADABLE, kinds_of
from amdgpu_ls.analysis.hazards.players import Players, players_in
from amdgpu_ls.analysis.hazards.roles import ALL, Bits, drains
from amdgpu_ls.analysis.hazards.rules import Hazard, Padding, PersistentHazard, checked_code, padding_for
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode, Place
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.memo import analysis, keyed_analysis
from amdgpu_ls.model.context import MachineContext, is_entry_point

_EVERYTHING = -1


class Summary(NamedTuple):
    """What an instruction does to one rule's hazard, in the order that it does it."""

    ends_if_armed: Bits
    needs: Bits
    ends: Bits
    arms_early: Bits
    starts: Bits
    disarms: Bits
    arms: Bits


class _State(NamedTuple):
    armed: Bits
    at_risk: Bits

    def meet(self, other: "_State") -> "_State":
        return _State(self.armed | other.armed, self.at_risk | other.at_risk)


class _Run(NamedTuple):
    starts: dict[int, Bits]
    clashes: dict[int, Bits]


@cache
def summariser(rule: PersistentHazard) -> Callable[[DecodedInstr], Summary | None]:
    """It gives None for an instruction that does nothing to the hazard."""
    return analysis(partial(_summary, rule))


def _summary(rule: PersistentHazard, instruction: DecodedInstr) -> Summary | None:
    kinds, counter, before = kinds_of(instruction), rule.remedy.counter, rule.precondition
    if kinds & UNREADABLE:
        return Summary(0, 0, _EVERYTHING, 0, 0, _EVERYTHING, 0)
    ends_all = (counter and drains(instruction, counter)) or (rule.ends and rule.ends(instruction))
    arms = before.by.of(instruction) | (before.at_calls if kinds & CALL else 0) if before else 0
    summary = Summary(
        rule.ended_by_armed.of(instruction) if rule.ended_by_armed else 0,
        rule.second.of(instruction),
        _EVERYTHING if ends_all else rule.ended_for.of(instruction) if rule.ended_for else 0,
        arms if before and before.includes_itself else 0,
        rule.first.of(instruction),
        before.until.of(instruction) if before else 0,
        arms,
    )
    return summary if any(summary) else None


class HazardFlow:
    """One rule, solved over one function."""

    def __init__(self, context: MachineContext, rule: PersistentHazard, padding: Padding) -> None:
        self._code, self._rule, self._target = checked_code(context), rule, context.target
        self._padded = {
            block: _padded(_summaries(players_in(block, self._target), rule), added, rule)
            for block, added in padding.items()
        }
        remedy = map(summariser(rule), padding_for(rule.remedy, 1, context.target))
        self._remedy_disarms = reduce(or_, [summary.disarms for summary in remedy if summary], 0)
        self._causes: defaultdict[tuple[Bits, bool], dict[MachineBlock, Place]] = defaultdict(dict)
        armed = rule.precondition.at_calls if rule.precondition and not is_entry_point(context) else 0
        problem = None if padding else (rule, context.target)
        self._runs = check_forward(
            context.function, _State(armed, 0), self._run, _State.meet, problem=problem
        )

    def starts(self, block: MachineBlock) -> Mapping[int, Bits]:
        """The registers that each first instruction puts at risk, by its position."""
        return self._runs[block].starts if block in self._runs else {}

    def hazards(self) -> Iterator[Hazard]:
        for block, run in self._runs.items():
            for position, registers in run.clashes.items():
                if hazard := self._explain(Place(block, position), registers):
                    yield hazard

    def _summaries(self, block: MachineBlock) -> list[tuple[int, Summary]]:
        return self._padded.get(block) or _summaries(players_in(block, self._target), self._rule)

    def _run(self, block: MachineBlock, state: _State) -> tuple[_State, _Run]:
        armed, at_risk = state
        needs_arming = self._rule.precondition is not None
        started, clashes = {}, {}
        for position, (ends_if_armed, needs, ends, early, starts, disarms, arms) in self._summaries(block):
            if at_risk:
                if ends_if_armed & armed:
                    at_risk = 0
                elif needs & at_risk:
                    clashes[position], at_risk = needs & at_risk, 0
                    armed &= ~self._remedy_disarms
                elif ends:
                    at_risk &= ~ends
            if starts and (registers := starts & (armed | early) if needs_arming else starts):
                started[position] = registers
                at_risk |= registers
            if disarms or arms:
                armed = armed & ~disarms | arms
        return _State(armed, at_risk), _Run(started, clashes)

    def _explain(self, second: Place, registers: Bits) -> Hazard | None:
        if (first := self._cause_above(second, registers, of_arming=False)) is None:
            return None
        shared = self.starts(first.block)[first.position] & registers
        hazard = Hazard(self._rule, first, second, shared)
        if self._rule.precondition and self._rule.precondition.note:
            return hazard._replace(armed_at=self._cause_above(first, shared, of_arming=True))
        return hazard

    def _cause_above(self, start: Place, registers: Bits, of_arming: bool) -> Place | None:
        """The nearest instruction that put them at risk, or armed them. Blocks on the way remember it."""
        known = self._causes[registers, of_arming]
        work: deque[tuple[Place, MachineBlock | None]] = deque([(start, None)])
        came_from: dict[MachineBlock, MachineBlock | None] = {}
        while work:
            place, block = work.popleft()
            cause = (block and known.get(block)) or self._cause_in_block(place, registers, of_arming)
            if isinstance(cause, Place):
                while block:
                    known[block], block = cause, came_from[block]
                return cause
            for each in place.block.predecessors if cause else ():
                if each not in came_from:
                    came_from[each] = block
                    work.append((Place(each, len(self._code.instructions[each])), each))
        return None

    def _cause_in_block(self, below: Place, registers: Bits, of_arming: bool) -> Place | bool:
        """If it is not there, whether it may be in a predecessor."""
        summaries, starts = self._summaries(below.block), self.starts(below.block)
        for index in range(bisect_left(summaries, below.position, key=itemgetter(0)) - 1, -1, -1):
            position, summary = summaries[index]
            if (summary.arms if of_arming else starts.get(position, 0)) & registers:
                return Place(below.block, position)
            if not registers & ~(summary.disarms if of_arming else summary.ends):
                return False
        return True


@keyed_analysis
def _summaries(players: Players, rule: PersistentHazard) -> list[tuple[int, Summary]]:
    summaries, last = [], None
    for at, summary in enumerate(map(summariser(rule), players.instructions)):
        # Most instructions only end the hazard, and a run of them does no more than its first.
        if summary and (summary != last or summary.needs or summary.starts or summary.arms):
            summaries.append((at, summary))
            last = summary
    return summaries


def _padded(
    summaries: list[tuple[int, Summary]],
    padding: Mapping[int, Sequence[DecodedInstr]],
    rule: PersistentHazard,
) -> list[tuple[int, Summary]]:
    remedies = [
        (at, summary._replace(needs=0, starts=0, arms=0))
        for at, added in padding.items()
        for summary in map(summariser(rule), added)
        if summary
    ]
    return sorted(remedies + summaries, key=itemgetter(0))


def replay_start(code: EmittedCode, hazard: Hazard) -> Place | None:
    """The nearest load from which on the run writes a register that it reads. None for other hazards."""
    block, end = hazard.second
    second = code.at(hazard.second)
    if not (isinstance(hazard.rule, PersistentHazard) and hazard.rule.is_replay) or second.opcode.may_store:
        return None
    reads, writes = second.reads.bits, second.writes.bits
    for position in reversed(range(end)):
        earlier = code.instructions[block][position]
        reads, writes = reads | earlier.reads.bits, writes | earlier.writes.bits
        if reads & writes & ALL:
            return Place(block, position)
    return None
