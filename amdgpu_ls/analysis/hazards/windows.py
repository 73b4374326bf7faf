"""Looks up every path from a second instruction, as far as its hazard reaches."""

from collections import deque
from collections.abc import Hashable, Mapping

from amdgpu_ls.analysis.hazards.code import Code, Place
from amdgpu_ls.analysis.hazards.hazard import Hazard, Padding
from amdgpu_ls.analysis.hazards.kinds import UNREADABLE
from amdgpu_ls.analysis.hazards.registers import Registers
from amdgpu_ls.analysis.hazards.rows import Pair, Window
from amdgpu_ls.analysis.hazards.step import Step

_Path = tuple[int, Registers, Hashable]
"""The distance come, the registers still sought, and what the row's `watch` has seen."""
_MOST_IDLE_BLOCKS = 32
"""Blocks that add no distance, as when a row counts VALUs and they have none. The bound keeps this linear."""


class WindowSearch:
    def __init__(self, code: Code, row: Window, firsts: Mapping[Step, Registers], padding: Padding) -> None:
        self._code, self._row, self._firsts, self._padding = code, row, firsts, padding
        self._worst: Hazard | None = None

    def worst_at(self, second: Place, sought: Registers) -> Hazard | None:
        """The first instruction that is furthest from being far enough."""
        self._worst = None
        work: deque[tuple[Place, _Path]] = deque([(second, (0, sought, 0))])
        shortest: dict[tuple[Place, Registers, Hashable], int] = {}
        idle = 0
        while work:
            start, path = work.popleft()
            key = start, path[1], path[2]
            if shortest.get(key, self._row.reach) <= path[0]:
                continue
            shortest[key] = path[0]
            if not (left := self._climb(start, path, second)):
                continue
            idle += left[0] == path[0]
            if left[0] > path[0] or idle <= _MOST_IDLE_BLOCKS:
                work.extend((end, left) for end in self._code.entries[start.block])
        return self._worst

    def _climb(self, start: Place, path: _Path, second: Place) -> _Path | None:
        """The path as it leaves the top of the block, if it gets there."""
        row, (distance, sought, seen) = self._row, path
        steps, padding = self._code.steps[start.block], self._padding[start.block]
        second_step = self._code.step(second)
        for position in range(start.position - 1, -1, -1):
            step = steps[position]
            if shared := self._firsts.get(step, 0) & sought:
                needed = row.needs(Pair(step, second_step, distance, seen)) if row.needs else row.reach
                if needed - distance > (self._worst.missing if self._worst else 0):
                    self._worst = Hazard(row, Place(start.block, position), second, shared, needed, distance)
                if row.nearest_only and not (sought := sought ^ shared):
                    return None
            for passed in (step, *padding[position]) if position in padding else (step,):
                if passed.kinds & UNREADABLE or (row.ends and row.ends(passed)):
                    return None
                if row.watch and (seen := row.watch(Pair(passed, second_step, distance, seen))) is None:
                    return None
                distance += row.counts(passed)
            if distance >= row.reach:
                return None
        return distance, sought, seen
