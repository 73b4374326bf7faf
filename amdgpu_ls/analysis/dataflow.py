"""The one fixed-point solver. States compare with `==`, and no callback may change one that it is given."""

from collections.abc import Callable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from operator import attrgetter
from typing import TypeVar

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.blocks import Block, Function, Inst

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


def check_forward(
    function: Function[Inst],
    at_entry: State,
    through: Callable[[Block[Inst], State], tuple[State, Found]],
    join: Callable[[State, State], State],
) -> dict[Block[Inst], Found]:
    """For a transfer that also finds something in each block: what it finds at the fixed point."""
    found: dict[Block[Inst], Found] = {}

    def leaving(block: Block[Inst], state: State) -> State:
        state, found[block] = through(block, state)  # its last visit has its final state
        return state

    return {block: found[block] for block in solve_forward(function, at_entry, leaving, join)}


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
