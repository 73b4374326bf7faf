"""Sync dependence: where lanes that part at a branch meet again, and which cycles they leave apart.

Each edge of the branch starts a *group* of lanes. The groups move forward through the places of `Cycles`,
the hindmost first, until one is left. Where two arrive, the place is a join and they go on as a new group.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import Generic, NamedTuple

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.blocks import Block, Function, Inst

_MOST_PLACES_REMEMBERED = 6
_FREE_STEPS, _STEPS_PER_PLACE = 10_000, 10


@dataclass
class Effects(Generic[Inst]):
    """What one divergent branch does. What was reported for an earlier branch may be left out."""

    joins: list[Block[Inst]] = field(default_factory=list)
    left_apart: list[Cycle[Inst]] = field(default_factory=list)
    """Cycles that lanes leave in different iterations."""
    out_of_step: list[Cycle[Inst]] = field(default_factory=list)
    """Irreducible cycles in which lanes cannot be said to be in the same iteration."""

    def extend(self, other: "Effects[Inst]") -> None:
        self.joins += other.joins
        self.left_apart += other.left_apart
        self.out_of_step += other.out_of_step


class _Step(NamedTuple, Generic[Inst]):
    place: int | None
    """The next where anything can happen. None if the lanes end before any."""
    edge: tuple[int, int]
    """The places of the blocks at both ends of its last edge."""
    left: Cycle[Inst] | None
    """The outermost cycle that it leaves."""


class _Groups:
    """Which group waits at which place."""

    def __init__(self) -> None:
        self.at: dict[int, int] = {}
        self.joins: set[int] = set()
        """Where groups came in by different edges. Over one edge, a phi has nothing to tell them apart."""
        self._edges: dict[int, tuple[int, int] | None] = {}
        self._queue: list[int] = []
        self._sizes = Counter[int]()

    @property
    def have_met(self) -> bool:
        return len(self._sizes) < 2

    def send(self, group: int, place: int, edge: tuple[int, int]) -> None:
        if self._edges.setdefault(place, edge) != edge:
            self._edges[place] = None
        if place not in self.at:
            heappush(self._queue, place)
        else:
            self._forget(self.at[place])
            group = group if self.at[place] == group else place
        if group == place and not self._edges[place]:
            self.joins.add(place)
        self.at[place] = group
        self._sizes[group] += 1

    def take_hindmost(self) -> tuple[int, int]:
        place = heappop(self._queue)
        self._forget(group := self.at.pop(place))
        return place, group

    def pattern(self) -> Hashable:
        """Equal for two walks whose remaining steps are the same."""
        names: dict[int, int] = {}
        return tuple(
            (place, names.setdefault(group, place), self._edges[place])
            for place, group in sorted(self.at.items())
        )

    def _forget(self, group: int) -> None:
        self._sizes[group] -= 1
        if not self._sizes[group]:
            del self._sizes[group]


class SyncDependence(Generic[Inst]):
    def __init__(self, function: Function[Inst]) -> None:
        self._cycles = cycles_of(function)
        self._flow = control_flow(function)
        self._walked: set[Hashable] = set()
        self._left_apart: set[Cycle[Inst]] = set()
        self._steps: dict[int, list[_Step[Inst]]] = {}
        self._walks_are_alike = True
        self._steps_left = _FREE_STEPS + _STEPS_PER_PLACE * len(self._cycles.at)
        self._estimated = bytearray(len(self._cycles.at))

    def effects_of(self, branch: Block[Inst]) -> Effects[Inst]:
        effects, groups = Effects[Inst](), _Groups()
        if branch not in self._cycles.place:
            return effects
        if self._steps_left < 0:
            return self._estimate(branch)
        for number, target in enumerate(branch.successors):
            place, edge, left = self._follow(branch, target)
            if left:
                self._leave_apart(left, effects)
            if place is not None:
                groups.send(-1 - number, place, edge)
        while not groups.have_met and self._is_new(groups):
            here, group = groups.take_hindmost()
            for place, edge, left in self._steps_from(here):
                self._steps_left -= 1
                if left and left not in self._left_apart and _others_stay(groups, group, left):
                    self._leave_apart(left, effects)
                if place is not None:
                    groups.send(group, place, edge)
        for place in sorted(groups.joins):
            self._join(branch, place, effects)
        return effects

    def _estimate(self, branch: Block[Inst]) -> Effects[Inst]:
        """Past the budget, lanes are taken to be apart wherever they could be."""
        cycles, effects = self._cycles, Effects[Inst]()
        meeting = self._flow.post_dominators.parent(branch)
        first, last = cycles.place[branch], cycles.place[meeting] if meeting else len(cycles.at) - 1
        for cycle in cycles.around(branch):
            self._leave_apart(cycle, effects)
            first, last = cycle.start, max(last, cycle.end)
        while (first := self._estimated.find(0, first, last + 1)) >= 0:
            self._estimated[first] = 1
            if isinstance(block := cycles.at[first], Block) and len(block.predecessors) > 1:
                self._join(branch, first, effects)
        return effects

    def _is_new(self, groups: _Groups) -> bool:
        """A chain of early exits would otherwise be walked once for each of them."""
        if len(groups.at) > _MOST_PLACES_REMEMBERED or not self._walks_are_alike:
            return True
        count = len(self._walked)
        self._walked.add(groups.pattern())
        return len(self._walked) > count

    def _leave_apart(self, cycle: Cycle[Inst], effects: Effects[Inst]) -> None:
        if cycle not in self._left_apart:
            self._left_apart.add(cycle)
            effects.left_apart.append(cycle)
            # Those that left can come back by another entry, and meet those that stayed.
            while not cycle.is_reducible and cycle.parent and not cycle.parent.is_reducible:
                cycle = cycle.parent
                effects.out_of_step.append(cycle)

    def _join(self, branch: Block[Inst], place: int, effects: Effects[Inst]) -> None:
        item = self._cycles.at[place]
        block = item.header if isinstance(item, Cycle) else item
        effects.joins.append(block)
        cycle = self._cycles.innermost.get(block)
        if not cycle or cycle.is_reducible:
            return
        if not self._cycles.contains(cycle, branch):
            effects.out_of_step.append(cycle)
        elif self._is_above(branch, block):
            self._walks_are_alike = False  # the same join would mean more for another branch
        else:
            # Had another entry been taken for the header, the lanes would meet in another iteration.
            while cycle and not cycle.is_reducible and not self._is_above(cycle.header, block):
                effects.out_of_step.append(cycle)
                cycle = cycle.parent

    def _is_above(self, block: Block[Inst], other: Block[Inst]) -> bool:
        return block is not other and self._flow.dominators.dominates(block, other)

    def _steps_from(self, place: int) -> list[_Step[Inst]]:
        """A group crosses a cycle in one step, both when it enters it and when it goes round again."""
        if place not in self._steps:
            item = self._cycles.at[place]
            cycle = item if isinstance(item, Cycle) else self._cycles.innermost.get(item)
            if cycle and place in (cycle.start, cycle.end):
                steps = [self._follow(*edge) for edge in cycle.exits]
            else:
                assert isinstance(item, Block)
                targets = [end] if (end := self._end_of_region(item)) else item.successors
                steps = [self._follow(item, target) for target in targets]
            self._steps[place] = _without_repeats(steps)
        return self._steps[place]

    def _follow(self, source: Block[Inst], target: Block[Inst]) -> _Step[Inst]:
        cycles = self._cycles
        left = [None, *cycles.left_between(source, target)][-1]
        while len(target.predecessors) == 1 and len(target.successors) == 1 and target.index:
            source, target = target, target.successors[0]
        edge = cycles.place[source], cycles.place[target]
        if len(target.predecessors) == 1 and not target.successors:
            return _Step(None, edge, left)
        if entered := [None, *cycles.left_between(target, source)][-1]:
            return _Step(entered.start, edge, left)
        cycle = cycles.innermost.get(target)
        return _Step(cycle.end if cycle and cycle.header is target else edge[1], edge, left)

    def _end_of_region(self, block: Block[Inst]) -> Block[Inst] | None:
        """The far end of a region with no way in but this block, and no other way out."""
        if len(block.successors) < 2:
            return None
        end, cycle = self._flow.post_dominators.parent(block), self._cycles.innermost.get(block)
        if not end or self._cycles.innermost.get(end) is not cycle or not self._is_above(block, end):
            return None
        ways_out = self._ways_out[cycle] if cycle else []
        first, last = (bisect_left(ways_out, self._cycles.place[each]) for each in (block, end))
        return end if first == last else None

    @cached_property
    def _ways_out(self) -> dict[Cycle[Inst], list[int]]:
        """The places from which an iteration can end, in order."""
        place, found = self._cycles.place, defaultdict(list)
        for cycle in self._cycles.all:
            blocks = (*cycle.header.predecessors, *(source for source, _ in cycle.exits))
            found[cycle] = sorted(place[block] for block in blocks if block in place)
        return found


def _others_stay(groups: _Groups, leaving: int, cycle: Cycle[Inst]) -> bool:
    return any(group != leaving and place <= cycle.end for place, group in groups.at.items())


def _without_repeats(steps: list[_Step[Inst]]) -> list[_Step[Inst]]:
    """Two edges into a place say as much as a thousand."""
    first = {(step.place, step.left): step for step in reversed(steps)}
    last = {(step.place, step.left): step for step in steps}
    return list(dict.fromkeys([*first.values(), *last.values()]))
