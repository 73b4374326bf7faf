"""Sync dependence: where lanes that part at a branch meet again, and which cycles they leave apart.

Each edge of the branch starts a *group* of lanes. The groups move forward through the places of `Cycles`,
the hindmost first, until one is left. Where two arrive, the place is a join and they go on as a new group.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import Generic

from amdgpu_ls.analysis.control_flow import control_flow
from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.model.blocks import Block, Function, Inst

_MOST_PLACES_REMEMBERED = 6


@dataclass
class Effects(Generic[Inst]):
    """What one divergent branch does. What was reported for an earlier branch may be left out."""

    joins: list[Block[Inst]] = field(default_factory=list)
    left_apart: list[Cycle[Inst]] = field(default_factory=list)
    """Cycles that lanes leave in different iterations."""
    out_of_step: list[Cycle[Inst]] = field(default_factory=list)
    """Irreducible cycles in which lanes cannot be said to be in the same iteration."""


class _Groups:
    """Which group waits at which place."""

    def __init__(self) -> None:
        self.at: dict[int, int] = {}
        self.joins: set[int] = set()
        self._queue: list[int] = []
        self._sizes = Counter[int]()

    @property
    def have_met(self) -> bool:
        return len(self._sizes) < 2

    def send(self, group: int, place: int) -> None:
        waiting = self.at.get(place)
        if waiting == group or place in self.joins:
            return
        if waiting is None:
            heappush(self._queue, place)
        else:
            self._forget(waiting)
            self.joins.add(place)
            group = place
        self.at[place] = group
        self._sizes[group] += 1

    def take_hindmost(self) -> tuple[int, int]:
        place = heappop(self._queue)
        self._forget(group := self.at.pop(place))
        return place, group

    def pattern(self) -> tuple[tuple[int, int], ...]:
        """Equal for two walks whose remaining steps are the same."""
        names: dict[int, int] = {}
        return tuple((place, names.setdefault(group, place)) for place, group in sorted(self.at.items()))

    def _forget(self, group: int) -> None:
        self._sizes[group] -= 1
        if not self._sizes[group]:
            del self._sizes[group]


class SyncDependence(Generic[Inst]):
    def __init__(self, function: Function[Inst]) -> None:
        self._cycles = cycles_of(function)
        self._flow = control_flow(function)
        self._walked: set[tuple[tuple[int, int], ...]] = set()
        self._left_apart: set[Cycle[Inst]] = set()
        self._steps: dict[int, list[tuple[int | None, Cycle[Inst] | None]]] = {}
        self._is_reducible = all(cycle.is_reducible for cycle in self._cycles.all)

    def effects_of(self, branch: Block[Inst]) -> Effects[Inst]:
        effects, groups = Effects[Inst](), _Groups()
        if branch not in self._cycles.place:
            return effects
        for number, target in enumerate(branch.successors):
            place, left = self._follow(branch, target)
            if left:
                self._leave_apart(left, effects)
            if place is not None:
                groups.send(-1 - number, place)
        while not groups.have_met and self._is_new(groups):
            here, group = groups.take_hindmost()
            for place, left in self._steps_from(here):
                if left and left not in self._left_apart and _others_stay(groups, group, left):
                    self._leave_apart(left, effects)
                if place is not None:
                    groups.send(group, place)
        for place in sorted(groups.joins):
            self._join(branch, place, effects)
        return effects

    def _is_new(self, groups: _Groups) -> bool:
        """A chain of early exits would otherwise be walked once for each of them."""
        if len(groups.at) > _MOST_PLACES_REMEMBERED or not self._is_reducible:
            return True
        count = len(self._walked)
        self._walked.add(groups.pattern())
        return len(self._walked) > count

    def _leave_apart(self, cycle: Cycle[Inst], effects: Effects[Inst]) -> None:
        if cycle not in self._left_apart:
            self._left_apart.add(cycle)
            effects.left_apart.append(cycle)

    def _join(self, branch: Block[Inst], place: int, effects: Effects[Inst]) -> None:
        item = self._cycles.at[place]
        block = item.header if isinstance(item, Cycle) else item
        effects.joins.append(block)
        cycle = self._cycles.innermost.get(block)
        if not cycle or cycle.is_reducible:
            return
        if not self._cycles.contains(cycle, branch):
            effects.out_of_step.append(cycle)
        elif not self._is_above(branch, block):
            # Had another entry been taken for the header, the lanes would meet in another iteration.
            while cycle and not cycle.is_reducible and not self._is_above(cycle.header, block):
                effects.out_of_step.append(cycle)
                cycle = cycle.parent

    def _is_above(self, block: Block[Inst], other: Block[Inst]) -> bool:
        return block is not other and self._flow.dominators.dominates(block, other)

    def _steps_from(self, place: int) -> list[tuple[int | None, Cycle[Inst] | None]]:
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
            self._steps[place] = list(dict.fromkeys(steps))
        return self._steps[place]

    def _follow(self, source: Block[Inst], target: Block[Inst]) -> tuple[int | None, Cycle[Inst] | None]:
        """The next place where anything can happen, and the outermost cycle that the edge leaves."""
        cycles = self._cycles
        left = [None, *cycles.left_between(source, target)][-1]
        while len(target.predecessors) == 1 and len(target.successors) < 2 and target.index:
            if not target.successors:
                return None, left
            source, target = target, target.successors[0]
        if entered := [None, *cycles.left_between(target, source)][-1]:
            return entered.start, left
        cycle = cycles.innermost.get(target)
        return cycle.end if cycle and cycle.header is target else cycles.place[target], left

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
