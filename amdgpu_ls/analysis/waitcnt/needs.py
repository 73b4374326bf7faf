"""Which events must have finished before an instruction is issued, and why."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.analysis.waitcnt.scoreboard import Pending, Queue
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Counter, counter_on, is_wait
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import ASM_END, ASM_START
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.wait_events import Event, Stream, Trait, accesses_lds, is_alu, is_shared, return_paths
from amdgpu_ls.memo import analysis

_RETURN_PATHS = Trait.PLAIN | Trait.SAMPLED | Trait.RAY_TRACED
_NOT_MEMORY = (Counter.X, Counter.VM_VSRC, Counter.VA_VDST, Counter.ASYNC)
_GS_DONE, _DEALLOC_VGPRS = 3, 3  # up to gfx10, and from gfx11


class Reason(Enum):
    """An instruction with several is reported for the first."""

    ENTRY = auto()
    READ = auto()
    OVERWRITTEN_RESULT = auto()
    OVERWRITTEN_SOURCE = auto()
    OVERWRITTEN_EXEC = auto()
    OVERWRITTEN_MEMORY = auto()
    LDS_FILL = auto()
    RETURN = auto()
    BARRIER = auto()
    FENCED_BARRIER = auto()
    UNLIKE_OTHER_BARRIERS = auto()
    RELEASE = auto()
    WRITE_BACK = auto()
    INVALIDATE = auto()
    GS_DONE = auto()
    DEALLOC = auto()
    GDS = auto()
    VCCZ = auto()
    UNTRANSLATED = auto()


PRECAUTIONS = (Reason.LDS_FILL, Reason.RETURN, Reason.BARRIER, Reason.FENCED_BARRIER, Reason.RELEASE)
"""These hold in case two accesses meet. Inline assembly is how people opt out, so they stop at its edge."""


class Need(NamedTuple):
    """For the events that pass `test`, and that have one of the traits or registers if any are given."""

    reason: Reason
    traits: int = 0
    test: Callable[[Pending], object] = bool
    results: int = 0
    sources: int = 0
    register: str = ""

    def may_be_for(self, events: Event | Queue) -> bool:
        is_chosen = (
            events.traits & self.traits or events.results & self.results or events.sources & self.sources
        )
        return bool(is_chosen or not (self.traits or self.results or self.sources))

    def is_for(self, pending: Pending) -> bool:
        return self.may_be_for(pending.event) and bool(self.test(pending))


def is_lds_store(pending: Pending) -> bool:
    return pending.event.stream is Stream.LDS and not pending.event.results and bool(pending.place)


def register_needs(instruction: DecodedInstr) -> Iterator[Need]:
    def binds(pending: Pending) -> bool:
        if instruction.opcode is ASM_END:  # to name a register in later assembly is no use of it
            return not pending.assembly
        return not (pending.event.counter is Counter.VA_VDST and is_alu(instruction.opcode))

    def may_overtake(pending: Pending) -> bool:
        return binds(pending) and not _returns_behind(instruction, pending)

    for operand in accessed(instruction):
        if not (bits := operand.registers.bits):
            continue
        name = operand.name
        if not operand.is_def:
            yield Need(Reason.READ, 0, binds, results=bits, register=name)
            continue
        yield Need(Reason.OVERWRITTEN_RESULT, 0, may_overtake, results=bits, register=name)
        yield Need(Reason.OVERWRITTEN_SOURCE, 0, binds, sources=bits, register=name)
        if operand.is_exec:
            yield Need(Reason.OVERWRITTEN_EXEC, Trait.READS_EXEC.value, binds, register=name)
    # Later passes put padding and mode switches even above a function's opening wait.
    names_registers = any(operand.registers for operand in instruction.explicit) and not is_wait(
        instruction.name
    )
    if instruction.opcode.is_return or (names_registers and instruction.opcode is not ASM_START):
        yield Need(Reason.ENTRY, Trait.EXCLUSIVE.value, lambda pending: not pending.place)
        yield Need(Reason.GDS, Trait.EXCLUSIVE.value, lambda pending: pending.place and binds(pending))


def accessed(instruction: DecodedInstr) -> tuple[Operand, ...]:
    """The register operands that must be ready when it is issued."""
    opcode = instruction.opcode
    if opcode is ASM_START:  # the assembly may wait for them itself
        return ()
    if opcode.is_call or opcode.is_return:  # what runs next waits for the values that it is passed
        named = instruction.explicit[: opcode.def_count + 1 if opcode.is_call else len(opcode.operands)]
        return tuple([each for each in named if each.registers.bits])
    uses = [each for each in instruction.uses if not each.is_undef]
    if opcode.tied_source_not_read:
        pairs = zip(opcode.operands, instruction.operands, strict=False)
        for tied in (each for slot, each in pairs if slot.tied_to is not None and each in uses):
            uses.remove(tied)
    return (*instruction.defs, *uses)


@analysis
def ordering_needs(instruction: DecodedInstr) -> tuple[Need, ...]:
    """Those that go through memory or the wave's state. What a release needs is in `releases`."""
    if instruction.opcode.may_load or instruction.opcode.may_store:
        return tuple(_of_access(instruction))
    return tuple(_of_control(instruction))


