"""GFX10 and later, where the hardware tracks dependencies and these are the cases that it misses."""

import re
from typing import NamedTuple

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.registers import EXEC, SCALARS, VGPRS, Registers
from amdgpu_ls.analysis.hazards.rows import (
    ANY_VALU,
    OLD_LANES,
    OVERWRITES,
    STALE,
    V_NOP,
    Arming,
    Latch,
    Pair,
    Remedy,
    Role,
    Window,
    generations,
    having,
    one_of,
    operands,
    reads,
    runs,
    valus,
    writes,
)
from amdgpu_ls.analysis.hazards.step import Step
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, wait_limits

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


def _touched(step: Step) -> Registers:
    return (step.reads | step.writes) & VGPRS


def _lets_memory_read_sources(step: Step) -> bool:
    waits_for_all = all(map(step.drains, (Counter.VM, Counter.EXP, Counter.LGKM)))
    return bool(step.kinds & k.VALU) or waits_for_all or step.drains(Counter.VM_VSRC)


def _frees_parameter_target(step: Step) -> bool:
    return _lets_memory_read_sources(step) or bool(step.kinds & k.EXPORT) or step.numbers.get("waitvsrc") == 0


def _lets_scalar_loads_read_sources(step: Step) -> bool:
    is_scalar_work = step.kinds & k.SALU and not step.kinds & (k.SOPP | k.NO_SCALAR_WORK)
    return bool(is_scalar_work) or step.drains(Counter.LGKM)


def _has_scalar_result(step: Step) -> bool:
    return bool(step.kinds & k.VALU and step.writes & SCALARS and not step.kinds & k.LANE_READ)


def _across_branch(name: str, earlier: k.Kinds, later: k.Kinds) -> Latch:
    either = runs(k.DS | k.VMEM)
    drains = runs(k.ANY, when=lambda step: either.of(step) or step.drains(Counter.VS))
    arming = Arming(runs(earlier), drains, "the earlier access")
    return Latch(
        name,
        having("lds-branch-vmem-war-hazard"),
        runs(k.BRANCH),
        runs(later),
        "this may overtake the memory access of the other kind that comes before {first}",
        Remedy(counter=Counter.VS),
        ends=either.of,
        arming=arming,
    )


def _is_long_nsa(step: Step) -> bool:
    return step.opcode.index_of(f"vaddr{_LONG_NSA_ADDRESSES - 1}") is not None


def _at_most_one_transcendental(pair: Pair) -> int | None:
    passed = pair.seen + bool(pair.first.kinds & k.TRANS)
    return passed if passed <= 1 else None


def _before_parameter_load(pair: Pair) -> int:
    """Transcendentals finish out of order, so with one in flight only a wait for none is sure."""
    allowed = pair.second.number("waitvdst")
    return allowed + pair.distance if pair.seen or pair.first.kinds & k.TRANS else allowed


class _Forwarding(NamedTuple):
    """What lies between the older of a VALU's two sources and that VALU. Distances count VALUs."""

    newer: Registers = 0
    newer_distance: int | None = None
    has_exec_write: bool = False


def _several_vgprs(step: Step) -> Registers:
    sources = {each for name, each in step.operands.items() if each & VGPRS and name != "vdst"}
    return step.sources & VGPRS if len(sources) > 1 else 0


def _watch_forwarding(pair: Pair) -> _Forwarding | None:
    step, seen = pair.first, pair.seen or _Forwarding()
    if step.kinds & k.VALU and step.writes & pair.second.sources & VGPRS:
        sources = sum({each for each in pair.second.operands.values() if each & step.writes & VGPRS})
        distance = pair.distance if seen.newer_distance is None else seen.newer_distance
        return _Forwarding(seen.newer | sources, distance, seen.has_exec_write)
    if seen.newer_distance is None:
        return seen if pair.distance + valus(step) <= 4 else None
    return seen._replace(has_exec_write=True) if step.kinds & k.SALU and step.writes & EXEC else seen


