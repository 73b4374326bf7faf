"""The cycles of a function, irreducible ones included, and an order in which each is one stretch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Generic

from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.memo import flow_analysis


@dataclass(eq=False, repr=False)
class Cycle(Generic[Inst]):
    header: Block[Inst]
    """Of several entries, the one that a depth-first search meets first."""
    parent: "Cycle[Inst] | None" = None
    side_entries: list[Block[Inst]] = field(default_factory=list)
    """The blocks other than the header that can be reached from outside."""
    exits: list[tuple[Block[Inst], Block[Inst]]] = field(default_factory=list)
    """The edges that leave it."""
    start: int = 0
    end: int = 0
    """Its blocks have the places from `start` up to this one, which stands for going round again."""

    @property
    def is_reducible(self) -> bool:
        return not self.side_entries


class Cycles(Generic[Inst]):
    """Blocks that the entry reaches have a place. All edges but those to a header lead to a later one."""

    def __init__(self, function: Function[Inst]) -> None:
        self.all: list[Cycle[Inst]] = []
        """Inner ones come before those around them."""
        self.innermost: dict[Block[Inst], Cycle[Inst]] = {}
        self.place: dict[Block[Inst], int] = {}
        self.at: list[Block[Inst] | Cycle[Inst]] = []
        """What has each place: a block, or the cycle that ends there."""
        self._below, finished = _search(function.blocks[:1])
        self._merged_into: dict[Cycle[Inst], Cycle[Inst]] = {}
        for block in reversed(self._below):
            self._gather(block)
        self._lay_out(finished[::-1])
        for block in self.innermost:
            for target in block.successors:
                for cycle in self.left_between(block, target):
                    cycle.exits.append((block, target))

    def contains(self, cycle: Cycle[Inst], block: Block[Inst]) -> bool:
        return cycle.start <= self.place.get(block, -1) < cycle.end

    def blocks(self, cycle: Cycle[Inst]) -> list[Block[Inst]]:
        return [block for block in self.at[cycle.start : cycle.end] if isinstance(block, Block)]

    def left_between(self, inside: Block[Inst], outside: Block[Inst]) -> Iterator[Cycle[Inst]]:
        """The cycles that hold the first block but not the second, innermost first."""
        return takewhile(lambda cycle: not self.contains(cycle, outside), self.around(inside))

    def around(self, block: Block[Inst]) -> Iterator[Cycle[Inst]]:
        cycle = self.innermost.get(block)
        while cycle:
            yield cycle
            cycle = cycle.parent

    def _gather(self, header: Block[Inst]) -> None:
        """Walk back from the edges that return to this block, taking in each inner cycle as a whole."""
        work = [block for block in header.predecessors if self._descends(block, header)]
        if not work:
            return
        cycle = self.innermost[header] = Cycle(header)
        self.all.append(cycle)
        while work:
            block = work.pop()
            if block not in self.innermost:
                self.innermost[block] = cycle
                doors = [block]
            elif (inner := self._outermost(self.innermost[block])) is not cycle:
                inner.parent = self._merged_into[inner] = cycle
                doors = [inner.header, *inner.side_entries]
            else:
                continue
            for door in doors:
                sources = [source for source in door.predecessors if source in self._below]
                inside = [source for source in sources if self._descends(source, header)]
                work += inside
                if len(inside) < len(sources):
                    cycle.side_entries.append(door)

    def _descends(self, block: Block[Inst], ancestor: Block[Inst]) -> bool:
        return block in self._below and self._below[block].start in self._below[ancestor]

    def _outermost(self, cycle: Cycle[Inst]) -> Cycle[Inst]:
        passed = []
        while cycle in self._merged_into:
            passed.append(cycle)
            cycle = self._merged_into[cycle]
        self._merged_into.update(dict.fromkeys(passed, cycle))
        return cycle

    def _lay_out(self, order: list[Block[Inst]]) -> None:
        members: dict[Cycle[Inst] | None, list[Block[Inst] | Cycle[Inst]]] = {None: []}
        for block in order:
            cycle = self.innermost.get(block)
            if cycle and cycle.header is block:
                members[cycle.parent].append(cycle)
                members[cycle] = []
            members[cycle].append(block)
        work = members[None][::-1]
        while work:
            item = work.pop()
            if isinstance(item, Block):
                self.place[item] = len(self.at)
            elif item in members:
                item.start = len(self.at)
                work += [item, *reversed(members.pop(item))]
                continue
            else:
                item.end = len(self.at)
            self.at.append(item)


def _search(roots: list[Block[Inst]]) -> tuple[dict[Block[Inst], range], list[Block[Inst]]]:
    """For each block in pre-order the numbers of its subtree, and the post-order.

    The last successor goes first, which picks the headers that LLVM prints.
    """
    below = dict.fromkeys(roots, range(0))
    finished = []
    stack = [(root, reversed(root.successors)) for root in roots]
    while stack:
        block, targets = stack[-1]
        if target := next((target for target in targets if target not in below), None):
            below[target] = range(len(below), 0)
            stack.append((target, reversed(target.successors)))
        else:
            below[block] = range(below[block].start, len(below))
            finished.append(stack.pop()[0])
    return below, finished


@flow_analysis
def cycles_of(function: Function[Inst]) -> Cycles[Inst]:
    return Cycles(function)
