"""The order that atomics give to waves, as vector clocks: what one releases, another acquires by reading."""

from bisect import bisect_left

import numpy as np

from amdgpu_ls.isa.address_spaces import LDS
from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.workgroup.trace import Event, Trace


class Handovers:
    def __init__(self, trace: Trace, trial: int, *, backwards: bool = False) -> None:
        """The waves that run one atomic together take their turns as in the run, or else `backwards`."""
        waves = np.flatnonzero(trace.run.launch.trial == trial).tolist()
        self._first = waves[0]
        self._history: dict[int, list[tuple[int, Array]]] = {
            wave: [(-1, np.zeros(len(waves), np.int64))] for wave in waves
        }
        self.flags: set[int] = set()
        """The LDS words that machine code loads atomically. Its stores to them look like any other."""
        events = trace.events
        if not any(each.is_atomic and each.access.reads for each in events):
            return
        for event in events:
            if event.is_atomic and not event.access.atomic and event.access.space == LDS:
                self.flags.update(word for wave in waves for word in _words(event, wave))
        waves = waves[::-1] if backwards else waves
        held: dict[tuple[int, int], Array] = {}
        for number, event in enumerate(events):
            for wave in waves if event.is_atomic or (self.flags and event.access.written) else ():
                words = _words(event, wave)
                places = [
                    (event.access.space, each) for each in (words if event.is_atomic else words & self.flags)
                ]
                clock = self._history[wave][-1][1]
                if event.access.reads and (found := [held[each] for each in places if each in held]):
                    clock = np.maximum(clock, np.max(found, axis=0))
                    self._history[wave].append((number, clock))
                if event.access.written:
                    own = clock.copy()
                    own[wave - self._first] = event.released[wave]
                    held.update({each: np.maximum(held.get(each, own), own) for each in places})

    def orders(self, earlier: int, wave: int, later: int, other_wave: int) -> bool:
        """Events by their numbers. What an atomic acquires orders only the accesses after it."""
        history = self._history[other_wave]
        _, clock = history[bisect_left(history, later, key=lambda each: each[0]) - 1]
        return bool(clock[wave - self._first] > earlier)


def _words(event: Event, wave: int) -> set[int]:
    address, lanes = event.access.address, event.access.lanes[wave]
    row = address[wave % len(address)]
    return set((np.broadcast_to(row, np.broadcast_shapes(row.shape, lanes.shape))[lanes] >> 2).tolist())
