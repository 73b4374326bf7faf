"""GFX10 and later, where the hardware tracks dependencies and these are the cases that it misses."""

import re
from typing import NamedTuple

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.kinds import kinds_of
from amdgpu_ls.analysis.hazards.roles import (
    EXEC,
    SCALARS,
    VGPRS,
    Bits,
    Role,
    drains,
    one_of,
    operand,
    reads,
    runs,
    sources,
    touches,
    valus,
    writes,
)
from amdgpu_ls.analysis.hazards.rules import (
    OLD_LANES,
    OVERWRITES,
    STALE,
    Pair,
    PersistentHazard,
    Precondition,
    Remedy,
    WaitStateHazard,
    generations,
    having,
)
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, wait_limits
from amdgpu_ls.machine.decoded import DecodedInstr

V_NOP = Remedy(("V_NOP_e32",))
ANY_VALU = Remedy(("V_MOV_B32_e32", "$vgpr0", "$vgpr0"))
"""The fix takes a register that the second instruction reads."""

_GFX1250 = having("gfx1250-insts")
_DRAINS_VALUS = one_of(k.VMEM | k.DS | k.EXPORT, or_wait=Counter.VA_VDST)
_WAIT_FOR_VALUS = Remedy(counter=Counter.VA_VDST)
_CLASH = "this may change {register} while {first} still uses it"
_LONG_NSA_ADDRESSES = 6  # they make the instruction 16 bytes long
_STATUS_REGISTERS = (2, 4, 17, 18)  # STATUS, STATE_PRIV and the two with exception flags
_SLOW_MATRIX_CORES = ("gfx1251", "gfx12-5-generic")
# The VALUs that run beside a WMMA, as LLVM 24 has them: on gfx1250, and with slow matrix cores.
_BESIDE_WMMA = {
    "SWMMAC.*_IU": (4, 16),
    "SWMMAC": (2, 8),
    "_IU": (8, 16),
    "16X16X64|F8F6F4_f4_f4": (1, 8),
    "16X16X32|F8F6F4_f4": (4, 8),
    "": (4, 16),
}


def is_gfx11_wave64(target: Target) -> bool:
    return target.generation == 11 and target.wave_size == 64


def _results(instr: DecodedInstr) -> Bits:
    return sum({each.registers.bits for each in instr.explicit if each.is_def})


def _vector_sources(instr: DecodedInstr) -> set[Bits]:
    uses = (each for each in instr.explicit if not (each.is_def or each.is_undef))
    return {bits for each in uses if (bits := each.registers.bits & VGPRS)}


def _lets_memory_read_sources(instr: DecodedInstr) -> bool:
    waits_for_all = drains(instr, Counter.VM, Counter.EXP, Counter.LGKM)
    return bool(kinds_of(instr) & k.VALU) or waits_for_all or drains(instr, Counter.VM_VSRC)


def _frees_parameter_target(instr: DecodedInstr) -> bool:
    return _lets_memory_read_sources(instr) or instr.opcode.is_exp or instr.immediate("waitvsrc") == 0


def _lets_scalar_loads_read_sources(instr: DecodedInstr) -> bool:
    is_scalar_work = kinds_of(instr) & k.SALU and not kinds_of(instr) & (k.SOPP | k.NO_SCALAR_WORK)
    return bool(is_scalar_work) or drains(instr, Counter.LGKM)


def _across_branch(name: str, earlier: k.Kinds, later: k.Kinds) -> PersistentHazard:
    either = runs(k.DS | k.VMEM)
    settles = runs(k.ANY, when=lambda instr: either.of(instr) or drains(instr, Counter.VS))
    precondition = Precondition(runs(earlier), settles, "the earlier access")
    return PersistentHazard(
        name,
        having("lds-branch-vmem-war-hazard"),
        runs(k.BRANCH),
        runs(later),
        "this may overtake the memory access of the other kind that comes before {first}",
        Remedy(counter=Counter.VS),
        ends=either.of,
        precondition=precondition,
    )


def _is_long_nsa(instr: DecodedInstr) -> bool:
    return instr.opcode.index_of(f"vaddr{_LONG_NSA_ADDRESSES - 1}") is not None


def _at_most_one_transcendental(pair: Pair) -> int | None:
    passed = pair.seen + bool(kinds_of(pair.first) & k.TRANS)
    return passed if passed <= 1 else None


def _before_parameter_load(pair: Pair) -> int:
    """Transcendentals finish out of order, so with one in flight only a wait for none is sure."""
    allowed = pair.second.immediate("waitvdst") or 0
    return allowed + pair.distance if pair.seen or kinds_of(pair.first) & k.TRANS else allowed


