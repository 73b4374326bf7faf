"""The operations that may be in flight at one point, on any path."""

from functools import reduce
from itertools import zip_longest
from operator import or_
from typing import Self

from amdgpu_ls.analysis.waitcnt.event_table import EventTable
from amdgpu_ls.analysis.waitcnt.operations import Stream
from amdgpu_ls.isa.waits import Counter, Wait

Queue = tuple[int, ...]
"""Entry N is the set of operations that N later ones on the counter have followed. The fewest counts."""


class InFlight:
    """`issue`, `wait` and `clear` change it in place, so the solver's states are copied first."""

    __slots__ = ("_catalog", "_queues", "operations")

    def __init__(
        self, catalog: EventTable, queues: dict[Counter, Queue] | None = None, operations: int = 0
    ) -> None:
        self._catalog = catalog
        self._queues = queues or {}
        self.operations = operations

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InFlight) and self._queues == other._queues

    def copy(self) -> Self:
        return type(self)(self._catalog, dict(self._queues), self.operations)

    def join(self, other: Self) -> Self:
        if self == other:
            return self
        queues = {
            counter: _youngest(self._queues.get(counter, ()), other._queues.get(counter, ()))
            for counter in self._queues | other._queues
        }
        return type(self)(self._catalog, queues, self.operations | other.operations)

    def issue(self, counter: Counter, operation: int) -> None:
        queue = (operation, *self._queues.get(counter, ()))
        is_full = len(queue) > self._catalog.limits[counter]
        if is_full and counter is Counter.EXP:  # the wave stalls until the oldest has finished
            self.operations &= ~queue[-1] | reduce(or_, queue[:-1])
            queue = queue[:-1]
        elif is_full:  # no wait can tell older ones apart
            queue = (*queue[:-2], queue[-2] | queue[-1])
        self._queues[counter] = queue
        self.operations |= operation

    def wait(self, wait: Wait) -> None:
        for counter, count in wait.items():
            if count >= len(queue := self._queues.get(counter, ())):
                continue
            pending = self.operations & self._catalog.on_counter[counter]
            if count == 0:
                del self._queues[counter]
                self.operations ^= pending
            elif self._catalog.keeps_order(pending):
                unordered = pending & self._catalog.in_stream[Stream.UNORDERED]
                queue = self._queues[counter] = (*queue[: count - 1], queue[count - 1] | unordered)
                self.operations ^= pending ^ reduce(or_, queue)

    def clear(self) -> None:
        self._queues, self.operations = {}, 0

    def weakest_wait_for(self, operations: int) -> Wait:
        return {
            counter: next(age for age, members in enumerate(queue) if members & wanted)
            if self.keeps_order(counter) and not wanted & self._catalog.in_stream[Stream.UNORDERED]
            else 0
            for counter, queue in self._queues.items()
            if (wanted := operations & self.operations & self._catalog.on_counter[counter])
        }

    def keeps_order(self, counter: Counter) -> bool:
        return self._catalog.keeps_order(self.operations & self._catalog.on_counter[counter])


def _youngest(first: Queue, second: Queue) -> Queue:
    """Each operation at its least age, so that a loop settles in a few rounds and not one per count."""
    queue, seen = [], 0
    for left, right in zip_longest(first, second, fillvalue=0):
        both = seen | left | right
        queue.append(both ^ seen)
        seen = both
    while queue and not queue[-1]:
        queue.pop()
    return tuple(queue)
