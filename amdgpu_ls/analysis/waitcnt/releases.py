"""Which events a release or an acquire must wait for, by its scope and its address spaces."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce

from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.uniformity.workgroup import flat_size_limits
from amdgpu_ls.analysis.waitcnt.needs import Need, Reason, is_lds_store
from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import FLAT, GLOBAL, LDS
from amdgpu_ls.isa.waits import Counter, counter_on, is_wait
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import Place
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.machine.wait_events import Trait, awaited_by, events_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, is_assembly, is_hand_written
from amdgpu_ls.model.ir.fences import RELEASING, Release, fences_in

_WIDE_SCOPES = ("", "agent", "cluster")
_MOST_WAITS = 6
_DEVICE_SCOPE_BIT = 16  # of `cpol`: gfx942's sc1, and gfx12's device and system scopes


def synchronises(instruction: DecodedInstr) -> bool:
    """Whether `synchronising_need` may have one for it."""
    if instruction.memory:
        return any(access.stores and access.ordering for access in instruction.memory)
    return instruction.name in families.BARRIER_SIGNAL or instruction.name in families.INVALIDATE


def synchronising_need(
    context: MachineContext, instruction: DecodedInstr, owner: MachineInstr
) -> Need | None:
    if instruction.name in families.INVALIDATE:
        if is_assembly(context):
            return _atomic_above(owner) if _reaches_beyond_workgroup(instruction) else None
        reason = Reason.INVALIDATE
        traits = _acquiring(context) if _reaches_beyond_workgroup(instruction) else Trait.NONE
    elif instruction.name in families.BARRIER_SIGNAL and is_assembly(context):
        is_habit = _waits_for_lds_at_barriers(context)
        return Need(Reason.UNLIKE_OTHER_BARRIERS, Trait.LDS.value, is_lds_store) if is_habit else None
    elif instruction.name in families.BARRIER_SIGNAL:
        reason, traits = Reason.FENCED_BARRIER, _released_at_barriers(context).get(owner, Trait.NONE)
    else:
        writes = [each for each in instruction.memory if each.stores and each.ordering]
        reason, traits = (
            Reason.RELEASE,
            reduce(Trait.__or__, [_released_at(context, each) for each in writes]),
        )
        if instruction.opcode.is_ds:  # an LDS operation cannot overtake another
            traits &= ~Trait.LDS
    return Need(reason, traits.value) if traits else None


def _reaches_beyond_workgroup(invalidate: DecodedInstr) -> bool:
    if (policy := invalidate.immediate("cpol")) is None:
        return invalidate.name not in families.WORKGROUP_INVALIDATE
    return bool(policy & _DEVICE_SCOPE_BIT)


@analysis
def _acquiring(context: MachineContext) -> Trait:
    """The atomics that an invalidate completes. A relaxed one acquires through a fence."""
    loads = counter_on(context.target, Counter.LOAD)
    events = (
        event for each in context.function.instructions if each.memory for event in events_of(each.decoded)
    )
    # The invalidate of an acquire with no result waits on the store counter alone.
    if any(event.counter is not loads and event.traits & Trait.ACQUIRES for event in events):
        return Trait.ACQUIRES
    return Trait.ACQUIRES | Trait.RELAXED


def _released_at(context: MachineContext, access: MemoryAccess) -> Trait:
    """By an atomic write's own ordering, and by the fences above all writes through its IR pointer."""
    fenced = Trait.NONE
    if access.ir_pointer:
        atomics = context.module.ask(fences_in, context.function.name).at_atomics.get(access.ir_pointer, ())
        fenced = _shared([_released_by(context, releases) for releases in atomics])
    if access.ordering not in RELEASING:
        return fenced
    if access.address_space in (FLAT, GLOBAL):
        return fenced | _released_by(context, [Release(access.scope)])
    # Nothing outside the workgroup can see LDS, and `one-as` orders it with nothing else.
    if access.address_space == LDS and access.scope in (*_WIDE_SCOPES, "workgroup"):
        return fenced | _released_by(context, [Release("workgroup")])
    return fenced


