"""Order and dominance, for IR and MIR alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic

from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.memo import flow_analysis


def _depth_first_order(
    roots: Iterable[Block[Inst]], edges: Callable[[Block[Inst]], Sequence[Block[Inst]]]
) -> list[Block[Inst]]:
    """Reverse post-order of what the roots reach: but for back edges, a block precedes its targets."""
    order: list[Block[Inst]] = []
    seen: set[Block[Inst]] = set()
    for root in roots:
        # Later targets go first, so that a loop's body tends to come out before its exit.
        stack = [] if root in seen else [(root, _by_place(edges(root)))]
        seen.add(root)
        while stack:
            target = next((target for target in stack[-1][1] if target not in seen), None)
            if target is None:
                order.append(stack.pop()[0])
            else:
                seen.add(target)
                stack.append((target, _by_place(edges(target))))
    return order[::-1]


def instructions_before(instruction: Inst) -> Iterator[Inst]:
    """All that may have run before it, those of its own block first."""
    yield from instruction.block.instructions[: instruction.index]
    for block in _depth_first_order(instruction.block.predecessors, lambda block: block.predecessors):
        yield from block.instructions


def _by_place(blocks: Sequence[Block[Inst]]) -> Iterator[Block[Inst]]:
    return iter(sorted(blocks, key=lambda block: -block.index) if len(blocks) > 1 else blocks)


class Dominators(Generic[Inst]):
    """The iterative algorithm of Cooper, Harvey and Kennedy, under one virtual root."""

    def __init__(
        self,
        roots: Sequence[Block[Inst]],
        outward: Callable[[Block[Inst]], Sequence[Block[Inst]]],
        inward: Callable[[Block[Inst]], Sequence[Block[Inst]]],
    ) -> None:
        self._order = _depth_first_order(roots, outward)
        self._rank = {block: rank for rank, block in enumerate(self._order, 1)}
        sources = [[self._rank[b] for b in inward(block) if b in self._rank] for block in self._order]
        for root in roots:
            sources[self._rank[root] - 1].append(0)
        self._parents = _immediate_dominators(sources)
        # Numbering the tree in pre-order makes each subtree a range.
        self._size = [1] * len(self._parents)
        for rank in range(len(self._order), 0, -1):
            self._size[self._parents[rank]] += self._size[rank]
        self._first, free = [0] * len(self._parents), [1] * len(self._parents)
        for rank in range(1, len(self._parents)):
            self._first[rank] = free[self._parents[rank]]
            free[self._parents[rank]] += self._size[rank]
            free[rank] = self._first[rank] + 1

    def parent(self, block: Block[Inst]) -> Block[Inst] | None:
        """Its immediate dominator."""
        rank = self._parents[self._rank.get(block, 0)]
        return self._order[rank - 1] if rank else None

    def dominates(self, above: Block[Inst], below: Block[Inst]) -> bool:
        if above not in self._rank or below not in self._rank:
            return above is below
        top = self._rank[above]
        return 0 <= self._first[self._rank[below]] - self._first[top] < self._size[top]


def _immediate_dominators(sources: list[list[int]]) -> list[int]:
    parents = [0] + [-1] * len(sources)
    changed = True
    while changed:
        changed = False
        for rank, ranks in enumerate(sources, 1):
            common, *others = sorted((other for other in ranks if parents[other] >= 0), reverse=True)
            for other in others:
                while other != common:
                    other, common = (parents[other], common) if other > common else (other, parents[common])
            changed |= parents[rank] != common
            parents[rank] = common
    return parents


class ControlFlow(Generic[Inst]):
    def __init__(self, function: Function[Inst]) -> None:
        self._blocks = function.blocks
        self.order = _depth_first_order(function.blocks[:1], lambda block: block.successors)
        """The blocks that the entry reaches, in reverse post-order."""
        self.rank = {block: rank for rank, block in enumerate(self.order)}

    def place(self, block: Block[Inst]) -> int:
        """Its rank. Those that the entry does not reach come last, in text order."""
        return self.rank.get(block, len(self.rank) + block.index)

    @cached_property
    def dominators(self) -> Dominators[Inst]:
        return Dominators(self._blocks[:1], lambda block: block.successors, lambda block: block.predecessors)

    @cached_property
    def post_dominators(self) -> Dominators[Inst]:
        """Blocks that reach no exit are post-dominated by nothing."""
        exits = [block for block in self.order if not block.successors]
        return Dominators(exits, lambda block: block.predecessors, lambda block: block.successors)


@flow_analysis
def control_flow(function: Function[Inst]) -> ControlFlow[Inst]:
    return ControlFlow(function)
