"""What each instruction puts on the wait counters."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntFlag, auto
from functools import cache

from amdgpu_ls.isa.address_spaces import (
    CONSTANT,
    CONSTANT_32_BIT,
    FLAT,
    LDS,
    PRIVATE,
)
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.machine.banks import is_physical_vector
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegUnit

_UNSHARED_SPACES = (CONSTANT, PRIVATE, CONSTANT_32_BIT)
_POSITION_TARGETS, _PARAMETER_TARGETS = range(12, 17), range(32, 64)
_ALWAYS_GDS = ("DS_GWS_", "DS_ORDERED_COUNT", "DS_ADD_GS_REG_RTN", "DS_SUB_GS_REG_RTN")
_WRITE_BACKS = ("BUFFER_WBL2", "GLOBAL_WB", "GLOBAL_WBINV")
_SCALAR_UNIT_STARTS = ("S_SENDMSG", "S_GET_BARRIER_STATE", "S_BARRIER_SIGNAL_ISFIRST")
_BEFORE_GFX12 = {
    Counter.LOAD: Counter.VM,
    Counter.SAMPLE: Counter.VM,
    Counter.BVH: Counter.VM,
    Counter.STORE: Counter.VS,
    Counter.DS: Counter.LGKM,
    Counter.KM: Counter.LGKM,
}


class Stream(Enum):
    """Operations of one stream finish in the order of their issue. Streams on one counter may overtake."""

    VMEM = auto()
    LDS = auto()
    GDS = auto()
    MESSAGE = auto()
    BARRIER = auto()
    POSITION = auto()
    PARAMETER = auto()
    EXPORT = auto()
    ATTRIBUTE = auto()
    UNORDERED = auto()
    """Keeps no order at all: scalar memory, and up to gfx9 a flat access that may go to LDS."""

    __hash__ = object.__hash__


class Trait(IntFlag):
    NONE = 0
    GLOBAL = auto()
    """Touches global memory that another wave may write or read."""
    LDS = auto()
    FILLS_LDS = auto()
    SCALAR = auto()
    WRITE_BACK = auto()
    INVALIDATE = auto()
    EXCLUSIVE = auto()
    """Must finish before the next instruction."""
    READS_EXEC = auto()
    """Reads exec when its turn comes, and not when it is issued."""
    PLAIN = auto()
    SAMPLED = auto()
    RAY_TRACED = auto()
    """The three paths on which vector memory writes VGPRs."""
    SCRATCH_STORE = auto()
    IN_ASSEMBLY = auto()
    IDLE = auto()
    """Takes a count and does nothing else, so nothing waits for its sake."""


@dataclass(slots=True, eq=False)
class Operation:
    """One count on one counter. A flat access or a GDS operation makes two."""

    instruction: MachineInstr | None
    """None for whatever the caller left in flight."""
    counter: Counter
    stream: Stream
    noun: str
    traits: Trait = Trait.NONE
    results: tuple[RegUnit, ...] = ()
    sources: tuple[RegUnit, ...] = ()
    """The registers that it has yet to read."""


def counter_on(target: Target, counter: Counter) -> Counter:
    """The target's counter for what gfx12 counts on this one."""
    generation = target.generation or 0
    if generation >= 12:
        return counter
    older = _BEFORE_GFX12.get(counter, counter)
    return Counter.VM if older is Counter.VS and generation < 10 else older


@cache
def is_counted(opcode: Opcode) -> bool:
    if opcode.is_ds:
        return opcode.uses_lgkm_cnt
    if opcode.is_vmem:
        is_dropped = opcode.is_buffer_invalidate and opcode.name not in _WRITE_BACKS
        return opcode.uses_vm_cnt and not is_dropped
    return opcode.is_smrd or opcode.is_exp or opcode.is_ldsdir or opcode.name.startswith(_SCALAR_UNIT_STARTS)


def operations_of(instruction: MachineInstr, target: Target) -> list[Operation]:
    """For an instruction that `is_counted`."""
    opcode = instruction.opcode
    # Implicit results are there for liveness alone.
    results = tuple(
        part for each in instruction.operands[: opcode.def_count] if each.is_def for part in each.registers
    )
    if opcode.is_vmem:
        return _vector_memory(instruction, target, results)
    if opcode.is_ds:
        return _data_share(instruction, target, results)
    if opcode.is_exp:
        return [_export(instruction)]
    if opcode.is_ldsdir:
        return [Operation(instruction, Counter.EXP, Stream.ATTRIBUTE, "attribute load", results=results)]
    counter = counter_on(target, Counter.KM)
    if opcode.name.startswith("S_SENDMSG"):
        return [Operation(instruction, counter, Stream.MESSAGE, "message", results=results)]
    if opcode.name.startswith("S_BARRIER"):
        return [Operation(instruction, counter, Stream.BARRIER, "barrier signal", results=(("$scc", 3),))]
    noun = "scalar load" if results else "scalar memory operation"
    return [Operation(instruction, counter, Stream.UNORDERED, noun, Trait.SCALAR, results)]


def callers_operations(target: Target) -> list[Operation]:
    """A caller waits for nothing, so a function must open by draining all but the store counter."""
    counters = [Counter.LOAD, Counter.DS, Counter.KM]
    counters += [Counter.EXP] if not target.has("gfx1250-insts") else []
    counters += [Counter.SAMPLE, Counter.BVH] if target.has("image-insts") else []
    return [
        Operation(None, counter, Stream.UNORDERED, "caller's operations", Trait.EXCLUSIVE)
        for counter in dict.fromkeys(counter_on(target, each) for each in counters)
    ]


