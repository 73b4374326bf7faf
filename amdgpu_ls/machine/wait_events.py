"""What an instruction puts on the wait counters, and what it waits for by itself."""

from collections.abc import Iterator
from enum import Enum, IntFlag, auto
from typing import NamedTuple

from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import CONSTANT, CONSTANT_32_BIT, FLAT, LDS, PRIVATE
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait, counter_limit, counter_on, is_idle_wait, is_wait, wait_limits
from amdgpu_ls.machine.decoded import IS_GLOBAL, DecodedInstr
from amdgpu_ls.machine.registers import MODE, SCC, VECTORS, VGPRS, whole_words
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis

DRAIN_ALL: Wait = dict.fromkeys(Counter, 0)
_UNSHARED_SPACES = (CONSTANT, PRIVATE, CONSTANT_32_BIT)
_POSITION_TARGETS, _PARAMETER_TARGETS = range(12, 17), range(32, 64)
_ACQUIRING = ("acquire", "acq_rel", "seq_cst")
_BEYOND_WORKGROUP = ("", "one-as", "agent", "agent-one-as")
_SCHED_MODE, _EXPERT = 26, 2
_WAIT_OPERANDS = {"waitexp": Counter.EXP, "waitvdst": Counter.VA_VDST, "waitvsrc": Counter.VM_VSRC}


class Stream(Enum):
    """Events of one stream finish in the order of their issue. Streams on one counter may overtake."""

    VMEM = auto()
    FLAT = auto()
    LDS = auto()
    GDS = auto()
    MESSAGE = auto()
    BARRIER = auto()
    POSITION = auto()
    PARAMETER = auto()
    EXPORT = auto()
    ATTRIBUTE = auto()
    VALU = auto()
    DPMACC = auto()
    TRANS = auto()
    XDL = auto()
    UNORDERED = auto()
    """Keeps no order at all: scalar memory, and up to gfx9 a flat access that may go to LDS."""

    __hash__ = object.__hash__


class Trait(IntFlag):
    NONE = 0
    GLOBAL = auto()
    """Touches global memory that another wave may write or read."""
    LDS = auto()
    GDS = auto()
    FILLS_LDS = auto()
    SCALAR = auto()
    SCRATCH_STORE = auto()
    WRITE_BACK = auto()
    ACQUIRES = auto()
    RELAXED = auto()
    """The two kinds of atomic read that see beyond the workgroup."""
    EXCLUSIVE = auto()
    """Must finish before the next instruction."""
    READS_EXEC = auto()
    """Reads exec when its turn comes, and not when it is issued."""
    PLAIN = auto()
    SAMPLED = auto()
    RAY_TRACED = auto()
    """The three paths on which vector memory writes VGPRs."""
    IDLE = auto()
    """Takes a count, and leaves nothing that later code could miss."""


class Event(NamedTuple):
    """One count on one counter. Its registers are the `bits` of a `RegisterSet`."""

    counter: Counter
    stream: Stream
    noun: str
    traits: int = 0
    results: int = 0
    sources: int = 0
    """The registers that it has yet to read."""
    objects: frozenset[str] = frozenset()
    """The alias scopes of a load into LDS, or the IR pointers of a scalar load that is not invariant."""


@analysis
def events_of(instruction: DecodedInstr) -> tuple[Event, ...]:
    """On a known processor. A flat access or a GDS operation makes two, and gfx1250 adds its translation."""
    events = [each._replace(traits=int(each.traits)) for each in _events(instruction)]
    is_access = instruction.opcode.is_smrd or (
        instruction.opcode.is_vmem and not _is_cache_operation(instruction)
    )
    if events and is_access and instruction.target.has("wait-xcnt") and events[0].stream is not Stream.LDS:
        sources = whole_words(instruction.reads.bits & ~(SCC.bits | MODE.bits))
        events.append(Event(Counter.X, events[0].stream, events[0].noun, sources=sources))
    return tuple(events)


