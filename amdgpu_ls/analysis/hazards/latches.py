"""Follows, over the whole function, the registers that a lasting hazard has put at risk."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter, or_
from typing import NamedTuple

from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.analysis.hazards.code import Place, machine_code, steps_of_text
from amdgpu_ls.analysis.hazards.hazard import Hazard, Padding
from amdgpu_ls.analysis.hazards.kinds import CALL, UNREADABLE
from amdgpu_ls.analysis.hazards.registers import Registers
from amdgpu_ls.analysis.hazards.rows import Latch
from amdgpu_ls.analysis.hazards.step import Step
from amdgpu_ls.model.mir.function import MirBlock
from amdgpu_ls.model.subject import MirSubject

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

    def __init__(self, subject: MirSubject, row: Latch, padding: Padding, is_called: bool) -> None:
        self._code, self._row = machine_code(subject), row
        self._effects = {
            block: _effects(steps, padding.get(block, {}), row) for block, steps in self._code.steps.items()
        }
        remedy = [
            step
            for text in row.remedy.statements(1, subject.target)
            for step in steps_of_text(text, subject.target)
        ]
        self._remedy_disarms = sum(effect.disarms for _, effect in _effects(remedy, {}, row))
        self.starts: dict[MirBlock, dict[int, Registers]] = {block: {} for block in self._effects}
        """The registers that each first instruction puts at risk."""
        self._clashes: dict[MirBlock, dict[int, Registers]] = {}
        armed = row.arming.at_calls * is_called if row.arming else 0
        solve_forward(subject.function, (armed, 0), self._through, _join)

    def hazards(self) -> Iterator[Hazard]:
        for block, clashes in self._clashes.items():
            for position, registers in clashes.items():
                if hazard := self._explain(Place(block, position), registers):
                    yield hazard

    def _through(self, block: MirBlock, state: tuple[Registers, Registers]) -> tuple[Registers, Registers]:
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
        first = self._nearest_above(
            second,
            lambda place, _: self.starts[place.block].get(place.position, 0) & registers,
            lambda effect: not registers & ~effect.ends,
        )
        if first is None:
            return None
        shared = self.starts[first.block][first.position] & registers
        hazard = Hazard(self._row, first, second, shared)
        if self._row.arming and not self._row.arming.includes_itself:
            armed_at = self._nearest_above(first, lambda _, effect: effect.arms & shared, lambda _: False)
            return hazard._replace(armed_at=armed_at)
        return hazard

    def _nearest_above(
        self, start: Place, is_wanted: Callable[[Place, Effect], object], stops: Callable[[Effect], object]
    ) -> Place | None:
        work, visited = deque([start]), set()
        while work:
            block, end = work.popleft()
            steps = self._code.steps[block]
            for position in range(end - 1, -1, -1):
                if effect := effect_of(steps[position], self._row):
                    if is_wanted(Place(block, position), effect):
                        return Place(block, position)
                    if stops(effect):
                        break
            else:
                fresh = [each for each in block.predecessors if each not in visited]
                visited.update(fresh)
                work.extend(Place(each, len(self._code.steps[each])) for each in fresh)
        return None


def _effects(
    steps: list[Step], padding: Mapping[int, Sequence[Step]], row: Latch
) -> list[tuple[int, Effect]]:
    effects = [(at, effect) for at, step in enumerate(steps) if (effect := effect_of(step, row))]
    remedies = [
        (at, effect._replace(needs=0, starts=0, arms=0))
        for at, added in padding.items()
        for step in added
        if (effect := effect_of(step, row))
    ]
    return sorted(remedies + effects, key=itemgetter(0)) if remedies else effects


def _join(
    one: tuple[Registers, Registers], other: tuple[Registers, Registers]
) -> tuple[Registers, Registers]:
    armed, at_risk = map(or_, one, other)
    return armed, at_risk