class _Forwarding(NamedTuple):
    """What lies between the older of a VALU's two sources and that VALU. Distances count VALUs."""

    newer: Bits = 0
    newer_distance: int | None = None
    has_exec_write: bool = False


def _several_vgprs(instr: DecodedInstr) -> Bits:
    return sources(instr) & VGPRS if len(_vector_sources(instr)) > 1 else 0


def _watch_forwarding(pair: Pair) -> _Forwarding | None:
    instr, seen = pair.first, pair.seen or _Forwarding()
    if kinds_of(instr) & k.VALU and instr.writes.bits & sources(pair.second) & VGPRS:
        written = sum(each for each in _vector_sources(pair.second) if each & instr.writes.bits)
        distance = pair.distance if seen.newer_distance is None else seen.newer_distance
        return _Forwarding(seen.newer | written, distance, seen.has_exec_write)
    if seen.newer_distance is None:
        return seen if pair.distance + valus(instr) <= 4 else None
    return seen._replace(has_exec_write=True) if instr.opcode.is_salu and instr.writes.bits & EXEC else seen


def _before_mixed_sources(pair: Pair) -> int:
    seen = pair.seen or _Forwarding()
    is_other_source = pair.first.writes.bits & sources(pair.second) & VGPRS & ~seen.newer
    if seen.newer_distance is None or not (seen.has_exec_write and is_other_source):
        return 0
    return pair.distance + 1 if pair.distance - seen.newer_distance - 1 <= 2 else 0


def _matrix_inputs(instr: DecodedInstr) -> Bits:
    index = instr.registers("src2").bits if instr.opcode.is_swmmac else 0
    return instr.registers("src0").bits | instr.registers("src1").bits | index


def _beside_wmma(pair: Pair) -> int:
    first = pair.first
    counts = next(counts for pattern, counts in _BESIDE_WMMA.items() if re.search(pattern, first.opcode.name))
    return counts[first.target.cpu in _SLOW_MATRIX_CORES] + bool(kinds_of(pair.second) & k.WMMA)


def _held_by_wmma(instr: DecodedInstr) -> Bits:
    """LLVM leaves out C, which shows only where C is not also the result."""
    return instr.writes.bits | _matrix_inputs(instr) | instr.registers("src2").bits


def _is_busy(instr: DecodedInstr) -> bool:
    return not drains(instr, *wait_limits("S_WAITCNT_DEPCTR", instr.target))


def _reads_status(instr: DecodedInstr) -> bool:
    return (instr.immediate("simm16") or 0) % 64 in _STATUS_REGISTERS


_NOT_A_SOURCE_WAIT = runs(k.ANY, when=lambda instr: not drains(instr, Counter.VM_VSRC))
_NOT_BESIDE_WMMA = k.WMMA | k.LOAD_INTO_LDS

