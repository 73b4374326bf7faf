"""A function's operations, numbered so that any set of them is one integer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from amdgpu_ls.analysis.waitcnt.operations import Operation, Stream, Trait
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, counter_limit
from amdgpu_ls.machine.registers import RegUnit


class _ByRegister:
    def __init__(self, splits_halves: bool) -> None:
        self._splits_halves = splits_halves
        self._sets: defaultdict[str, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))

    def add(self, parts: Iterable[RegUnit], operations: int) -> None:
        for key, halves in parts:
            self._sets[key][halves if self._splits_halves or key[0] == "%" else 3] |= operations

    def touching(self, parts: Iterable[RegUnit]) -> int:
        found = 0
        for key, halves in parts:
            if key in self._sets:
                for covered, operations in self._sets[key].items():
                    if covered & halves:
                        found |= operations
        return found


class EventTable:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.operations: list[Operation] = []
        # On some processors a 16-bit load rewrites the other half as well.
        splits_halves = target.has("true16") and not target.has("d16-write-vgpr32")
        self.results, self.sources = _ByRegister(splits_halves), _ByRegister(splits_halves)
        self.on_counter: defaultdict[Counter, int] = defaultdict(int)
        self.in_stream: defaultdict[Stream, int] = defaultdict(int)
        self.limits: dict[Counter, int] = {}
        self._by_traits: defaultdict[int, int] = defaultdict(int)
        self._having: dict[int, int] = {}

    def add(self, operation: Operation) -> int:
        """Returns the set that holds it alone. All are added before any set is asked for."""
        bit = 1 << len(self.operations)
        self.operations.append(operation)
        if operation.counter not in self.limits:
            self.limits[operation.counter] = counter_limit(operation.counter, self.target)
        self.on_counter[operation.counter] |= bit
        self.in_stream[operation.stream] |= bit
        self._by_traits[operation.traits] |= bit
        self.results.add(operation.results, bit)
        self.sources.add(operation.sources, bit)
        return bit

    def having(self, traits: Trait) -> int:
        """The operations with any of the traits."""
        if traits not in self._having:
            self._having[traits] = sum(found for own, found in self._by_traits.items() if own & traits)
        return self._having[traits]

    def where(self, among: int, test: Callable[[Operation], bool]) -> int:
        return sum(1 << number for number in _numbers(among) if test(self.operations[number]))

    def members(self, operations: int) -> list[Operation]:
        """In text order."""
        return [self.operations[number] for number in _numbers(operations)]

    def keeps_order(self, operations: int) -> bool:
        """Whether a count above zero tells which of these have finished.

        Those in inline assembly are left out: llc does not see them, and they can only make a wait longer.
        """
        seen = operations & ~self.having(Trait.IN_ASSEMBLY)
        streams = [stream for stream, members in self.in_stream.items() if members & seen]
        return len(streams) <= 1 and Stream.UNORDERED not in streams


def _numbers(operations: int) -> Iterator[int]:
    while operations:
        lowest = operations & -operations
        yield lowest.bit_length() - 1
        operations ^= lowest