@analysis
def _released_at_barriers(context: MachineContext) -> Mapping[MachineInstr, Trait]:
    """By the fences above each. A barrier that cannot be traced to the IR gets what all those there share."""
    if context.target.has("auto-waitcnt-before-barrier"):
        return {}
    in_ir = {
        block: [_released_by(context, releases) for releases in barriers]
        for block, barriers in context.module.ask(fences_in, context.function.name).at_barriers.items()
    }
    shared = _shared([traits for barriers in in_ir.values() for traits in barriers])
    in_machine_code = defaultdict(list)
    for barrier in instructions_of(context.function, families.BARRIER_SIGNAL):
        in_machine_code[context.function.ir_blocks.get(barrier.block, "")].append(barrier)
    found: dict[MachineInstr, Trait] = {}
    for block, barriers in in_machine_code.items():
        is_traced = len(in_ir.get(block, ())) == len(barriers)
        found.update(zip(barriers, in_ir[block] if is_traced else [shared] * len(barriers), strict=True))
    return found


@analysis
def _waits_for_lds_at_barriers(context: MachineContext) -> bool:
    """Assembly has lost its fences. That no fewer barriers wait for LDS than do not stands for them."""
    counter, fenced, unfenced = counter_on(context.target, Counter.DS), 0, 0
    is_drained = is_storing = False
    for each in context.function.instructions:
        if each.name in families.BARRIER_SIGNAL:
            fenced, unfenced, is_drained = fenced + is_drained, unfenced + is_storing, False
        elif each.opcode.is_ds:
            is_drained, is_storing = False, is_storing or not each.opcode.def_count
        elif each.opcode.is_sopp and awaited_by(each.decoded).get(counter) == 0:
            is_drained, is_storing = True, False
    if is_hand_written(context) and unfenced > 1:  # people do leave stores in flight, and time them
        return False
    return fenced >= max(unfenced, 1) and not context.target.has("auto-waitcnt-before-barrier")


def _atomic_above(invalidate: MachineInstr) -> Need | None:
    """Assembly has lost its orderings. An atomic that an invalidate directly follows is one that acquires."""
    above = invalidate.block.instructions[max(0, invalidate.index - _MOST_WAITS) : invalidate.index]
    last = next((each for each in reversed(above) if not is_wait(each.name)), None)
    if last is None or not (
        last.opcode.is_vmem and (last.opcode.is_atomic_ret or last.opcode.is_atomic_no_ret)
    ):
        return None
    place = Place(last.block, last.index)
    return Need(Reason.INVALIDATE, Trait.GLOBAL.value, lambda pending: pending.place == place)


def _released_by(context: MachineContext, releases: Iterable[Release]) -> Trait:
    target, traits = context.target, Trait.NONE
    # Waves that run on one compute unit share a cache, and see each other's global accesses in order.
    spans_units = target.has("tgsplit") or ((target.generation or 0) >= 10 and not target.has("cumode"))
    for release in releases:
        scope = release.scope.removesuffix("one-as").removesuffix("-")
        if scope not in _WIDE_SCOPES and (scope != "workgroup" or _fits_one_wave(context)):
            continue
        if (scope in _WIDE_SCOPES or spans_units) and release.spaces != {"local"}:
            traits |= Trait.GLOBAL | Trait.WRITE_BACK
        # LDS is in order for all waves, so it needs a wait only to be ordered with something else.
        # A workgroup that is split over compute units has none.
        if scope == release.scope and release.spaces != {"global"} and not target.has("tgsplit"):
            traits |= Trait.LDS | Trait.FILLS_LDS
    return traits


def _shared(traits: list[Trait]) -> Trait:
    return reduce(Trait.__and__, traits) if traits else Trait.NONE


def _fits_one_wave(context: MachineContext) -> bool:
    limits = flat_size_limits(context)
    return limits is not None and limits[1] <= (context.target.wave_size or 64)