@analysis
def expert_events_of(instruction: DecodedInstr) -> tuple[Event, ...]:
    """Those that it adds in expert scheduling mode, where the hardware tracks VGPRs between VALUs only."""
    opcode, sources = instruction.opcode, _tracked(instruction, instruction.reads.bits & VGPRS.bits)
    if is_alu(opcode):
        stream = Stream.DPMACC if instruction.name in families.DOUBLE_PRECISION else Stream.VALU
        stream = Stream.XDL if opcode.is_xdl_wmma else Stream.TRANS if opcode.is_trans else stream
        results = _tracked(instruction, instruction.writes.bits & VGPRS.bits)
        event = Event(Counter.VA_VDST, stream, "VALU operation", 0, results, sources)
        return (event, event) if instruction.name in families.SCALED_WMMA else (event,)
    if not (opcode.is_vmem or opcode.is_ds):
        return ()
    stream = Stream.FLAT if opcode.is_flat else Stream.LDS if opcode.is_ds else Stream.VMEM
    reading = Event(Counter.VM_VSRC, stream, _noun(instruction), sources=sources)
    if opcode.uses_async_cnt:
        return Event(Counter.ASYNC, Stream.VMEM, reading.noun), reading
    # A prefetch is on no other counter, and does no harm from a wrong address.
    return (reading if events_of(instruction) else reading._replace(traits=Trait.IDLE.value, sources=0),)


def awaited_by(instruction: DecodedInstr) -> Wait:
    """Counts that cannot be read are taken for zero, and an unknown instruction may wait for anything."""
    name, opcode, target = instruction.name, instruction.opcode, instruction.target
    if not instruction.is_known or is_idle_wait(name, target):
        return DRAIN_ALL
    if is_wait(name):
        wait = wait_of(instruction, target)
        return dict.fromkeys(wait_limits(name, target), 0) if wait is None else wait
    if opcode.is_vinterp or opcode.is_ldsdir:
        return {
            counter: count
            for operand, counter in _WAIT_OPERANDS.items()
            if opcode.index_of(operand) is not None
            and 0 <= (count := instruction.immediate(operand) or 0) < _no_wait(operand, counter, target)
        }
    if (opcode.is_branch or opcode.is_call or name in families.DRAINS_XCNT) and target.has("wait-xcnt"):
        return {Counter.X: 0}
    return {}


def sets_expert_mode(instruction: DecodedInstr) -> bool | None:
    """None if it leaves the scheduling mode alone. A mode that comes from a register counts as normal."""
    if instruction.name not in families.SETREG or (instruction.target.generation or 0) < 12:
        return None
    number_and_offset = (instruction.immediate("simm16") or 0) & 0x7FF
    return (instruction.immediate("imm") or 0) & 3 == _EXPERT if number_and_offset == _SCHED_MODE else None


def callers_events(target: Target) -> list[Event]:
    """A caller waits for nothing, so a function must open by draining all but the store counter."""
    counters = [Counter.LOAD, Counter.DS, Counter.KM]
    counters += [Counter.EXP] if not target.has("gfx1250-insts") else []
    counters += [Counter.SAMPLE, Counter.BVH] if target.has("image-insts") else []
    return [
        Event(counter, Stream.UNORDERED, "caller's operations", Trait.EXCLUSIVE.value)
        for counter in dict.fromkeys(counter_on(target, each) for each in counters)
    ]


def is_alu(opcode: Opcode) -> bool:
    """A VALU proper. LLVM's flag is also on the transfers between LDS and memory."""
    return opcode.is_valu and not (opcode.is_vmem or opcode.uses_tensor_cnt)


def is_async(instruction: DecodedInstr) -> bool:
    """A transfer between LDS and memory that only the program's own waits order with other accesses."""
    opcode = instruction.opcode
    return opcode.uses_async_cnt or opcode.uses_tensor_cnt or bool(instruction.immediate("IsAsync"))


