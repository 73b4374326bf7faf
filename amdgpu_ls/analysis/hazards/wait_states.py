"""Hazards that pass with distance: a search up every path from a second instruction, as far as they reach.

Lattice: the wait states between two instructions. Transfer: each instruction adds its own. Meet: the least.
They reach so few instructions that a search is cheaper than dataflow.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate, compress, count, repeat

from amdgpu_ls.analysis.hazards.kinds import UNREADABLE, kinds_of
from amdgpu_ls.analysis.hazards.roles import Bits
from amdgpu_ls.analysis.hazards.rules import Hazard, Padding, Pair, WaitStateHazard
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode, Place
from amdgpu_ls.machine.function import MachineBlock

Parts = Mapping[DecodedInstr, Bits]
"""The instructions that can play one part in a hazard, with the registers by which they do."""
_Path = tuple[int, Bits, Hashable]
"""The distance come, the registers still sought, and what the rule's `watch` has seen."""
_MOST_IDLE_BLOCKS = 32
"""Blocks that add no distance, as when a rule counts VALUs and they have none. This keeps it linear."""


class WaitStateSearch:
    def __init__(
        self, code: EmittedCode, rule: WaitStateHazard, firsts: Parts, seconds: Parts, padding: Padding
    ) -> None:
        self.rule = rule
        self._code, self._firsts, self._seconds, self._padding = code, firsts, seconds, padding
        self._worst: Hazard | None = None

    def suspects(self, block: MachineBlock, clock: Sequence[int]) -> Iterator[int]:
        """The second instructions that have a first one, or another block, within reach. Few do."""
        instructions, reach = self._code.instructions[block], self.rule.reach
        if not (seconds := [*compress(count(), map(self._seconds.__contains__, instructions))]):
            return
        firsts = list(map(self._firsts.get, instructions, repeat(0)))
        for position in seconds:
            top = bisect_right(clock, clock[position] - reach, 0, position) - 1
            if top < 0 or any(map(self._seconds[instructions[position]].__and__, firsts[top:position])):
                yield position

    def worst_at(self, second: Place) -> Hazard | None:
        """The first instruction that is furthest from being far enough."""
        self._worst = None
        work: deque[tuple[Place, _Path]] = deque([(second, (0, self._seconds[self._code.at(second)], 0))])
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
        instructions, padding = self._code.instructions[start.block], self._padding[start.block]
        later = self._code.at(second)
        for position in range(start.position - 1, -1, -1):
            earlier = instructions[position]
            if shared := self._firsts.get(earlier, 0) & sought:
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
    code: EmittedCode, block: MachineBlock, searches: Sequence[WaitStateSearch]
) -> list[tuple[Place, list[WaitStateSearch]]]:
    """The places that are worth a search, from the top down."""
    measures = {search.rule.counts for search in searches}
    clocks = {each: [0, *accumulate(map(each, code.instructions[block]))] for each in measures}
    found = defaultdict(list)
    for search in searches:
        for position in search.suspects(block, clocks[search.rule.counts]):
            found[position].append(search)
    return [(Place(block, position), found[position]) for position in sorted(found)]
