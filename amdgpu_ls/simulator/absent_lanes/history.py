"""When each lane was last on, and what turned it off."""

from collections import deque
from collections.abc import Hashable, Iterable

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Flags, in_any

_MOST_PARTINGS = 512


class History:
    """A lane lacks a value if it has been off ever since that was written."""

    def __init__(self, started: Flags) -> None:
        """`started` has the lanes that have the function's arguments."""
        self._time = 0
        self._last_on: Array = np.where(started, 0, -1)
        self._written: dict[Hashable, Array] = {}
        self._partings: deque[tuple[Instruction, Flags]] = deque(maxlen=_MOST_PARTINGS)
        self.lanes: Flags = np.zeros_like(started)
        self._has_all_lanes = True
        self._running: Flags = self.lanes[:, :1]

    def go_on(self, lanes: Flags) -> None:
        """These are on from here."""
        if lanes is not self.lanes:
            self._last_on = np.where(self.lanes, self._time, self._last_on)
            self.lanes, self._running = lanes, in_any(lanes)
            self._has_all_lanes = bool((lanes == self._running).all())
            self._time += 1

    def may_part_at(self, instruction: Instruction) -> None:
        self._partings.append((instruction, self.lanes))

    def write(self, key: Hashable, *, in_all_lanes: bool = False) -> None:
        if in_all_lanes or self._has_all_lanes:
            if key in self._written:
                self._written[key] = np.where(self._running, 0, self._written[key])
        else:
            self._written[key] = np.where(self._running, self._time, self._written.get(key, 0))

    def copy(self, key: Hashable, sources: Iterable[Hashable]) -> None:
        self._written[key] = np.where(self._running, self._latest(sources), self._written.get(key, 0))

    def lacking(self, keys: Iterable[Hashable]) -> Flags:
        return np.less(self._last_on, self._latest(keys)) & ~self.lanes

    def parting(self, wave: int, one: int, other: int) -> Instruction | None:
        """The last place at which the two lanes were together."""
        return next(
            (at for at, lanes in reversed(self._partings) if lanes[wave, one] and lanes[wave, other]), None
        )

    def _latest(self, keys: Iterable[Hashable]) -> Array:
        latest: Array = np.zeros((1, 1), int)
        for key in keys:
            latest = np.maximum(latest, self._written.get(key, 0))
        return latest