def _before_mixed_sources(pair: Pair) -> int:
    seen = pair.seen or _Forwarding()
    is_other_source = pair.first.writes & pair.second.sources & VGPRS & ~seen.newer
    if seen.newer_distance is None or not (seen.has_exec_write and is_other_source):
        return 0
    return pair.distance + 1 if pair.distance - seen.newer_distance - 1 <= 2 else 0


def _matrix_inputs(step: Step) -> Registers:
    index = step.operand("src2") if step.opcode.is_swmmac else 0
    return step.operand("src0") | step.operand("src1") | index


def _beside_wmma(pair: Pair) -> int:
    first = pair.first
    counts = next(counts for pattern, counts in _BESIDE_WMMA.items() if re.search(pattern, first.opcode.name))
    return counts[first.target.cpu in _SLOW_MATRIX_CORES] + bool(pair.second.kinds & k.WMMA)


def _held_by_wmma(step: Step) -> Registers:
    """LLVM leaves out C, which shows only where C is not also the result."""
    return step.writes | _matrix_inputs(step) | step.operand("src2")


def _is_busy(step: Step) -> bool:
    return not all(map(step.drains, wait_limits("S_WAITCNT_DEPCTR", step.target)))


def _reads_status(step: Step) -> bool:
    return step.number("simm16") % 64 in _STATUS_REGISTERS


_NOT_A_SOURCE_WAIT = runs(k.ANY, when=lambda step: not step.drains(Counter.VM_VSRC))
_NOT_BESIDE_WMMA = k.WMMA | k.LOAD_INTO_LDS