def vector_counter(opcode: Opcode, target: Target, is_store: bool) -> Counter:
    by_path = {Trait.SAMPLED: Counter.SAMPLE, Trait.RAY_TRACED: Counter.BVH}
    return counter_on(target, Counter.STORE if is_store else by_path.get(return_path(opcode), Counter.LOAD))


def return_path(opcode: Opcode) -> Trait:
    if opcode.is_bvh:
        return Trait.RAY_TRACED
    return Trait.SAMPLED if opcode.has_sampler or opcode.is_msaa or opcode.is_vsample else Trait.PLAIN


def is_generic_flat(opcode: Opcode) -> bool:
    return opcode.is_flat and not (opcode.is_flat_global or opcode.is_flat_scratch)


def may_reach_lds(instruction: MachineInstr, target: Target) -> bool:
    """For a flat access."""
    spaces = {access.address_space for access in instruction.memory} or {FLAT}
    return not spaces.isdisjoint((FLAT, LDS)) and not target.has("tgsplit")


def is_gds(instruction: MachineInstr) -> bool:
    flag = instruction.operand("gds")
    return is_always_gds(instruction.opcode) or bool(flag and flag.value)


def is_always_gds(opcode: Opcode) -> bool:
    return opcode.name.startswith(_ALWAYS_GDS)


def _vector_memory(
    instruction: MachineInstr, target: Target, results: tuple[RegUnit, ...]
) -> list[Operation]:
    opcode, generation = instruction.opcode, target.generation or 0
    if opcode.name in _WRITE_BACKS:
        counter = counter_on(target, Counter.STORE)
        return [Operation(instruction, counter, Stream.VMEM, "cache write-back", Trait.WRITE_BACK)]
    if opcode.name == "GLOBAL_INV":
        return [Operation(instruction, Counter.LOAD, Stream.VMEM, "cache invalidate", Trait.INVALIDATE)]

    fills_lds = "_LDS" in opcode.name and "_LOAD" in opcode.name
    is_store = opcode.may_store and (not opcode.may_load or opcode.is_atomic_no_ret)
    noun = "load into LDS" if fills_lds else noun_for(opcode)
    traits = Trait.FILLS_LDS if fills_lds else Trait.NONE
    if is_shared(instruction):
        traits |= Trait.GLOBAL
    is_scratch = opcode.is_flat_scratch or any(each.address_space == PRIVATE for each in instruction.memory)
    if is_store and is_scratch:
        traits |= Trait.SCRATCH_STORE
    if not is_generic_flat(opcode):
        traits |= return_path(opcode)
    if opcode.has_point_sample_accel and target.has("point-sample-accel"):
        traits |= Trait.PLAIN  # the hardware may turn it into a plain load
    counter = vector_counter(opcode, target, is_store)
    operations = [Operation(instruction, counter, Stream.VMEM, noun, traits, results)]

    if is_generic_flat(opcode) and may_reach_lds(instruction, target):
        in_lds = Operation(instruction, counter_on(target, Counter.DS), Stream.LDS, noun, Trait.LDS, results)
        if instruction.memory and all(access.address_space == LDS for access in instruction.memory):
            return [in_lds]
        if generation < 10:  # the counter of the memory that it does not go to drops early
            operations[0].stream = in_lds.stream = Stream.UNORDERED
        operations.append(in_lds)
    if generation == 6 and opcode.may_store:
        data = _vector_parts([each for each in [instruction.operand("vdata")] if each])
        operations.append(Operation(instruction, Counter.EXP, Stream.VMEM, noun, sources=data))
    return operations


def noun_for(opcode: Opcode) -> str:
    if opcode.may_load != opcode.may_store:
        return "load" if opcode.may_load else "store"
    return "atomic" if opcode.is_atomic_ret or opcode.is_atomic_no_ret else "operation"


def is_shared(instruction: MachineInstr) -> bool:
    """Whether a vector memory instruction touches memory that another wave may also use."""
    if instruction.opcode.is_flat_scratch or not (
        instruction.opcode.may_load or instruction.opcode.may_store
    ):
        return False
    return not instruction.memory or any(
        access.address_space not in _UNSHARED_SPACES and "invariant" not in access.flags
        for access in instruction.memory
    )


def _data_share(instruction: MachineInstr, target: Target, results: tuple[RegUnit, ...]) -> list[Operation]:
    opcode, counter = instruction.opcode, counter_on(target, Counter.DS)
    if not is_gds(instruction):
        traits = Trait.LDS if opcode.may_load or opcode.may_store else Trait.NONE
        traits = Trait.IDLE if opcode.name == "DS_NOP" else traits
        return [Operation(instruction, counter, Stream.LDS, f"LDS {noun_for(opcode)}", traits, results)]
    noun = f"GDS {noun_for(opcode)}"
    traits = Trait.EXCLUSIVE if is_always_gds(opcode) else Trait.NONE
    sources = _vector_parts(instruction.uses)
    return [
        Operation(instruction, counter, Stream.GDS, noun, traits, results),
        Operation(instruction, Counter.EXP, Stream.GDS, noun, Trait.READS_EXEC, sources=sources),
    ]


def _export(instruction: MachineInstr) -> Operation:
    destination = instruction.operand("tgt")
    number = destination and destination.value
    stream = Stream.EXPORT
    if number in _POSITION_TARGETS:
        stream = Stream.POSITION
    elif number in _PARAMETER_TARGETS:
        stream = Stream.PARAMETER
    sources = _vector_parts(instruction.uses)
    return Operation(instruction, Counter.EXP, stream, "export", Trait.READS_EXEC, sources=sources)


def _vector_parts(operands: Sequence[Operand]) -> tuple[RegUnit, ...]:
    return tuple(
        part
        for operand in operands
        if is_physical_vector(operand) and not (operand.is_undef or operand.is_implicit)
        for part in operand.registers
    )
