"""Which operations a release must wait for, by its scope and its address spaces."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce

from amdgpu_ls.analysis.waitcnt.fences import RELEASING, Release, fences_in
from amdgpu_ls.analysis.waitcnt.operations import Trait
from amdgpu_ls.isa.address_spaces import FLAT, GLOBAL, LDS
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.syntax.names import unquoted

_WIDE_SCOPES = ("", "agent", "cluster")


def is_barrier(opcode_name: str) -> bool:
    return opcode_name == "S_BARRIER" or opcode_name.startswith("S_BARRIER_SIGNAL")


def released_at_atomic(context: MirContext, access: MemoryAccess) -> Trait:
    """By an atomic write's own ordering, and by the fences above all writes through its IR pointer."""
    fenced = Trait.NONE
    if access.pointer.startswith(("%ir.", "@")):
        pointer = unquoted(access.pointer.removeprefix("%ir.").removeprefix("@"))
        atomics = context.module.ask(fences_in, context.function.name).at_atomics.get(pointer, ())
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
def released_at_barriers(context: MirContext) -> Mapping[MachineInstr, Trait]:
    """By the fences above each. A barrier that cannot be traced to the IR gets what all those there share."""
    in_ir = {
        block: [_released_by(context, releases) for releases in barriers]
        for block, barriers in context.module.ask(fences_in, context.function.name).at_barriers.items()
    }
    shared = _shared([traits for barriers in in_ir.values() for traits in barriers])
    in_mir = defaultdict(list)
    for instruction in context.function.instructions:
        if is_barrier(instruction.name):
            in_mir[context.function.headers[instruction.block].ir_block].append(instruction)
    found: dict[MachineInstr, Trait] = {}
    for block, barriers in in_mir.items():
        is_traced = len(in_ir.get(block, ())) == len(barriers)
        found.update(zip(barriers, in_ir[block] if is_traced else [shared] * len(barriers), strict=True))
    return found


def _released_by(context: MirContext, releases: Iterable[Release]) -> Trait:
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


def _fits_one_wave(context: MirContext) -> bool:
    largest = re.fullmatch(r"\d+,\s*(\d{1,5})", context.attributes.get("amdgpu-flat-work-group-size", ""))
    return bool(largest and int(largest[1]) <= (context.target.wave_size or 64))
