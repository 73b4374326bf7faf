"""MFMA and dot products on CDNA. An MFMA computes A * B + C, from `src0`, `src1` and `src2`."""

from collections.abc import Callable
from typing import NamedTuple

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.kinds import kinds_of
from amdgpu_ls.analysis.hazards.roles import (
    AGPRS,
    ALL,
    EXEC,
    VECTORS,
    VGPRS,
    Bits,
    Role,
    operand,
    reads,
    runs,
    writes,
)
from amdgpu_ls.analysis.hazards.rules import (
    OLD_LANES,
    OVERTAKES,
    OVERWRITES,
    STALE,
    Pair,
    WaitStateHazard,
    having,
)
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.memo import analysis

_GFX908 = having("mai-insts", but_not="gfx90a-insts")
_GFX90A = having("gfx90a-insts", but_not="gfx940-insts")
_FROM_GFX90A = having("gfx90a-insts")
_MEMORY = k.VMEM | k.DS | k.EXPORT
_LAST_8_BIT_FORMAT = 1


class _Delays(NamedTuple):
    """The wait states that an MFMA needs before each use of its registers."""

    read: int
    """Of its result, by a VALU or as A or B."""
    stored: int
    overwritten: int
    in_xdl_c: int
    """Its result overlaps the C of an XDL, and is not that C exactly."""
    in_other_c: int
    c_overwritten: int


def _passes(instr: DecodedInstr) -> int:
    if "F8F6F4" not in instr.opcode.name:
        return instr.opcode.passes(instr.target) or 0
    has_8_bit_input = (
        min((instr.immediate("cbsz") or 0), (instr.immediate("blgp") or 0)) <= _LAST_8_BIT_FORMAT
    )
    return (4 if "16X16" in instr.opcode.name else 8) << has_8_bit_input


def _is_xdl(instr: DecodedInstr) -> bool:
    return instr.opcode.is_gfx940_xdl if instr.target.has("gfx940-insts") else not instr.opcode.is_dgemm


@analysis
def _delays(mfma: DecodedInstr) -> _Delays:
    p, is_gfx950 = _passes(mfma), mfma.target.has("gfx950-insts")
    if mfma.opcode.is_dgemm and "4X4X4" in mfma.opcode.name:
        return _Delays(6, 9, 6, 0, 4, 0)
    if mfma.opcode.is_dgemm:
        return _Delays(19, 18, 11, 0, 17, 0) if is_gfx950 else _Delays(11, 18, 11, 0, 9, 0)
    if _GFX90A(mfma.target):
        return _Delays(p + 3, p + 3, p + 3, p, p + 1, p - 1)
    if not _is_xdl(mfma):
        return _Delays(p + 2, p + 2, p + 2, 0, p, 0)
    if not is_gfx950:
        return _Delays(p + 3, p + 3, p + 3, p + 1, p + 1, p - 1)
    return _Delays(5, 5, 5, 4, 3, 1) if p == 2 else _Delays(p + 4, p + 4, p + 4, p + 2, p + 2, p - 1)


def _before_c(pair: Pair) -> int:
    first, second = pair.first, pair.second
    if first.registers("vdst").bits != second.registers("src2").bits:
        return _delays(first).in_xdl_c if _is_xdl(second) else _delays(first).in_other_c
    if all(instr.opcode.is_dgemm and "4X4X4" in instr.opcode.name for instr in (first, second)):
        return 4
    return 2 if first.target.has("gfx940-insts") and _passes(first) == 2 else 0


def _before_read(pair: Pair) -> int:
    return _delays(pair.first).stored if kinds_of(pair.second) & _MEMORY else _delays(pair.first).read


def _besides_c(instr: DecodedInstr) -> Bits:
    found = 0
    for slot, each in zip(instr.opcode.operands, instr.explicit, strict=False):
        if not (each.is_def or each.is_undef or slot.name == "src2"):
            found |= each.registers.bits
    return found & ALL


def _read_as_c(instr: DecodedInstr) -> Bits:
    return instr.registers("src2").bits if _delays(instr).c_overwritten else 0


def _after_dot(pair: Pair) -> int:
    """One opcode can chain through its accumulator."""
    is_chained = pair.first.opcode is pair.second.opcode and not pair.first.registers(
        "vdst"
    ).bits & _besides_c(pair.second)
    return 0 if is_chained else 3


def _before_c_on_gfx908(pair: Pair) -> int:
    return 0 if pair.first.registers("vdst").bits == pair.second.registers("src2").bits else 2


def _has_passed(kinds: k.Kinds) -> Callable[[Pair], bool]:
    return lambda pair: bool(pair.seen or kinds_of(pair.first) & kinds)


_RESULT = writes(k.MFMA)
_MFMA_OR_AGPR_WRITE = k.MFMA | k.ACC_WRITE

