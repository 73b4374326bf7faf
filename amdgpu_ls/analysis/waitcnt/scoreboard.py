"""The events that may be pending, each with its age: how many have followed it on its counter."""

from collections.abc import Iterable
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait, counter_limit
from amdgpu_ls.machine.emitted import Place
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.wait_events import Event, Stream, Trait

SOURCE_COUNTERS = (Counter.X, Counter.VM_VSRC)
"""They count a stage of a memory instruction, which is over when the instruction has finished."""
_MODE_COUNTERS = (Counter.VA_VDST, Counter.VM_VSRC, Counter.ASYNC)
_COMPACT_EVERY = 256
_IDLE, _EXCLUSIVE = Trait.IDLE.value, Trait.EXCLUSIVE.value


class Pending(NamedTuple):
    event: Event
    place: Place | None = None
    """None for whatever the caller left in flight."""
    assembly: MachineInstr | None = None
    """The inline assembly that it is in, where llc does not see it."""

    @property
    def noun(self) -> str:
        return f"{self.event.noun} in inline assembly" if self.assembly else self.event.noun

    @property
    def text_order(self) -> tuple[int, int]:
        return self.place.text_order if self.place else (-1, 0)


class State(NamedTuple):
    ages: frozenset[tuple[Pending, int]] = frozenset()
    is_expert: bool = False
    """Whether expert scheduling mode may be on."""

    def meet(self, other: "State") -> "State":
        if self == other:
            return self
        return State(frozenset(_youngest(self.ages | other.ages).items()), self.is_expert or other.is_expert)


class Queue:
    """What is pending on one counter, oldest first, and the union of its fields for a quick test."""

    __slots__ = ("clock", "entries", "oldest", "results", "sources", "traits")

    def __init__(self, limit: int) -> None:
        self.oldest = limit - 1
        """No wait can tell greater ages apart."""
        self.clock = self.results = self.sources = self.traits = 0
        self.entries: list[tuple[Pending, int]] = []
        """Each with the clock at its issue."""

    def add(self, pending: Pending, age: int = 0) -> None:
        self.entries.append((pending, self.clock - age))
        event = pending.event
        self.results |= event.results
        self.sources |= event.sources
        self.traits |= event.traits

    def ages(self) -> list[tuple[Pending, int]]:
        return [(pending, min(self.clock - issued, self.oldest)) for pending, issued in self.entries]

    def keep(self, ages: Iterable[tuple[Pending, int]]) -> None:
        self.entries, self.results, self.sources, self.traits = [], 0, 0, 0
        for pending, age in ages:
            self.add(pending, age)

    def compact(self) -> None:
        """One of the oldest stands for its equals, so stores that nothing waits for do not pile up."""
        if self.entries and self.clock - self.entries[0][1] >= self.oldest:
            ages = self.ages()
            old = {(each.event, each.assembly): (each, age) for each, age in ages if age == self.oldest}
            self.keep([*old.values(), *(each for each in ages if each[1] < self.oldest)])

    @property
    def is_in_order(self) -> bool:
        """Whether a count above zero tells what has finished. What llc cannot see only lengthens a wait."""
        streams = {p.event.stream for p, _ in self.entries if not (p.assembly or p.event.traits == _IDLE)}
        return len(streams) <= 1 and Stream.UNORDERED not in streams


class Scoreboard:
    """A `State` that is changed in place, on the way through one block."""

    def __init__(self, target: Target, state: State) -> None:
        self._target, self.is_expert = target, state.is_expert
        self.queues: dict[Counter, Queue] = {}
        for pending, age in sorted(state.ages, key=lambda each: (-each[1], each[0].text_order)):
            self._queue(pending.event.counter).add(pending, age)

    def state(self) -> State:
        for queue in self.queues.values():
            queue.compact()
        ages = _youngest(each for queue in self.queues.values() for each in queue.ages())
        return State(frozenset(ages.items()), self.is_expert)

    def pending(self) -> list[Pending]:
        return [pending for queue in self.queues.values() for pending, _ in queue.entries]

    def busy_registers(self) -> int | None:
        """Those that pending events have yet to read or write. None while every instruction matters."""
        registers = 0
        for queue in self.queues.values():
            if queue.traits & _EXCLUSIVE:
                return None
            registers |= queue.results | queue.sources
        return None if self.is_expert else registers

    def issue(self, pending: Pending, *, saturates: bool) -> None:
        """A wave stalls while a counter is full, so the oldest event has then finished.

        llc counts on that for expcnt alone, and `saturates` says to count on it for all.
        """
        counter = pending.event.counter
        queue = self._queue(counter)
        queue.clock += 1
        queue.add(pending)
        is_full = len(queue.entries) > 1 and queue.clock - queue.entries[0][1] > queue.oldest
        if is_full and (counter is Counter.EXP or (saturates and queue.is_in_order)):
            queue.keep(
                [(each, queue.clock - at) for each, at in queue.entries if queue.clock - at <= queue.oldest]
            )
        elif not queue.clock % _COMPACT_EVERY:
            queue.compact()

    def wait(self, wait: Wait) -> None:
        for counter, count in wait.items():
            if not (queue := self.queues.get(counter)) or (count and not queue.is_in_order):
                continue
            before = queue.entries
            if count:
                queue.keep(
                    [(p, age) for p, age in queue.ages() if age < count or p.event.stream is Stream.UNORDERED]
                )
            else:
                queue.keep(())
            if not queue.entries:
                del self.queues[counter]
            if counter not in SOURCE_COUNTERS and not self.queues.keys().isdisjoint(SOURCE_COUNTERS):
                self._release_sources({p.place for p, _ in before} - {p.place for p, _ in queue.entries})

    def set_mode(self, is_expert: bool) -> None:
        self.is_expert = is_expert
        for counter in () if is_expert else _MODE_COUNTERS:
            self.queues.pop(counter, None)

    def _release_sources(self, finished: set[Place | None]) -> None:
        """These instructions have read their sources, and so have those before them in the same stream."""
        for queue in filter(None, map(self.queues.get, SOURCE_COUNTERS)):
            ages = queue.ages()
            newest = {p.event.stream: age for p, age in ages if p.place in finished}
            queue.keep([(p, age) for p, age in ages if age < newest.get(p.event.stream, age + 1)])

    def _queue(self, counter: Counter) -> Queue:
        if counter not in self.queues:
            self.queues[counter] = Queue(counter_limit(counter, self._target))
        return self.queues[counter]


def _youngest(ages: Iterable[tuple[Pending, int]]) -> dict[Pending, int]:
    return dict(sorted(ages, key=lambda each: -each[1]))