# fmt: off
RULES: tuple[WaitStateHazard | PersistentHazard, ...] = (
    PersistentHazard("memory source overwritten by SALU", having("vmem-to-scalar-write-hazard"),
        reads(k.VMEM | k.DS, SCALARS), Role(k.SALU | k.SMEM, _results), OVERWRITES,
        Remedy(counter=Counter.VM_VSRC), ends=_lets_memory_read_sources),
    PersistentHazard("scalar load's source overwritten by VALU", having("smem-to-vector-write-hazard"),
        reads(k.SMEM), writes(k.VALU, SCALARS), OVERWRITES, Remedy(("S_MOV_B32", "$sgpr_null", 0)),
        ends=_lets_scalar_loads_read_sources),
    PersistentHazard("exec overwritten by VALU", having("vcmpx-exec-war-hazard"),
        reads(k.ANY, EXEC, unless=k.VALU), writes(k.VALU, EXEC), OVERWRITES, Remedy(counter=Counter.SA_SDST),
        ends=writes(k.VALU, SCALARS, unless=k.LANE_READ).of),
    _across_branch("LDS, branch, VMEM", k.DS, k.VMEM),
    _across_branch("VMEM, branch, LDS", k.VMEM, k.DS),
    WaitStateHazard("long image instruction to buffer access", having("nsa-to-vmem-bug"),
        runs(k.IMAGE, when=_is_long_nsa),
        runs(k.BUFFER, when=lambda instr: (instr.immediate("offset") or 0) & 6),
        "the hardware can misread this offset directly after {first}", 1),
    WaitStateHazard("float atomic to S_DENORM_MODE", generations(10, 10),
        runs(k.FP_ATOMIC), runs(k.DENORM_MODE), "this may change the mode before {first} has read it", 3,
        ends=one_of(k.VALU | k.COUNTER_WAIT)),
    PersistentHazard("V_CMPX to V_PERMLANE", having("vcmpx-permlane-hazard"),
        runs(k.CMPX, EXEC), runs(k.PERMLANE, EXEC), OLD_LANES, ANY_VALU,
        ends=runs(k.VALU, unless=k.VALU_NOP).of),

    WaitStateHazard("transcendental result to VALU on GFX11", having("valu-trans-use-hazard"),
        writes(k.TRANS, VGPRS), reads(k.VALU), STALE, 6, counts=valus, ends=_DRAINS_VALUS,
        watch=_at_most_one_transcendental, remedy=_WAIT_FOR_VALUS),
    WaitStateHazard("sources from both sides of an exec write", is_gfx11_wave64,
        writes(k.VALU, VGPRS), Role(k.VALU, _several_vgprs),
        "this may read {register} before {first} has written it, as exec changes between its two sources", 8,
        _before_mixed_sources, valus, _DRAINS_VALUS, _watch_forwarding, writes(k.SALU, EXEC),
        remedy=_WAIT_FOR_VALUS),
    WaitStateHazard("WMMA result to A or B", generations(11, 12),
        writes(k.WMMA), Role(k.WMMA, _matrix_inputs), STALE, 1, counts=valus, remedy=V_NOP),
    WaitStateHazard("VALU's register to parameter load", generations(11, 12),
        touches(k.VALU, VGPRS), operand(k.LDS_PARAM, "vdst"), _CLASH, 15, _before_parameter_load, valus,
        lambda instr: _DRAINS_VALUS(instr) or instr.immediate("waitvdst") == 0,
        lambda pair: bool(pair.seen or kinds_of(pair.first) & k.TRANS), nearest_only=True,
        remedy=Remedy(operand="waitvdst")),
    PersistentHazard("memory's register to parameter load", generations(11, 11),
        touches(k.VMEM | k.DS, VGPRS), writes(k.LDS_PARAM), _CLASH, Remedy(counter=Counter.VM_VSRC),
        ends=_frees_parameter_target),
    PersistentHazard("memory's register to parameter load on GFX12", generations(12, 12),
        touches(k.VMEM | k.DS, VGPRS),
        Role(k.LDS_PARAM, lambda instr: instr.writes.bits * bool(instr.immediate("waitvsrc") or 0)), _CLASH,
        Remedy(operand="waitvsrc"), ends=_frees_parameter_target),

    WaitStateHazard("transcendental result is read on gfx1250", _GFX1250,
        writes(k.TRANS), reads(k.VALU, unless=k.TRANS), STALE, 1, counts=valus, remedy=V_NOP),
    WaitStateHazard("transcendental's source is overwritten on gfx1250", _GFX1250,
        Role(k.TRANS, sources), operand(k.VALU, "vdst", unless=k.TRANS), OVERWRITES, 1, counts=valus,
        remedy=V_NOP),
    WaitStateHazard("WMMA result to A or B on gfx1250", _GFX1250,
        writes(k.XDL_WMMA), Role(k.XDL_WMMA, _matrix_inputs), STALE, 17, _beside_wmma, valus, remedy=V_NOP),
    WaitStateHazard("WMMA result is read on gfx1250", _GFX1250,
        writes(k.XDL_WMMA), reads(k.VALU, unless=_NOT_BESIDE_WMMA), STALE, 16, _beside_wmma, valus,
        remedy=V_NOP),
    WaitStateHazard("WMMA's register is overwritten on gfx1250", _GFX1250,
        Role(k.XDL_WMMA, _held_by_wmma), writes(k.VALU, unless=_NOT_BESIDE_WMMA), _CLASH, 16, _beside_wmma,
        valus, remedy=V_NOP),
    PersistentHazard("into an asynchronous arrive on gfx1250", _GFX1250,
        _NOT_A_SOURCE_WAIT, runs(k.ASYNC_ARRIVE),
        "this must be alone in the memory pipeline, but follows {first}", Remedy(counter=Counter.VM_VSRC)),
    PersistentHazard("out of an asynchronous arrive on gfx1250", _GFX1250,
        runs(k.ASYNC_ARRIVE), _NOT_A_SOURCE_WAIT, "this may start before {first} has read its address",
        Remedy(counter=Counter.VM_VSRC)),
    PersistentHazard("status is read on gfx1250", _GFX1250,
        runs(k.ANY, when=_is_busy), runs(k.GETREG, when=_reads_status),
        "this may read the wave's status before {first} has finished", Remedy(("S_WAITCNT_DEPCTR", 0)),
        ends=lambda instr: not _is_busy(instr)),
)
# fmt: on