# fmt: off
RULES = (
    WaitStateHazard("exec to MFMA", _FROM_GFX90A, writes(k.VALU, EXEC), runs(k.MFMA, EXEC), OLD_LANES, 4),
    WaitStateHazard("VALU result to MFMA", _FROM_GFX90A,
        writes(k.VALU, VECTORS, unless=k.MFMA | k.DOT), reads(k.MFMA), STALE, 2),
    WaitStateHazard("MFMA result to A or B", _FROM_GFX90A,
        _RESULT, Role(k.MFMA, _besides_c), STALE, 20, _before_read, nearest_only=True),
    WaitStateHazard("MFMA result to C", _FROM_GFX90A,
        _RESULT, operand(k.MFMA, "src2"), STALE, 18, _before_c, nearest_only=True),
    WaitStateHazard("MFMA result is read", _FROM_GFX90A,
        _RESULT, reads(k.VALU | _MEMORY, unless=k.MFMA), STALE, 20, _before_read, nearest_only=True),
    WaitStateHazard("MFMA result is overwritten", _FROM_GFX90A,
        _RESULT, writes(k.VALU | _MEMORY, unless=k.MFMA), OVERTAKES, 20,
        lambda pair: _delays(pair.first).overwritten, nearest_only=True),
    WaitStateHazard("MFMA's C is overwritten", _FROM_GFX90A,
        Role(k.MFMA, _read_as_c), writes(k.VALU | _MEMORY, unless=k.MFMA), OVERWRITES, 15,
        lambda pair: _delays(pair.first).c_overwritten, nearest_only=True),
    WaitStateHazard("f64 MFMA to f64 FMA", _FROM_GFX90A,
        runs(k.DGEMM), runs(k.FMA_F64), "this needs the f64 unit while {first} still has it", 2),
    WaitStateHazard("VALU result past an f64 MFMA to memory", _GFX90A,
        writes(k.VALU, VECTORS), reads(k.VMEM | k.DS), STALE, 2, lambda pair: 2 * pair.seen,
        watch=_has_passed(k.DGEMM), between=runs(k.DGEMM)),
    WaitStateHazard("dot product is read", _FROM_GFX90A,
        writes(k.DOT), reads(k.VALU | _MEMORY, unless=k.MFMA), STALE, 3, _after_dot, nearest_only=True),
    WaitStateHazard("dot product is overwritten", _FROM_GFX90A,
        writes(k.DOT), writes(k.VALU | _MEMORY, unless=k.MFMA), OVERTAKES, 3,
        lambda pair: 0 if pair.first.opcode is pair.second.opcode else 3, nearest_only=True),

    WaitStateHazard("exec to MFMA on gfx908", _GFX908,
        writes(k.VALU | k.ASM_END, EXEC), runs(_MFMA_OR_AGPR_WRITE, EXEC), OLD_LANES, 4),
    WaitStateHazard("VALU result to MFMA on gfx908", _GFX908,
        writes(k.VALU | k.ASM_END, VGPRS), reads(_MFMA_OR_AGPR_WRITE), STALE, 2),
    WaitStateHazard("MFMA result to A or B on gfx908", _GFX908, _RESULT, Role(k.MFMA, _besides_c), STALE, 4),
    WaitStateHazard("MFMA result to C on gfx908", _GFX908,
        _RESULT, operand(k.MFMA, "src2"), STALE, 2, _before_c_on_gfx908),
    WaitStateHazard("MFMA result is read on gfx908", _GFX908,
        _RESULT, reads(k.ACC_READ), STALE, 18, lambda pair: _passes(pair.first) + 2, nearest_only=True),
    WaitStateHazard("MFMA result is overwritten on gfx908", _GFX908,
        _RESULT, writes(k.ACC_WRITE), OVERTAKES, 15, lambda pair: _passes(pair.first) - 1, nearest_only=True),
    WaitStateHazard("MFMA's C is overwritten on gfx908", _GFX908,
        operand(k.MFMA, "src2"), writes(k.ACC_WRITE), OVERWRITES, 13, lambda pair: _passes(pair.first) - 3,
        nearest_only=True),
    WaitStateHazard("AGPR write to C on gfx908", _GFX908,
        writes(k.ACC_WRITE), operand(k.MFMA, "src2"), STALE, 1),
    WaitStateHazard("AGPR write is read on gfx908", _GFX908,
        writes(k.ACC_WRITE), Role(k.MFMA | k.ACC_READ, _besides_c), STALE, 3),
    WaitStateHazard("AGPR write is overwritten on gfx908", _GFX908,
        writes(k.ACC_WRITE, AGPRS), writes(k.ACC_WRITE), OVERTAKES, 3),
    WaitStateHazard("AGPR read to memory on gfx908", _GFX908,
        writes(k.ACC_READ), reads(k.VMEM | k.DS), STALE, 2),
    WaitStateHazard("VALU result past an AGPR move to memory on gfx908", _GFX908,
        writes(k.VALU, VGPRS, unless=k.MFMA | k.ACC_READ), reads(k.VMEM | k.DS), STALE, 2,
        lambda pair: 2 * pair.seen, watch=_has_passed(k.ACC_READ | k.ACC_WRITE)),
)
# fmt: on
