"""Where a function that is not yet lowered switches mode.

It predicts llc, and the `whole-quad-mode` pass carries it out. Helper lanes stay off as long as they can:
WQM starts just before the instruction that needs it, and ends just after the last one that does.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Generic, NamedTuple

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.wqm.code import Code
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.analysis.wqm.needs import Needs
from amdgpu_ls.blocks import Block, Inst


class Switch(NamedTuple, Generic[Inst]):
    place: int
    """It goes just above the instruction with this index, or at the end of the block."""
    old: Mode
    new: Mode
    cause: Inst | None
    """What needs the new mode. None where a strict region simply ends."""


class Course(NamedTuple, Generic[Inst]):
    """The modes of one block. A strict mode is always left for the mode that it was entered from."""

    start: Mode
    cause: Inst | None
    switches: list[Switch[Inst]]

    @property
    def end(self) -> Mode:
        return self.switches[-1].new if self.switches else self.start


class _Demand(NamedTuple, Generic[Inst]):
    place: int
    mode: Mode | None
    """None takes exact mode or WQM, but no strict mode."""
    cause: Inst | None
    length: int = 1
    """0 if it holds only just above the instruction."""


class Schedule(Generic[Inst]):
    """A block is scheduled when it is asked for, as a hover or a screen of hints needs only a few."""

    def __init__(self, code: Code[Inst], needs: Needs[Inst]) -> None:
        self._code, self._needs = code, needs
        self._place = control_flow(code.function).place
        self._courses: dict[Block[Inst], Course[Inst]] = {}

    def course(self, block: Block[Inst]) -> Course[Inst]:
        work = [block]
        while work:
            if work[-1] in self._courses:
                work.pop()
            elif waiting := [each for each in self._deciding(work[-1]) if each not in self._courses]:
                work += waiting
            else:
                self._courses[work[-1]] = self._plan(work[-1])
        return self._courses[block]

    def _plan(self, block: Block[Inst]) -> Course[Inst]:
        needs, seed = self._needs, self._needs.wqm_seed
        if seed and not needs.exact.at_top and not needs.has_strict_seed:
            if opens_function(block):
                return Course(Mode.EXACT, None, [Switch(0, Mode.EXACT, Mode.WQM, seed)])
            return Course(Mode.WQM, seed, [])
        start, cause = self._start(block)
        return Course(start, cause, _BlockScheduler(self._code, needs, block, start).run())

    def _start(self, block: Block[Inst]) -> tuple[Mode, Inst | None]:
        needs = self._needs
        if opens_function(block):
            return Mode.EXACT, None
        if block in needs.wqm.at_top:
            return Mode.WQM, needs.wqm.at_top[block]
        if block in needs.exact.at_top:
            return Mode.EXACT, needs.exact.at_top[block]
        if any(self._courses[above].end is Mode.WQM for above in self._deciding(block)):
            return Mode.WQM, needs.wqm_seed
        return Mode.EXACT, None

    def _deciding(self, block: Block[Inst]) -> list[Block[Inst]]:
        """With no need ahead of it, it goes on in the mode of its predecessors, but for back edges."""
        if block in self._needs.wqm.at_top or block in self._needs.exact.at_top:
            return []
        return [above for above in block.predecessors if self._place(above) < self._place(block)]


def opens_function(block: Block[Inst]) -> bool:
    """Whether it runs once, before anything else, so that no branch has turned lanes off."""
    return block.index == 0 and not block.predecessors


class _BlockScheduler(Generic[Inst]):
    def __init__(self, code: Code[Inst], needs: Needs[Inst], block: Block[Inst], start: Mode) -> None:
        self.code, self.needs, self.block, self.start = code, needs, block, start
        self.mode = self.base = start
        """`base` is the mode beneath a strict region."""
        self.switches: list[Switch[Inst]] = []

    def run(self) -> list[Switch[Inst]]:
        after_need = after_demand = 0
        for demand in self._demands():
            if self.mode is not (demand.mode or self.base):
                is_strict = self.mode.is_strict or (demand.mode or self.base).is_strict
                self._switch(after_demand if is_strict else after_need, demand)
                after_need = self.switches[-1].place
            after_demand = demand.place + demand.length
            if demand.mode:
                after_need = after_demand
        return self.switches

    def _demands(self) -> Iterator[_Demand[Inst]]:
        """Of the instructions that follow exec, and then of the successors."""
        code, block, leaving = self.code, self.block, self._leaving()
        if opens_function(block) and self.needs.wqm_seed and (length := code.opening_in_wqm()) is not None:
            first = self.needs.strongest.get(block.instructions[0]) if block.instructions else None
            if first is None:
                yield _Demand(0, Mode.WQM, self.needs.wqm_seed, length)
        for instruction in block.instructions:
            if instruction in self.needs.unseen_moves:
                yield _Demand(instruction.index, Mode.WQM, instruction, length=0)
            if leaving.mode is Mode.EXACT and code.is_branch(instruction):
                yield leaving._replace(place=instruction.index)
            elif code.writes_exec(instruction) and (cause := self._keeps_helper_lanes(instruction)):
                yield _Demand(instruction.index, Mode.WQM, cause)
            elif code.follows_exec(instruction) or code.is_terminator(instruction):
                need = self.needs.strongest.get(instruction)
                place = instruction.index
                yield _Demand(place, need.mode, instruction) if need else _Demand(place, None, None)
        yield leaving

    def _leaving(self) -> _Demand[Inst]:
        end = len(self.block.instructions)
        for mode, reach in (Mode.WQM, self.needs.wqm), (Mode.EXACT, self.needs.exact):
            if self.block in reach.at_bottom:
                return _Demand(end, mode, reach.at_bottom[self.block][0])
        return _Demand(end, None, None)

    def _keeps_helper_lanes(self, exec_write: Inst) -> Inst | None:
        """A return to WQM would undo this write, or the write would undo a switch to exact mode."""
        if self.start is Mode.WQM and (
            exec_write.index < self.needs.last_wqm_index(self.block) or self.code.rejoins_lanes(exec_write)
        ):
            return self.needs.wqm.at_top.get(self.block)
        return None

    def _switch(self, first: int, demand: _Demand[Inst]) -> None:
        wanted = demand.mode or self.base
        index = self._place(first, demand.place, demand.mode)
        if self.mode.is_strict:
            self.switches.append(
                Switch(index, self.mode, self.base, demand.cause if wanted is self.base else None)
            )
        if wanted is not self.base:
            self.switches.append(Switch(index, self.base, wanted, demand.cause))
        self.mode, self.base = wanted, self.base if wanted.is_strict else wanted

    def _place(self, first: int, last: int, wanted: Mode | None) -> int:
        """An index from `first` to `last`, where SCC is dead if there is one and the switch writes SCC."""
        code, block = self.code, self.block
        first = min(first, last)
        places = [index for index in range(first, last + 1) if code.can_switch_at(block, index)]
        if not places:
            return self._outside_bundle(last)
        if self._goes_late(first, last, wanted):
            places.reverse()
        restores = wanted in (None, self.base) or (wanted is Mode.WQM and not opens_function(block))
        return next((index for index in places if restores or not code.is_scc_live(block, index)), places[0])

    def _goes_late(self, first: int, last: int, wanted: Mode | None) -> bool:
        """Exact code amid WQM may run with no lane on, so it is kept clear of what acts even then."""
        changes_base = wanted is not None and not wanted.is_strict and wanted is not self.base
        borders_wqm = wanted is Mode.WQM or last < self.needs.last_wqm_index(self.block)
        if (
            changes_base
            and borders_wqm
            and any(map(self.code.minds_empty_exec, self.block.instructions[first:last]))
        ):
            return wanted is Mode.EXACT
        return wanted is Mode.WQM

    def _outside_bundle(self, index: int) -> int:
        """The top of the bundle; below the phis, if that is what stands in the way."""
        places = chain(range(index, -1, -1), range(index, len(self.block.instructions) + 1))
        return next(place for place in places if self.code.can_switch_at(self.block, place))
