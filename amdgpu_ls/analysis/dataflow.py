"""The one fixed-point solver. States compare with `==`, and no callback may change one that it is given."""

from collections.abc import Callable, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import TypeVar

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.blocks import Block, Function, Inst

State = TypeVar("State")


def solve_forward(
    function: Function[Inst],
    at_entry: State,
    through: Callable[[Block[Inst], State], State],
    join: Callable[[State, State], State],
    along: Callable[[Block[Inst], Block[Inst], State], State | None] | None = None,
) -> dict[Block[Inst], State]:
    """The state at the top of each block that the entry reaches.

    `along` adapts a state to one edge, as phis need. Its None says that the edge is never taken.
    """
    order = control_flow(function).order
    return _solve(order, dict.fromkeys(order[:1], at_entry), lambda b: b.successors, through, join, along)


def solve_backward(
    function: Function[Inst],
    nothing: State,
    through: Callable[[Block[Inst], State], State],
    join: Callable[[State, State], State],
    along: Callable[[Block[Inst], Block[Inst], State], State | None] | None = None,
) -> dict[Block[Inst], State]:
    """The state at the bottom of each block, starting from `nothing`. `along` gets the later block first."""
    flow = control_flow(function)
    order = [*reversed(flow.order), *(block for block in function.blocks if block not in flow.rank)]
    return _solve(order, dict.fromkeys(order, nothing), lambda b: b.predecessors, through, join, along)


def _solve(
    order: Sequence[Block[Inst]],
    seeds: Mapping[Block[Inst], State],
    edges: Callable[[Block[Inst]], Sequence[Block[Inst]]],
    through: Callable[[Block[Inst], State], State],
    join: Callable[[State, State], State],
    along: Callable[[Block[Inst], Block[Inst], State], State | None] | None,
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
            arriving = along(block, target, leaving) if along else leaving
            if arriving is None:
                continue
            if target in states:
                arriving = join(states[target], arriving)
                if arriving == states[target]:
                    continue
            states[target] = arriving
            if rank[target] not in queued:
                queued.add(rank[target])
                heappush(work, (sweep + (rank[target] <= index), rank[target]))
    return states