def return_paths(instruction: DecodedInstr) -> Trait:
    """Those by which a vector load's result may come. None is known for a flat access."""
    opcode = instruction.opcode
    if _is_generic_flat(opcode):
        return Trait.NONE
    is_sampled = opcode.has_sampler or opcode.is_msaa or opcode.is_vsample
    path = Trait.RAY_TRACED if opcode.is_bvh else Trait.SAMPLED if is_sampled else Trait.PLAIN
    may_turn_plain = opcode.has_point_sample_accel and instruction.target.has("point-sample-accel")
    return path | Trait.PLAIN if may_turn_plain else path


def accesses_lds(instruction: DecodedInstr) -> bool:
    if instruction.opcode.is_ds:
        return not _is_gds(instruction)
    if not _is_generic_flat(instruction.opcode) or instruction.target.has("tgsplit"):
        return False
    if IS_GLOBAL in instruction.flags:
        return False
    return not instruction.memory or any(each.address_space in (FLAT, LDS) for each in instruction.memory)


def is_shared(instruction: DecodedInstr) -> bool:
    """Whether a vector memory instruction touches memory that another wave may also use."""
    opcode = instruction.opcode
    if opcode.is_flat_scratch or not (opcode.may_load or opcode.may_store):
        return False
    return not instruction.memory or any(
        access.address_space not in _UNSHARED_SPACES and "invariant" not in access.flags
        for access in instruction.memory
    )


def _events(instruction: DecodedInstr) -> Iterator[Event]:
    name, opcode, target = instruction.name, instruction.opcode, instruction.target
    if opcode.is_valu and not (opcode.is_vmem or opcode.is_ldsdir):
        return
    results = _tracked(instruction, instruction.writes.bits)
    scalar = counter_on(target, Counter.KM)
    if name in families.WRITE_BACK:
        yield Event(counter_on(target, Counter.STORE), Stream.VMEM, "cache write-back", Trait.WRITE_BACK)
    elif name in families.COUNTED_INVALIDATE:
        yield Event(Counter.LOAD, Stream.VMEM, "cache invalidate", Trait.IDLE)
    elif opcode.is_vmem and opcode.uses_vm_cnt and not opcode.is_buffer_invalidate:
        yield from _vector_memory(instruction, results)
    elif opcode.is_ds and opcode.uses_lgkm_cnt:
        yield from _data_share(instruction, results)
    elif opcode.is_exp:
        number = instruction.immediate("tgt")
        stream = Stream.PARAMETER if number in _PARAMETER_TARGETS else Stream.EXPORT
        stream = Stream.POSITION if number in _POSITION_TARGETS else stream
        yield Event(Counter.EXP, stream, "export", Trait.READS_EXEC, sources=_vector_sources(instruction))
    elif opcode.is_ldsdir:
        yield Event(Counter.EXP, Stream.ATTRIBUTE, "attribute load", results=results)
    elif name in families.MESSAGE:
        yield Event(scalar, Stream.MESSAGE, "message", results=results)
    elif name in families.BARRIER_SIGNAL_IS_FIRST:
        yield Event(scalar, Stream.BARRIER, "barrier signal", results=SCC.bits)
    elif opcode.is_smrd or name in families.GET_BARRIER_STATE:
        pointers = frozenset(
            each.pointer for each in instruction.memory if each.ir_pointer and "invariant" not in each.flags
        )
        noun = "scalar load" if results else "scalar memory operation"
        yield Event(scalar, Stream.UNORDERED, noun, Trait.SCALAR, results, objects=pointers)


