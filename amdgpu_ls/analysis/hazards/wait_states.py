"""Hazards that pass with distance: a search up every path from a second instruction, as far as they reach.

Lattice: the wait states between two instructions. Transfer: each instruction adds its own. Meet: the least.
They reach so few instructions that a search is cheaper than dataflow.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, compress, count
from operator import or_
from typing import NamedTuple

from amdgpu_ls.analysis.hazards.kinds import UNREADABLE, kinds_of
from amdgpu_ls.analysis.hazards.players import Players
from amdgpu_ls.analysis.hazards.roles import Bits
from amdgpu_ls.analysis.hazards.rules import Hazard, Padding, Pair, WaitStateHazard
from amdgpu_ls.machine.emitted import Place

_Path = tuple[int, Bits, Hashable]
"""The distance come, the registers still sought, and what the rule's `watch` has seen."""
_MOST_IDLE_BLOCKS = 32
"""Blocks that add no distance, as when a rule counts VALUs and they have none. This keeps it linear."""


class _Edges(NamedTuple):
    """In slots."""

    sources: list[tuple[int, int, int]]
    """For each block with a successor: its start, its earliest way out, and its end."""
    targets: list[tuple[int, int]]
    """For each block with a predecessor: its start and its end."""


class WaitStateSearch:
    def __init__(self, players: Players, rule: WaitStateHazard, padding: Padding) -> None:
        self.rule = rule
        self._players, self._code, self._padding = players, players.code, padding
        self._firsts, self._seconds = players.registers(rule.first), players.registers(rule.second)
        self._worst: Hazard | None = None

    def suspects(self, clock: Sequence[int], edges: _Edges) -> set[int]:
        """The slots of the second instructions that may have a first one within reach. Few do."""
        firsts, seconds, reach = self._firsts, self._seconds, self.rule.reach
        found, leaving = set[int](), 0

        def look_down(registers: Bits, start: int, end: int) -> None:
            stop = bisect_left(clock, clock[start] + reach, start, end)
            found.update(compress(count(start), map(registers.__and__, seconds[start:stop])))

        for slot in self._players.meeting(self.rule.first, self.rule.second):
            look_down(firsts[slot], slot + 1, len(seconds))
        for start, branch, end in edges.sources:
            top = max(bisect_right(clock, clock[branch] - reach, start, branch) - 1, start)
            leaving = reduce(or_, firsts[top:end], leaving)
        for start, end in edges.targets if leaving else ():
            look_down(leaving, start, end)
        return found

    def worst_at(self, second: Place) -> Hazard | None:
        """The first instruction that is furthest from being far enough."""
        self._worst = None
        sought = self._seconds[self._players.starts[second.block] + second.position]
        work: deque[tuple[Place, _Path]] = deque([(second, (0, sought, 0))])
        shortest: dict[tuple[Place, Bits, Hashable], int] = {}
        idle = 0
        while work:
            start, path = work.popleft()
            key = start, path[1], path[2]
            if shortest.get(key, self.rule.reach) <= path[0]:
                continue
            shortest[key] = path[0]
            if not (left := self._climb(start, path, second)):
                continue
            idle += left[0] == path[0]
            if left[0] > path[0] or idle <= _MOST_IDLE_BLOCKS:
                work.extend((self._code.exit(each, start.block), left) for each in start.block.predecessors)
        return self._worst

    def _climb(self, start: Place, path: _Path, second: Place) -> _Path | None:
        """The path as it leaves the top of the block, if it gets there."""
        rule, (distance, sought, seen) = self.rule, path
        instructions, padding = self._code.instructions[start.block], self._padding.get(start.block, {})
        later, firsts, offset = self._code.at(second), self._firsts, self._players.starts[start.block]
        for position in range(start.position - 1, -1, -1):
            earlier = instructions[position]
            if shared := firsts[offset + position] & sought:
                needed = rule.needs(Pair(earlier, later, distance, seen)) if rule.needs else rule.reach
                if needed - distance > (self._worst.missing if self._worst else 0):
                    self._worst = Hazard(rule, Place(start.block, position), second, shared, needed, distance)
                if rule.nearest_only and not (sought := sought ^ shared):
                    return None
            for passed in (earlier, *padding[position]) if position in padding else (earlier,):
                if kinds_of(passed) & UNREADABLE or (rule.ends and rule.ends(passed)):
                    return None
                if rule.watch and (seen := rule.watch(Pair(passed, later, distance, seen))) is None:
                    return None
                distance += rule.counts(passed)
            if distance >= rule.reach:
                return None
        return distance, sought, seen


def suspects(
    players: Players, searches: Sequence[WaitStateSearch]
) -> Iterator[tuple[Place, list[WaitStateSearch]]]:
    """The places that are worth a search, from the top down."""
    if not searches:
        return
    measures = {search.rule.counts for search in searches}
    clocks = {each: [0, *accumulate(map(each, players.instructions))] for each in measures}
    blocks, starts = [*players.starts], [*players.starts.values()]
    edges = _edges(players)
    found = defaultdict(list)
    for search in searches:
        for slot in search.suspects(clocks[search.rule.counts], edges):
            found[slot].append(search)
    for slot in sorted(found):
        number = bisect_right(starts, slot) - 1
        yield Place(blocks[number], slot - starts[number]), found[slot]


def _edges(players: Players) -> _Edges:
    code, edges = players.code, _Edges([], [])
    for block, start in players.starts.items():
        end = start + len(code.instructions[block])
        if block.successors:
            branch = min(code.exit(block, each).position for each in block.successors)
            edges.sources.append((start, start + branch, end))
        if block.predecessors:
            edges.targets.append((start, end))
    return edges
