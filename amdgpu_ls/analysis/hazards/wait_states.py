"""Hazards that pass with distance: a search up every path from a second instruction, as far as they reach.

Lattice: the wait states between two instructions. Transfer: each instruction adds its own. Meet: the least.
They reach so few instructions that a search is cheaper than dataflow.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import accumulate, compress, count, repeat
from operator import and_, or_

from amdgpu_ls.analysis.hazards.kinds import UNREADABLE, kinds_of
from amdgpu_ls.analysis.hazards.players import Players, all_registers
from amdgpu_ls.analysis.hazards.roles import Bits
from amdgpu_ls.analysis.hazards.rules import Hazard, Padding, Pair, WaitStateHazard
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode, Place
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.memo import analysis, keyed_analysis

_Path = tuple[int, Bits, Hashable]
"""The distance come, the registers still sought, and what the rule's `watch` has seen."""
_MOST_IDLE_BLOCKS = 32
"""Blocks that add no distance, as when a rule counts VALUs and they have none. This keeps it linear."""


class WaitStateSearch:
    def __init__(
        self,
        code: EmittedCode,
        players: Mapping[MachineBlock, Players],
        rule: WaitStateHazard,
        padding: Padding,
    ) -> None:
        self.rule = rule
        self._code, self._players, self._padding = code, players, padding
        self._worst: Hazard | None = None

    def suspects(self) -> set[Place]:
        """The second instructions that may have a first one within reach. Few do."""
        rule, found, leaving = self.rule, set[Place](), 0
        for block, players in self._players.items():
            if rule.first in players.registers:
                inside, at_bottom = _below_firsts(players, rule)
                found.update(map(Place, repeat(block), inside))
                leaving |= at_bottom if block.successors else 0
        for block, players in self._players.items() if leaving else ():
            if block.predecessors and rule.second in players.registers:
                found.update(map(Place, repeat(block), _seconds_from(0, leaving, players, rule)))
        return found

    def worst_at(self, second: Place) -> Hazard | None:
        """The first instruction that is furthest from being far enough."""
        self._worst = None
        sought = self._players[second.block].registers[self.rule.second][second.position]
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
        later, firsts = self._code.at(second), self._players[start.block].registers.get(rule.first)
        for position in range(start.position - 1, -1, -1):
            earlier = instructions[position]
            if firsts and (shared := firsts[position] & sought):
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


def suspects(searches: Sequence[WaitStateSearch]) -> list[tuple[Place, list[WaitStateSearch]]]:
    """The places that are worth a search, from the top down."""
    found = defaultdict(list)
    for search in searches:
        for place in search.suspects():
            found[place].append(search)
    return sorted(found.items(), key=lambda each: each[0].text_order)


@keyed_analysis
def _below_firsts(players: Players, rule: WaitStateHazard) -> tuple[tuple[int, ...], Bits]:
    """The block's own suspects, and the registers that may still be at risk where it branches or ends."""
    firsts, clock = players.registers[rule.first], _clock(players, rule.counts)
    wanted, found = all_registers([players], rule.second), set[int]()
    for position in compress(count(), firsts) if wanted else ():
        if firsts[position] & wanted:
            found.update(_seconds_from(position + 1, firsts[position], players, rule))
    top = max(bisect_right(clock, clock[_first_way_out(players)] - rule.reach) - 1, 0)
    return tuple(found), reduce(or_, firsts[top:], 0)


def _seconds_from(start: int, registers: Bits, players: Players, rule: WaitStateHazard) -> Iterator[int]:
    """Those within reach that share one of the registers."""
    clock = _clock(players, rule.counts)
    stop = bisect_left(clock, clock[start] + rule.reach, start)
    return compress(count(start), map(and_, repeat(registers), players.registers[rule.second][start:stop]))


@keyed_analysis
def _clock(players: Players, counts: Callable[[DecodedInstr], int]) -> list[int]:
    """The distance of each position from the top."""
    return [0, *accumulate(map(counts, players.instructions))]


@analysis
def _first_way_out(players: Players) -> int:
    code = players.instructions
    return next((position for position, each in enumerate(code) if each.opcode.is_terminator), len(code))
