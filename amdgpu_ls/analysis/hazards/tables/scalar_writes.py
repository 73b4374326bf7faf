"""GFX11 and GFX12: once a VALU has read an SGPR, a later write of it may be missed by the next read."""

from functools import cache

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.kinds import kinds_of
from amdgpu_ls.analysis.hazards.roles import (
    SGPRS,
    VCC,
    Bits,
    Role,
    reads,
    runs,
    writes,
)
from amdgpu_ls.analysis.hazards.rules import (
    STALE,
    PersistentHazard,
    Precondition,
    Remedy,
)
from amdgpu_ls.analysis.hazards.tables.rdna import is_gfx11_wave64
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.model.stage import Stage

_TRACKED = SGPRS | VCC
WRITERS = {
    Counter.SA_SDST: writes(k.SALU, _TRACKED),
    Counter.VA_SDST: writes(k.VALU, SGPRS),
    Counter.VA_VCC: writes(k.VALU, VCC),
}


def _read_by(kinds: k.Kinds) -> Role:
    """A caller or callee cannot know what is at risk, so a call or return stands for a read of it all."""
    return Role(
        kinds | k.HANDS_OVER, lambda instr: _TRACKED if kinds_of(instr) & k.HANDS_OVER else instr.reads.bits
    )


@cache
def _aligned_pairs(scalars: Bits) -> Bits:
    """The whole of each even-aligned pair that these registers touch."""
    return sum(15 << start for start in range(0, scalars.bit_length(), 4) if scalars >> start & 15)


def _lane_mask(instr: DecodedInstr) -> Bits:
    return VCC if "vcc" in instr.opcode.implicit_uses else instr.registers("src2").bits & _TRACKED


_READ_AS_MASK = Precondition(
    Role(k.MASK_READER, _lane_mask),
    writes(k.ANY | k.ASM_END, _TRACKED),
    "a VALU reads it as a lane mask here, which makes the next write unsafe",
)

MASK_WRITES = tuple(
    PersistentHazard(
        f"lane mask is rewritten, {counter.value}",
        is_gfx11_wave64,
        writer,
        _read_by(k.SALU | k.VALU),
        STALE,
        Remedy(counter=counter),
        precondition=_READ_AS_MASK,
    )
    for counter, writer in WRITERS.items()
)


def _is_gfx120x(target: Target) -> bool:
    return target.generation == 12 and not target.has("gfx1250-insts")


def _lets_writes_land(instr: DecodedInstr) -> bool:
    return bool(kinds_of(instr) & (k.SMEM | k.VMEM) and not kinds_of(instr) & k.FLAT)


_READ_BY_VALU = Precondition(
    Role(k.VALU, lambda instr: _aligned_pairs(instr.reads.bits & _TRACKED), unless=k.BUFFER),
    runs(k.LDS_NOP, _TRACKED),
    includes_itself=True,
    at_calls=_TRACKED,
)


def _after_valu_read(
    counter: Counter, second: Role, ended_for: Role | None, settled_by: Role | None
) -> PersistentHazard:
    return PersistentHazard(
        f"SGPR that a VALU has read is rewritten, {counter.value}",
        _is_gfx120x,
        WRITERS[counter],
        second,
        STALE,
        Remedy(counter=counter),
        ends=_lets_writes_land,
        ended_for=ended_for,
        precondition=_READ_BY_VALU,
        ended_by_armed=settled_by,
        stage=Stage.SGPR_WAITS_INSERTED,
    )


def _rewrites_vcc(kinds: k.Kinds) -> Role:
    return runs(kinds, VCC, when=lambda instr: instr.writes.bits & VCC)


# A SALU that reads a VALU's result stalls for it, and so for the results before it.
RULES = (
    *MASK_WRITES,
    _after_valu_read(Counter.SA_SDST, _read_by(k.SALU | k.VALU), _rewrites_vcc(k.VALU), None),
    _after_valu_read(Counter.VA_SDST, _read_by(k.VALU), None, reads(k.SALU, SGPRS, unless=k.HANDS_OVER)),
    _after_valu_read(
        Counter.VA_VCC, _read_by(k.VALU), _rewrites_vcc(k.SALU), reads(k.SALU, VCC, unless=k.HANDS_OVER)
    ),
)
