"""The one fixed-point solver. States compare with `==`, and no callback may change one that it is given."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain
from operator import attrgetter
from typing import Any, Generic, TypeVar, cast

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.memo import lasting

State = TypeVar("State")
Found = TypeVar("Found")


def solve_forward(
    function: Function[Inst],
    at_entry: State,
    through: Callable[[Block[Inst], State], State],
    join: Callable[[State, State], State],
) -> dict[Block[Inst], State]:
    """The state at the top of each block that the entry reaches."""
    order = control_flow(function).order
    return _solve(order, dict.fromkeys(order[:1], at_entry), attrgetter("successors"), through, join)


class _Record(Generic[Inst, State, Found]):
    """How a forward problem was solved."""

    def __init__(self) -> None:
        self.found: dict[Block[Inst], Found] | None = None
        self.visits: dict[Block[Inst], list[tuple[State, State]]] = {}
        """What went into each block and what came out, each time."""
        self.edited: set[Block[Inst]] = set()

    def follow(self, patch: Patch) -> bool:
        self.edited.add(cast("Block[Inst]", patch.block))
        return True

    def replays(
        self, blocks: Iterable[Block[Inst]], through: Callable[[Block[Inst], State], tuple[State, Found]]
    ) -> bool:
        """If these pass on what they did, solving again would take the very same steps."""
        assert self.found is not None
        for block in blocks:
            for entering, left in self.visits.get(block, ()):
                leaving, self.found[block] = through(block, entering)
                if leaving != left:
                    return False
        return True


@lasting(_Record.follow)
def _record_of(function: Function[Inst], problem: Hashable, at_entry: Hashable) -> _Record[Inst, Any, Any]:
    return _Record()


def check_forward(
    function: Function[Inst],
    at_entry: State,
    through: Callable[[Block[Inst], State], tuple[State, Found]],
    join: Callable[[State, State], State],
    *,
    problem: Hashable = None,
    unsettled: Iterable[Block[Inst]] = (),
) -> Mapping[Block[Inst], Found]:
    """For a transfer that also finds something in each block: what it finds at the fixed point.

    With a `problem`, the solution outlives an edit that changes nothing of what its block passes on.
    `through` must then depend on that and on the block's own code alone, but for the `unsettled` blocks.
    """
    record: _Record[Inst, State, Found] = _record_of(function, problem, at_entry) if problem else _Record()
    if record.found is None or not record.replays(chain(record.edited, unsettled), through):
        record.found, record.visits, found = None, defaultdict(list), {}

        def visit(block: Block[Inst], entering: State) -> State:
            leaving, found[block] = through(block, entering)  # its last visit has its final state
            record.visits[block].append((entering, leaving))
            return leaving

        record.found = {block: found[block] for block in solve_forward(function, at_entry, visit, join)}
    record.edited.clear()
    return record.found


def solve_backward(
    function: Function[Inst],
    nothing: State,
    through: Callable[[Block[Inst], State], State],
    join: Callable[[State, State], State],
) -> dict[Block[Inst], State]:
    """The state at the bottom of each block, starting from `nothing`."""
    flow = control_flow(function)
    order = [*reversed(flow.order), *(block for block in function.blocks if block not in flow.rank)]
    return _solve(order, dict.fromkeys(order, nothing), attrgetter("predecessors"), through, join)


def _solve(
    order: Sequence[Block[Inst]],
    seeds: Mapping[Block[Inst], State],
    edges: Callable[[Block[Inst]], Sequence[Block[Inst]]],
    through: Callable[[Block[Inst], State], State],
    join: Callable[[State, State], State],
) -> dict[Block[Inst], State]:
    """States only grow, so it ends even where `through` is not monotone, given a finite `join`."""
    rank = {block: index for index, block in enumerate(order)}
    states = dict(seeds)
    queued = {rank[block] for block in states}
    # A back edge waits for the next sweep. Taking it at once would redo inner loops for each outer one.
    work = [(0, index) for index in queued]
    heapify(work)
    while work:
        sweep, index = heappop(work)
        queued.remove(index)
        block = order[index]
        leaving = through(block, states[block])
        for target in edges(block):
            if target not in states:
                states[target] = leaving
            elif leaving == states[target] or (joined := join(states[target], leaving)) == states[target]:
                continue
            else:
                states[target] = joined
            if rank[target] not in queued:
                queued.add(rank[target])
                heappush(work, (sweep + (rank[target] <= index), rank[target]))
    return states
