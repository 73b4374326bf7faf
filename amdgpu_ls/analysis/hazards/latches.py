"""Follows, over the whole function, the registers that a lasting hazard has put at risk."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.analysis.hazards.code import Place, machine_code, steps_of_text
from amdgpu_ls.analysis.hazards.hazard import Hazard, Padding
from amdgpu_ls.analysis.hazards.kinds import CALL, UNREADABLE
from amdgpu_ls.analysis.hazards.registers import Registers
from amdgpu_ls.analysis.hazards.rows import Latch
from amdgpu_ls.analysis.hazards.step import Step
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.model.context import MirContext

_EVERYTHING = -1


class Effect(NamedTuple):
    """What a step does to one row's hazard, in the order that it does it."""

    ends_if_armed: Registers
    needs: Registers
    ends: Registers
    arms_early: Registers
    starts: Registers
    disarms: Registers
    arms: Registers


def effect_of(step: Step, row: Latch) -> Effect | None:
    """None if it does nothing."""
    if row in step.memo:
        known: Effect | None = step.memo[row]
        return known
    if step.kinds & UNREADABLE:
        return Effect(0, 0, _EVERYTHING, 0, 0, _EVERYTHING, 0)
    counter, arming = row.remedy.counter, row.arming
    ends_all = (counter and step.drains(counter)) or (row.ends and row.ends(step))
    arms = arming.by.of(step) | (arming.at_calls if step.kinds & CALL else 0) if arming else 0
    effect = Effect(
        row.ended_by_armed.of(step) if row.ended_by_armed else 0,
        row.second.of(step),
        _EVERYTHING if ends_all else row.ended_for.of(step) if row.ended_for else 0,
        arms if arming and arming.includes_itself else 0,
        row.first.of(step),
        arming.until.of(step) if arming else 0,
        arms,
    )
    step.memo[row] = result = effect if any(effect) else None
    return result


class LatchFlow:
    """After each hazard it goes on as if the remedy were there, so one missing wait is found once."""

    def __init__(self, context: MirContext, row: Latch, padding: Padding, is_called: bool) -> None:
        self._code, self._row = machine_code(context), row
        self._effects = {
            block: _effects(steps, padding.get(block, {}), row) for block, steps in self._code.steps.items()
        }
        remedy = [
            step
            for text in row.remedy.statements(1, context.target)
            for step in steps_of_text(text, context.target)
        ]
        self._remedy_disarms = sum(effect.disarms for _, effect in _effects(remedy, {}, row))
        self.starts: dict[MachineBlock, dict[int, Registers]] = {block: {} for block in self._effects}
        """The registers that each first instruction puts at risk."""
        self._clashes: dict[MachineBlock, dict[int, Registers]] = {}
        self._causes: defaultdict[tuple[Registers, bool], dict[MachineBlock, Place]] = defaultdict(dict)
        armed = row.arming.at_calls if row.arming and is_called else 0
        solve_forward(context.function, (armed, 0), self._through, _join)

    def hazards(self) -> Iterator[Hazard]:
        for block, clashes in self._clashes.items():
            for position, registers in clashes.items():
                if hazard := self._explain(Place(block, position), registers):
                    yield hazard

    def _through(
        self, block: MachineBlock, state: tuple[Registers, Registers]
    ) -> tuple[Registers, Registers]:
        """The solver's last visit to a block has the final state, so what that records stands."""
        armed, at_risk = state
        needs_arming = self._row.arming is not None
        started, clashes = self.starts[block], self._clashes.setdefault(block, {})
        started.clear()
        clashes.clear()
        for position, (ends_if_armed, needs, ends, early, starts, disarms, arms) in self._effects[block]:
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
        return armed, at_risk

    def _explain(self, second: Place, registers: Registers) -> Hazard | None:
        if (first := self._cause_above(second, registers, of_arming=False)) is None:
            return None
        shared = self.starts[first.block][first.position] & registers
        hazard = Hazard(self._row, first, second, shared)
        if self._row.arming and self._row.arming.note:
            return hazard._replace(armed_at=self._cause_above(first, shared, of_arming=True))
        return hazard

    def _cause_above(self, start: Place, registers: Registers, of_arming: bool) -> Place | None:
        """The nearest step that put them at risk, or armed them. Blocks on the way remember it."""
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
                    work.append((Place(each, len(self._code.steps[each])), each))
        return None

    def _cause_in_block(self, below: Place, registers: Registers, of_arming: bool) -> Place | bool:
        """If it is not there, whether it may be in a predecessor."""
        effects, starts = self._effects[below.block], self.starts[below.block]
        for index in range(bisect_left(effects, below.position, key=itemgetter(0)) - 1, -1, -1):
            position, effect = effects[index]
            if (effect.arms if of_arming else starts.get(position, 0)) & registers:
                return Place(below.block, position)
            if not registers & ~(effect.disarms if of_arming else effect.ends):
                return False
        return True


def _effects(
    steps: list[Step], padding: Mapping[int, Sequence[Step]], row: Latch
) -> list[tuple[int, Effect]]:
    effects, last = [], None
    for at, step in enumerate(steps):
        effect = step.memo[row] if row in step.memo else effect_of(step, row)
        # Most steps only end the hazard, and a run of them does no more than its first.
        if effect and (effect != last or effect.needs or effect.starts or effect.arms):
            effects.append((at, effect))
            last = effect
    if not padding:
        return effects
    remedies = [
        (at, effect._replace(needs=0, starts=0, arms=0))
        for at, added in padding.items()
        for step in added
        if (effect := effect_of(step, row))
    ]
    return sorted(remedies + effects, key=itemgetter(0))


def _join(
    one: tuple[Registers, Registers], other: tuple[Registers, Registers]
) -> tuple[Registers, Registers]:
    return one[0] | other[0], one[1] | other[1]
