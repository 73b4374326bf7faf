"""Which memory operations are in flight at each instruction, and where one is not waited for.

`operations` says what an instruction puts on the counters and `needs` what it must wait for. `in_flight` is
the state that flows through the function.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.analysis.waitcnt.in_flight import InFlight
from amdgpu_ls.analysis.waitcnt.needs import Reason
from amdgpu_ls.analysis.waitcnt.operations import Operation
from amdgpu_ls.analysis.waitcnt.steps import Step, program_of
from amdgpu_ls.analysis.waitcnt.xcnt import early_overwrites
from amdgpu_ls.isa.waits import Counter, Wait, merge_waits
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MirContext

__all__ = ["Effect", "MissingWait", "Operation", "Reason", "effect_of", "missing_waits"]


class MissingWait(NamedTuple):
    """An instruction that is issued too early."""

    instruction: MachineInstr
    reason: Reason
    register: str
    culprits: list[Operation]
    """The unfinished operations that give it that reason."""
    wait: Wait
    """The weakest that would do, for all its reasons."""
    unordered: list[Counter]
    """The counters of `wait` on which only a wait for zero proves anything."""
    is_inside_assembly: bool
    """Past the first statement, where no wait can be put."""


class Effect(NamedTuple):
    wait: Wait
    retired: list[Operation]
    remaining: list[Operation]
    unordered: list[Counter]
    """The counters on which its count proves nothing."""


class _Observed(NamedTuple):
    shortfall: MissingWait
    missing: int
    in_flight: int
    has_own_wait: bool


@analysis
def missing_waits(context: MirContext) -> list[list[MissingWait]]:
    """One list per fault: the first instruction that is too early, then the others that its cause explains.

    Each shortfall assumes that those before it have got their waits.
    """
    if context.target.generation is None or not (program := program_of(context)).catalog.operations:
        return []
    by_block: dict[MachineBlock, list[_Observed]] = {}

    def through(block: MachineBlock, state: InFlight) -> InFlight:
        # A block's last visit is the one with its final state.
        observed = by_block[block] = []
        state, previous = state.copy(), None
        for step in program.steps[block]:
            if step.wait:
                state.wait(step.wait)
            if step.needed & state.operations:
                observed.append(_observe(context, step, previous, state))
                state.wait(observed[-1].shortfall.wait)
            _finish(step, state)
            previous = step
        return state

    _solve(context, through)
    return [*_by_cause(context, by_block), *([shortfall] for shortfall in _untranslated(context))]


def _untranslated(context: MirContext) -> Iterator[MissingWait]:
    if context.target.has("wait-xcnt"):
        for writer, register, operation, count in early_overwrites(program_of(context)):
            wait = {Counter.X: count}
            yield MissingWait(writer, Reason.UNTRANSLATED, register, [operation], wait, [], False)


def effect_of(context: MirContext, instruction: MachineInstr) -> Effect | None:
    """Of an instruction that waits, on a known processor. None where it is not reached or not readable."""
    block = instruction.block
    if context.target.generation is None or block.has_parse_error or block not in _as_written(context):
        return None
    catalog, steps = program_of(context).catalog, program_of(context).steps[block]
    state = _run(
        [step for step in steps if step.instruction.index < instruction.index], _as_written(context)[block]
    )
    own = [step for step in steps if step.instruction is instruction]
    wait, after = merge_waits(*(step.wait for step in own)), _run(own, state)
    issued = sum(operation for step in own for _, operation in step.issues)
    return Effect(
        wait,
        catalog.members((state.operations | issued) & ~after.operations),
        catalog.members(after.operations),
        [counter for counter, count in wait.items() if count and not state.keeps_order(counter)],
    )


@analysis
def _as_written(context: MirContext) -> Mapping[MachineBlock, InFlight]:
    steps = program_of(context).steps
    return _solve(context, lambda block, state: _run(steps[block], state))


def _solve(
    context: MirContext, through: Callable[[MachineBlock, InFlight], InFlight]
) -> dict[MachineBlock, InFlight]:
    program, unsure = program_of(context), context.function.opaque_blocks
    at_entry, nothing = InFlight(program.catalog), InFlight(program.catalog)
    for counter, operation in program.at_entry:
        at_entry.issue(counter, operation)
    return solve_forward(
        context.function,
        at_entry,
        lambda block, state: nothing if block in unsure else through(block, state),
        InFlight.join,
    )


def _run(steps: list[Step], state: InFlight) -> InFlight:
    state = state.copy()
    for step in steps:
        state.wait(step.wait)
        _finish(step, state)
    return state


def _finish(step: Step, state: InFlight) -> None:
    for counter, operation in step.issues:
        state.issue(counter, operation)
    if step.clears:
        state.clear()


def _observe(context: MirContext, step: Step, previous: Step | None, state: InFlight) -> _Observed:
    catalog, missing = program_of(context).catalog, step.needed & state.operations
    unmet = [need for need in step.needs if need.operations & state.operations]
    need = min(unmet, key=lambda each: each.reason.value)
    wait = state.weakest_wait_for(step.needed)
    is_inside = previous is not None and previous.instruction is step.instruction
    shortfall = MissingWait(
        step.instruction,
        need.reason,
        need.register,
        catalog.members(need.operations & state.operations),
        wait,
        [counter for counter in wait if not state.keeps_order(counter)],
        is_inside and step.statement is not None,
    )
    has_own_wait = previous is not None and not wait.keys().isdisjoint(previous.wait)
    return _Observed(shortfall, missing, state.operations, has_own_wait)


def _by_cause(
    context: MirContext, by_block: Mapping[MachineBlock, list[_Observed]]
) -> list[list[MissingWait]]:
    """A shortfall joins the last fault above it if one stronger wait there would have prevented both."""
    if not any(by_block.values()):
        return []
    flow = control_flow(context.function)
    faults: list[list[MissingWait]] = []
    latest: dict[MachineBlock | None, tuple[int, list[MissingWait]]] = {None: (0, [])}
    for block in flow.order:
        in_flight, fault = latest[flow.dominators.parent(block)]
        for observed in by_block.get(block, ()):
            if observed.missing & ~in_flight or observed.has_own_wait:
                in_flight, fault = observed.in_flight, []
                faults.append(fault)
            fault.append(observed.shortfall)
        latest[block] = in_flight, fault
    return faults