# fmt: off
ROWS: tuple[Window | Latch, ...] = (
    Latch("memory source overwritten by SALU", having("vmem-to-scalar-write-hazard"),
          reads(k.VMEM | k.DS, SCALARS), Role(k.SALU | k.SMEM, lambda step: step.results), OVERWRITES,
          Remedy(counter=Counter.VM_VSRC), ends=_lets_memory_read_sources),
    Latch("scalar load's source overwritten by VALU", having("smem-to-vector-write-hazard"),
          reads(k.SMEM), writes(k.VALU, SCALARS), OVERWRITES,
          Remedy("$sgpr_null = S_MOV_B32 0"), ends=_lets_scalar_loads_read_sources),
    Latch("exec overwritten by VALU", having("vcmpx-exec-war-hazard"),
          reads(k.ANY, EXEC, unless=k.VALU), writes(k.VALU, EXEC), OVERWRITES,
          Remedy(counter=Counter.SA_SDST), ends=_has_scalar_result),
    _across_branch("LDS, branch, VMEM", k.DS, k.VMEM),
    _across_branch("VMEM, branch, LDS", k.VMEM, k.DS),
    Window("long image instruction to buffer access", having("nsa-to-vmem-bug"),
           runs(k.IMAGE, when=_is_long_nsa), runs(k.BUFFER, when=lambda step: step.number("offset") & 6),
           "the hardware can misread this offset directly after {first}", 1),
    Window("float atomic to S_DENORM_MODE", generations(10, 10),
           runs(k.FP_ATOMIC), runs(k.DENORM_MODE), "this may change the mode before {first} has read it",
           3, ends=one_of(k.VALU | k.COUNTER_WAIT)),
    Latch("V_CMPX to V_PERMLANE", having("vcmpx-permlane-hazard"),
          runs(k.CMPX, EXEC), runs(k.PERMLANE, EXEC), OLD_LANES,
          ANY_VALU, ends=runs(k.VALU, unless=k.V_NOP).of),

    Window("transcendental result to VALU on GFX11", having("valu-trans-use-hazard"),
           writes(k.TRANS, VGPRS), reads(k.VALU), STALE,
           6, counts=valus, ends=_DRAINS_VALUS, watch=_at_most_one_transcendental, remedy=_WAIT_FOR_VALUS),
    Window("sources from both sides of an exec write", is_gfx11_wave64,
           writes(k.VALU, VGPRS), Role(k.VALU, _several_vgprs),
           "this may read {register} before {first} has written it, as exec changes between its two sources",
           8, _before_mixed_sources, valus, _DRAINS_VALUS, _watch_forwarding, writes(k.SALU, EXEC),
           remedy=_WAIT_FOR_VALUS),
    Window("WMMA result to A or B", generations(11, 12),
           writes(k.WMMA), Role(k.WMMA, _matrix_inputs), STALE, 1, counts=valus, remedy=V_NOP),
    Window("VALU's register to parameter load", generations(11, 12),
           Role(k.VALU, _touched), operands(k.LDS_PARAM, "vdst"), _CLASH,
           15, _before_parameter_load, valus,
           lambda step: _DRAINS_VALUS(step) or step.numbers.get("waitvdst") == 0,
           lambda pair: bool(pair.seen or pair.first.kinds & k.TRANS),
           nearest_only=True, remedy=Remedy(operand="waitvdst")),
    Latch("memory's register to parameter load", generations(11, 11),
          Role(k.VMEM | k.DS, _touched), writes(k.LDS_PARAM), _CLASH,
          Remedy(counter=Counter.VM_VSRC), ends=_frees_parameter_target),
    Latch("memory's register to parameter load on GFX12", generations(12, 12),
          Role(k.VMEM | k.DS, _touched),
          Role(k.LDS_PARAM, lambda step: step.writes * bool(step.number("waitvsrc"))),
          _CLASH, Remedy(operand="waitvsrc"), ends=_frees_parameter_target),

    Window("transcendental result is read on gfx1250", _GFX1250,
           writes(k.TRANS), reads(k.VALU, unless=k.TRANS), STALE, 1, counts=valus, remedy=V_NOP),
    Window("transcendental's source is overwritten on gfx1250", _GFX1250,
           Role(k.TRANS, lambda step: step.sources), Role(k.VALU, lambda step: step.operand("vdst"), k.TRANS),
           OVERWRITES, 1, counts=valus, remedy=V_NOP),
    Window("WMMA result to A or B on gfx1250", _GFX1250,
           writes(k.XDL_WMMA), Role(k.XDL_WMMA, _matrix_inputs),
           STALE, 17, _beside_wmma, valus, remedy=V_NOP),
    Window("WMMA result is read on gfx1250", _GFX1250,
           writes(k.XDL_WMMA), reads(k.VALU, unless=_NOT_BESIDE_WMMA),
           STALE, 16, _beside_wmma, valus, remedy=V_NOP),
    Window("WMMA's register is overwritten on gfx1250", _GFX1250,
           Role(k.XDL_WMMA, _held_by_wmma),
           writes(k.VALU, unless=_NOT_BESIDE_WMMA), _CLASH, 16, _beside_wmma, valus, remedy=V_NOP),
    Latch("into an asynchronous arrive on gfx1250", _GFX1250, _NOT_A_SOURCE_WAIT, runs(k.ASYNC_ARRIVE),
          "this must be alone in the memory pipeline, but follows {first}", Remedy(counter=Counter.VM_VSRC)),
    Latch("out of an asynchronous arrive on gfx1250", _GFX1250, runs(k.ASYNC_ARRIVE), _NOT_A_SOURCE_WAIT,
          "this may start before {first} has read its address", Remedy(counter=Counter.VM_VSRC)),
    Latch("status is read on gfx1250", _GFX1250,
          runs(k.ANY, when=_is_busy), runs(k.GETREG, when=_reads_status),
          "this may read the wave's status before {first} has finished",
          Remedy("S_WAITCNT_DEPCTR 0"), ends=lambda step: not _is_busy(step)),
)
# fmt: on