def _vector_memory(instruction: DecodedInstr, results: int) -> Iterator[Event]:
    opcode, target, memory = instruction.opcode, instruction.target, instruction.memory
    traits, noun, scopes = return_paths(instruction), _noun(instruction), frozenset[str]()
    counter = Counter.BVH if Trait.RAY_TRACED in traits else Counter.LOAD
    counter = Counter.SAMPLE if Trait.SAMPLED in traits else counter
    if opcode.may_store and (not opcode.may_load or opcode.is_atomic_no_ret):
        counter = Counter.STORE
        if opcode.is_flat_scratch or any(each.address_space == PRIVATE for each in memory):
            traits |= Trait.SCRATCH_STORE
    if instruction.name in families.LOAD_INTO_LDS and not is_async(instruction):
        traits |= Trait.FILLS_LDS
        scopes = frozenset(each.alias_scope for each in memory if each.alias_scope)
    if is_shared(instruction) and not is_async(instruction):
        orderings = {each.ordering for each in memory if each.loads and each.scope in _BEYOND_WORKGROUP}
        traits |= Trait.GLOBAL if orderings.isdisjoint(_ACQUIRING) else Trait.GLOBAL | Trait.ACQUIRES
        traits |= Trait.RELAXED if "monotonic" in orderings and counter is not Counter.STORE else 0

    in_lds = accesses_lds(instruction)
    in_memory = not (in_lds and memory and all(each.address_space == LDS for each in memory))
    # Up to gfx9, the counter of the memory that a flat access does not go to drops early.
    stream = Stream.UNORDERED if in_lds and in_memory and (target.generation or 0) < 10 else None
    if in_memory:
        yield Event(counter_on(target, counter), stream or Stream.VMEM, noun, traits, results, objects=scopes)
    if in_lds:
        yield Event(counter_on(target, Counter.DS), stream or Stream.LDS, noun, Trait.LDS, results)
    if target.generation == 6 and opcode.may_store:
        data = instruction.registers("vdata").bits
        yield Event(Counter.EXP, Stream.VMEM, noun, sources=_tracked(instruction, data))


def _data_share(instruction: DecodedInstr, results: int) -> Iterator[Event]:
    opcode, noun = instruction.opcode, _noun(instruction)
    counter = counter_on(instruction.target, Counter.DS)
    if _is_gds(instruction):
        traits = Trait.GDS | Trait.EXCLUSIVE if instruction.name in families.ALWAYS_GDS else Trait.GDS
        yield Event(counter, Stream.GDS, noun, traits, results)
        yield Event(Counter.EXP, Stream.GDS, noun, Trait.READS_EXEC, sources=_vector_sources(instruction))
    elif instruction.name in families.LDS_NOP:
        yield Event(counter, Stream.LDS, noun, Trait.IDLE)
    else:
        yield Event(
            counter, Stream.LDS, noun, Trait.LDS if opcode.may_load or opcode.may_store else 0, results
        )


def _noun(instruction: DecodedInstr) -> str:
    opcode = instruction.opcode
    if instruction.name in families.LOAD_INTO_LDS:
        return "load into LDS"
    noun = "atomic" if opcode.is_atomic_ret or opcode.is_atomic_no_ret else "operation"
    if opcode.may_load != opcode.may_store:
        noun = "load" if opcode.may_load else "store"
    return f"{'GDS' if _is_gds(instruction) else 'LDS'} {noun}" if opcode.is_ds else noun


def _tracked(instruction: DecodedInstr, registers: int) -> int:
    """On some processors a 16-bit load rewrites the other half as well."""
    splits_halves = instruction.target.has("true16") and not instruction.target.has("d16-write-vgpr32")
    return registers if splits_halves else whole_words(registers)


def _vector_sources(instruction: DecodedInstr) -> int:
    return _tracked(instruction, instruction.reads.bits & VECTORS.bits)


def _no_wait(operand: str, counter: Counter, target: Target) -> int:
    return 1 if operand == "waitvsrc" else counter_limit(counter, target)


def _is_cache_operation(instruction: DecodedInstr) -> bool:
    return instruction.name in families.WRITE_BACK or instruction.name in families.INVALIDATE


def _is_generic_flat(opcode: Opcode) -> bool:
    return opcode.is_flat and not (opcode.is_flat_global or opcode.is_flat_scratch)


def _is_gds(instruction: DecodedInstr) -> bool:
    return instruction.name in families.ALWAYS_GDS or bool(instruction.immediate("gds"))