def _returns_behind(load: DecodedInstr, pending: Pending) -> bool:
    """Whether its result comes by the same path as the pending one, and so cannot overtake it."""
    if not (load.opcode.is_vmem and pending.event.counter is Counter.VM):
        return False
    paths = return_paths(load)
    is_same_path = paths.bit_count() == 1 and not pending.event.traits & _RETURN_PATHS & ~paths
    return is_same_path and load.target.has("vmem-write-vgpr-in-order")


def _of_access(instruction: DecodedInstr) -> Iterator[Need]:
    opcode, memory = instruction.opcode, instruction.memory
    if instruction.name in families.ALWAYS_GDS:
        yield Need(Reason.GDS, Trait.GDS.value)
    if accesses_lds(instruction):
        # With alias information, only the same scope shows that two accesses are to the same object.
        scopes = {each.alias_scope for each in memory if each.alias_scope is not None}
        yield Need(Reason.LDS_FILL, Trait.FILLS_LDS.value, lambda p: not scopes or scopes & p.event.objects)
    if not opcode.is_smrd and (
        pointers := {each.pointer for each in memory if each.stores and each.ir_pointer}
    ):
        yield Need(Reason.OVERWRITTEN_MEMORY, Trait.SCALAR.value, lambda p: pointers & p.event.objects)
    # With no memory operand, nothing says that a store is not the release that the write-back belongs to.
    is_unexplained = opcode.is_vmem and opcode.may_store and not memory and is_shared(instruction)
    if is_unexplained or any(each.stores and each.ordering for each in memory):
        yield Need(Reason.WRITE_BACK, Trait.WRITE_BACK.value)


def _of_control(instruction: DecodedInstr) -> Iterator[Need]:
    name, opcode, target = instruction.name, instruction.opcode, instruction.target
    generation = target.generation or 0

    def is_load(pending: Pending) -> bool:
        return pending.event.counter is counter_on(target, Counter.LOAD)

    if opcode.is_return and not opcode.is_call and name not in families.END_PROGRAM:
        yield Need(Reason.RETURN, test=_outlives_return)
    elif name in families.WHOLE_BARRIER:
        if generation < 12 and not (
            target.has("auto-waitcnt-before-barrier") or target.has("back-off-barrier")
        ):
            yield Need(Reason.BARRIER)
    elif name in families.INVALIDATE_AFTER_LOADS:
        yield Need(Reason.INVALIDATE, test=is_load)
    elif name in families.SEND_MESSAGE:
        message = instruction.immediate("simm16") or 0
        if generation < 11 and message & 0xF == _GS_DONE:
            yield Need(Reason.GS_DONE, test=is_load)
        elif generation >= 11 and message == _DEALLOC_VGPRS:
            yield Need(Reason.DEALLOC, Trait.SCRATCH_STORE.value)
    elif (
        name in families.VCC_BRANCH and generation <= 7 and not any(use.is_undef for use in instruction.uses)
    ):
        yield Need(Reason.VCCZ, Trait.SCALAR.value)


def _outlives_return(pending: Pending) -> bool:
    is_left = pending.event.counter in (Counter.VS, Counter.STORE, *_NOT_MEMORY)
    return not (is_left or pending.event.traits & Trait.IDLE)
