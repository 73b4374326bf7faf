"""Which events are pending on the wait counters at each instruction, and where one is not waited for.

Lattice: each event that may be pending, with the least age that it has on any path (`scoreboard.State`).
Transfer: an instruction retires what it waits for, then has its needs met, and then issues its own events.
A need that no wait meets is a fault. The transfer goes on as if the weakest wait for it were there.
Meet: the union of the events, each at its lesser age.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.dataflow import check_forward, solve_forward
from amdgpu_ls.analysis.waitcnt.needs import Reason
from amdgpu_ls.analysis.waitcnt.scoreboard import Pending, Scoreboard, State
from amdgpu_ls.analysis.waitcnt.transfer import MissingWait, checked_code, looks_beyond, run_block, step_of
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Counter, Wait, merge_waits
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.wait_events import callers_events
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, is_assembly, is_entry_point

__all__ = [
    "MissingWait",
    "Pending",
    "Reason",
    "WaitOutcome",
    "awaited_loads",
    "checked_code",
    "missing_waits",
    "outcome_of",
]


class WaitOutcome(NamedTuple):
    wait: Wait
    retired: list[Pending]
    remaining: list[Pending]
    unordered: list[Counter]
    """The counters on which its count proves nothing."""


@analysis
def missing_waits(context: MachineContext) -> list[list[MissingWait]]:
    """One list per fault: the first instruction that is too early, then others that its cause explains."""
    if context.target.generation is None:
        return []
    found = check_forward(
        context.function,
        _at_entry(context),
        partial(run_block, context),
        State.meet,
        problem=None if is_assembly(context) else (run_block, context.target),
        unsettled=filter(looks_beyond, context.function.blocks),
    )
    return _by_cause(context, found)


def outcome_of(context: MachineContext, instruction: MachineInstr) -> WaitOutcome | None:
    """Of an instruction that waits, in the code as written. None where it is not reached or not read."""
    block, code = instruction.block, checked_code(context)
    if context.target.generation is None or block.has_parse_error or block not in _as_written(context):
        return None
    own = [position for position, owner in enumerate(code.owners[block]) if owner is instruction]
    if not own:
        return None
    before, after = (
        Scoreboard(
            context.target, run_block(context, block, _as_written(context)[block], stop, checks=False)[0]
        )
        for stop in (own[0], own[-1] + 1)
    )
    wait = merge_waits(*(step_of(code.instructions[block][position]).wait for position in own))
    return WaitOutcome(
        wait,
        _in_text_order([each for each in before.pending() if each not in after.pending()]),
        _in_text_order(after.pending()),
        [each for each, queue in before.queues.items() if wait.get(each) and not queue.is_in_order],
    )


def awaited_loads(context: MachineContext, block: MachineBlock) -> dict[MachineInstr, list[MachineInstr]]:
    """For each wait in the block, the loads that it is the first to wait for, the oldest first."""
    if context.target.generation is None or block.has_parse_error or block not in _as_written(context):
        return {}
    code, retired = checked_code(context), dict[int, list[Pending]]()
    run_block(context, block, _as_written(context)[block], checks=False, retired=retired)
    found = {}
    for position, events in retired.items():
        owners = dict.fromkeys(code.owner(each.place) for each in events if each.place)
        if loads := [each for each in owners if each.opcode.may_load]:
            found[code.owners[block][position]] = loads
    return found


@analysis
def _as_written(context: MachineContext) -> Mapping[MachineBlock, State]:
    run = partial(run_block, context, checks=False)
    return solve_forward(context.function, _at_entry(context), lambda *at: run(*at)[0], State.meet)


def _at_entry(context: MachineContext) -> State:
    """With no IR a function has no stated convention, and only its own word shows that it has a caller."""
    function = context.function
    returns = bool(context.calling_convention) and families.RETURN_TO_CALLER.is_among(function.opcodes)
    is_called = not is_entry_point(context) and (returns or function.is_entry_function is False)
    return State(frozenset((Pending(each), 0) for each in callers_events(context.target) if is_called))


def _in_text_order(pending: list[Pending]) -> list[Pending]:
    return sorted(pending, key=lambda each: (each.text_order, list(Counter).index(each.event.counter)))


def _by_cause(
    context: MachineContext, by_block: Mapping[MachineBlock, Sequence[MissingWait]]
) -> list[list[MissingWait]]:
    """A missing wait joins the last fault above it if one stronger wait there would have prevented both."""
    if not any(by_block.values()):
        return []
    flow = control_flow(context.function)
    faults: list[list[MissingWait]] = []
    latest: dict[MachineBlock | None, list[MissingWait]] = {None: []}
    for block in flow.order:
        fault = latest[flow.dominators.parent(block)]
        for missing in by_block.get(block, ()):
            if not fault or missing.follows_wait or not missing.unmet <= fault[0].pending:
                faults.append(fault := [])
            fault.append(missing)
        latest[block] = fault
    return faults
