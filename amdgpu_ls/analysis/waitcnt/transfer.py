"""The way of a scoreboard through one block."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from amdgpu_ls.analysis.waitcnt.lds_overlap import meets
from amdgpu_ls.analysis.waitcnt.needs import (
    PRECAUTIONS,
    Need,
    Reason,
    accessed,
    is_lds_store,
    ordering_needs,
    register_needs,
)
from amdgpu_ls.analysis.waitcnt.releases import synchronises, synchronising_need
from amdgpu_ls.analysis.waitcnt.scoreboard import SOURCE_COUNTERS, Pending, Queue, Scoreboard, State
from amdgpu_ls.isa.waits import Counter, Wait
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import EmittedCode, Place, emitted_code, emitted_in
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.machine.wait_events import (
    DRAIN_ALL,
    Event,
    Stream,
    Trait,
    awaited_by,
    events_of,
    expert_events_of,
    is_alu,
    sets_expert_mode,
)
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, is_assembly, is_hand_written

_EXCLUSIVE, _READS_EXEC = Trait.EXCLUSIVE.value, Trait.READS_EXEC.value


class MissingWait(NamedTuple):
    """An instruction that is issued too early."""

    place: Place
    reason: Reason
    register: str
    culprits: list[Pending]
    """The events that give it that reason, in text order."""
    wait: Wait
    """The weakest that would do, for all its reasons."""
    unordered: list[Counter]
    """The counters of `wait` on which only a wait for zero proves anything."""
    unmet: frozenset[Pending]
    pending: frozenset[Pending]
    """The events that it fails to wait for, and all that there are."""
    follows_wait: bool
    """The instruction above it waits on one of those counters."""


class Step(NamedTuple):
    """What the transfer asks of every instruction. It cannot need a queue that has none of these bits."""

    wait: Wait
    touched: int
    written: int
    traits: int
    needs_any: bool
    exempt: Counter | None
    events: tuple[Event, ...]
    sets_expert_mode: bool | None
    is_plain: bool
    """It only reads and writes registers, other than exec."""


@analysis
def checked_code(context: MachineContext) -> EmittedCode:
    return emitted_code(context.function).without(context.function.opaque_blocks, context.target)


@analysis
def step_of(instruction: DecodedInstr) -> Step:
    touched = written = 0
    for operand in accessed(instruction):
        touched |= operand.registers.bits
        if operand.is_def:
            written |= operand.registers.bits
    traits = _EXCLUSIVE | _READS_EXEC if written & EXEC.bits else _EXCLUSIVE
    events = events_of(instruction)
    if is_alu(instruction.opcode) and not instruction.opcode.is_vinterp:  # most are, and have no more to them
        is_plain = traits == _EXCLUSIVE and not events
        return Step({}, touched, written, traits, False, Counter.VA_VDST, events, None, is_plain)
    needs = ordering_needs(instruction)
    wait, mode = awaited_by(instruction), sets_expert_mode(instruction)
    needs_any = synchronises(instruction) or not all(need.traits for need in needs)
    traits = reduce(or_, [need.traits for need in needs], traits)
    is_plain = (
        traits == _EXCLUSIVE
        and mode is None
        and not (wait or events or needs_any or instruction.opcode.is_call)
    )
    return Step(wait, touched, written, traits, needs_any, None, events, mode, is_plain)


@analysis
def looks_beyond(block: MachineBlock) -> bool:
    """Whether, in MIR, `run_block` reads more than the block: other atomics and barriers, and the IR."""
    return any(map(synchronises, emitted_in(block)[0]))


def run_block(
    context: MachineContext,
    block: MachineBlock,
    state: State,
    stop: int | None = None,
    *,
    checks: bool = True,
    retired: dict[int, list[Pending]] | None = None,
) -> tuple[State, list[MissingWait]]:
    """`retired` is given what each wait retires, by its position."""
    code, board, found = checked_code(context), Scoreboard(context.target, state), []
    saturates = is_hand_written(context)
    instructions, busy = code.instructions[block], board.busy_registers()
    for position, step in enumerate(map(step_of, instructions[:stop])):
        if step.is_plain and busy is not None and not step.touched & busy:
            continue  # as most do
        wait, touched, written, traits, needs_any, exempt, events, mode, _ = step
        instruction = instructions[position]
        if wait and retired is not None:
            before = board.pending()
            board.wait(wait)
            left = set(board.pending())
            retired[position] = [each for each in before if each not in left]
        elif wait:
            board.wait(wait)
        if events and events[-1].counter is Counter.X:
            _queue_translation(board, events[-1], written)
        for counter, queue in board.queues.items() if checks else ():
            is_hit = queue.results & touched or queue.sources & written or queue.traits & traits or needs_any
            if is_hit and counter is not exempt:
                if missing := _meet_needs(context, Place(block, position), board):
                    found.append(missing)
                break
        if board.is_expert:
            events += expert_events_of(instruction)
        for event in events:
            place = Place(block, position)
            board.issue(Pending(event, place, _assembly_at(code, place)), saturates=saturates)
        if instruction.opcode.is_call:
            board.wait(DRAIN_ALL)
        elif mode is not None:
            board.set_mode(mode)
        busy = board.busy_registers()
    return board.state(), found


def _queue_translation(board: Scoreboard, own: Event, written: int) -> None:
    """The hardware drains xcnt between scalar and vector accesses, and translates vector ones in order."""
    if not (queue := board.queues.get(Counter.X)):
        return
    if any(pending.event.stream is not own.stream for pending, _ in queue.entries[-1:]):
        board.wait({Counter.X: 0})
    elif own.stream is Stream.VMEM and queue.sources & written:
        board.wait({Counter.X: min(age for each, age in queue.ages() if each.event.sources & written)})


def _meet_needs(context: MachineContext, place: Place, board: Scoreboard) -> MissingWait | None:
    """Applies the weakest wait that meets them. None if they are met already."""
    code = checked_code(context)
    instruction = code.at(place)
    above = step_of(code.at(Place(place.block, place.position - 1))).wait if place.position else {}
    needs = [*register_needs(instruction), *ordering_needs(instruction)]
    if is_assembly(context):
        needs = [_in_assembly(context, place, each) for each in needs]
    if synchronises(instruction) and (need := synchronising_need(context, instruction, code.owner(place))):
        needs.append(need)
    wait: dict[Counter, int] = {}
    unmet: list[tuple[Need, Pending]] = []
    unordered, pending = [], frozenset[Pending]()
    # A wait for an instruction to finish may spare the one for it to read its sources.
    for counter in sorted(board.queues, key=SOURCE_COUNTERS.__contains__):
        queue = board.queues[counter]
        if not (own := _unmet(needs, queue, above.get(counter), _assembly_at(code, place))):
            continue
        if not queue.is_in_order:
            unordered.append(counter)
        is_exact = queue.is_in_order and all(each.event.stream is not Stream.UNORDERED for _, each, _ in own)
        wait[counter] = min(age for _, _, age in own) if is_exact else 0
        unmet += [(need, each) for need, each, _ in own]
        pending = pending or frozenset(board.pending())
        board.wait({counter: wait[counter]})
    if not wait:
        return None
    first = min(unmet, key=lambda each: (_reason(*each).value, needs.index(each[0])))
    culprits = {each for need, each in unmet if need is first[0] and _reason(need, each) is _reason(*first)}
    return MissingWait(
        place,
        _reason(*first),
        first[0].register,
        sorted(culprits, key=lambda each: each.text_order),
        wait,
        unordered,
        frozenset(each for _, each in unmet),
        pending,
        not wait.keys().isdisjoint(above),
    )


def _in_assembly(context: MachineContext, place: Place, need: Need) -> Need:
    """It has lost the alias information that tells one buffer in LDS from another.

    And it is llc that drains every counter at a barrier: people keep loads in flight across one on purpose.
    """
    if need.reason is Reason.BARRIER and is_hand_written(context):
        return need._replace(test=is_lds_store)
    if need.reason is not Reason.LDS_FILL:
        return need
    code = checked_code(context)
    access = code.owner(place)

    def is_met(fill: Pending) -> bool:
        verdict = meets(context.function, code.owner(fill.place), access) if fill.place else False
        if verdict is None:
            doubtful_lds_accesses(context).add(access)
        return bool(verdict)

    return need._replace(test=is_met)


@analysis
def doubtful_lds_accesses(context: MachineContext) -> set[MachineInstr]:
    """Those that may or may not meet a load into LDS. `missing_waits` fills it."""
    return set()


def _unmet(
    needs: list[Need], queue: Queue, count_above: int | None, assembly: MachineInstr | None
) -> list[tuple[Need, Pending, int]]:
    found = [
        (need, pending, age)
        for need in needs
        if need.may_be_for(queue)
        for pending, age in queue.ages()
        if need.is_for(pending) and (pending.assembly is assembly or need.reason not in PRECAUTIONS)
    ]
    # Before an ordered GDS operation alone, llc takes GDS and LDS to finish in order.
    return [
        each for each in found if not (each[0].traits == Trait.GDS and count_above and each[2] >= count_above)
    ]


def _assembly_at(code: EmittedCode, place: Place) -> MachineInstr | None:
    return owner if (owner := code.owner(place)).is_inline_asm else None


def _reason(need: Need, pending: Pending) -> Reason:
    return Reason.UNTRANSLATED if pending.event.counter is Counter.X else need.reason
