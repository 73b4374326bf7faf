"""Conversions to and from floats."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, joined, resized, shifted
from amdgpu_ls.isa.semantics.floats import conversions
from amdgpu_ls.isa.semantics.floats.arithmetic import FLOOR, TRUNCATE
from amdgpu_ls.isa.semantics.floats.conversions import CONVERT, CONVERT_TOWARD_ZERO, FROM_INTEGER
from amdgpu_ls.isa.semantics.floats.formats import (
    BF16,
    F16,
    F32,
    F64,
    I16,
    I32,
    U16,
    U32,
    Format,
    Integer,
    Rounding,
)
from amdgpu_ls.isa.semantics.floats.operation import Formula, Kind
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.floats import packing
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.floats.modifiers import instruction, issued, modified
from amdgpu_ls.simulator.machine.alu import Issue, operation
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

_BYTE = Integer(8)

for _to, _from in ((F16, F32), (F32, F16), (F32, F64), (F64, F32)):
    instruction(f"[SV]_CVT_{_to}_{_from}".upper(), CONVERT, _to, _from)
for _kind, _wholes in ((F16, (I16, U16)), (F32, (I32, U32)), (F64, (I32, U32))):
    for _whole in _wholes:
        instruction(f"[SV]_CVT_{_kind}_{_whole}".upper(), FROM_INTEGER, _kind, _whole)
        instruction(f"[SV]_CVT_{_whole}_{_kind}".upper(), TRUNCATE, _whole, _kind)
instruction("V_CVT_F32_BF16", conversions.WIDEN_BFLOAT, F32, BF16)
instruction("V_CVT_FLR_I32_F32", FLOOR, I32, F32)
instruction("V_CVT_RPI_I32_F32", conversions.TO_INTEGER_HALF_UP, I32, F32)
instruction("V_CVT_OFF_F32_I4", conversions.FROM_SIXTEENTHS, F32, U32)
instruction("V_CVT_NORM_I16_F16", conversions.TO_SNORM16, I16, F16)
instruction("V_CVT_NORM_U16_F16", conversions.TO_UNORM16, U16, F16)


def _packs(stems: str, formula: Formula, result: Kind, source: Format) -> None:
    @operation(stems, f"v2u16 <- {source} {source}", takes_issue=True, takes_bits=True)
    def _(issue: Issue, *pair: Bits) -> list[Bits]:
        return [issued(issue, formula.at(result, source), [each]) for each in pair]


_packs("V_CVT_PKRTZ_F16_F32|S_CVT_PK_RTZ_F16_F32", CONVERT_TOWARD_ZERO, F16, F32)
_packs("V_CVT_PK_F16_F32", CONVERT, F16, F32)
_packs("V_CVT_PK_BF16_F32", conversions.CONVERT_TO_NEAREST, BF16, F32)
_packs("V_CVT_PK_I16_F32", TRUNCATE, I16, F32)
_packs("V_CVT_PK_U16_F32", TRUNCATE, U16, F32)
_packs("V_PACK_B32_F16", conversions.COPY, F16, F16)
for _kind in (F16, F32):
    _packs(f"V_CVT_PKNORM_I16_F{_kind.bits}", conversions.TO_SNORM16, I16, _kind)
    _packs(f"V_CVT_PKNORM_U16_F{_kind.bits}", conversions.TO_UNORM16, U16, _kind)


@operation("S_CVT_HI_F32_F16", "f32 <- u32", takes_issue=True, takes_bits=True)
def _from_high_half(issue: Issue, word: Bits) -> Bits:
    return issued(issue, CONVERT.at(F32, F16), [resized(shifted(word, -16), F16.dtype.type)])


@operation("V_CVT_F32_UBYTE[0-3]", "f32 <- u32", takes_issue=True, takes_bits=True)
def _from_unsigned_byte(issue: Issue, word: Bits) -> Bits:
    byte = resized(shifted(word, -8 * int(issue.stem[-1])), _BYTE.dtype.type)
    return issued(issue, FROM_INTEGER.at(F32, _BYTE), [byte])


@operation("V_CVT_PK_U8_F32", "u32 <- f32 u32 u32", takes_issue=True, takes_bits=True)
def _to_unsigned_byte(issue: Issue, *operands: Bits) -> Bits:
    return packing.with_unsigned_byte(issue.waves, *operands)


def _byte_formats(issue: Issue) -> list[Format]:
    if issue.clamp and "gfx1250" in issue.at.name:
        raise UnsupportedError(f"`{issue.at.name}` of E5M3 has no semantics")
    return packing.byte_formats(issue.stem.lower().split("_"), issue.at.target)


@operation("V_CVT_F32_(FP|BF)8(_OP_SEL)?", "f32 <- u32", takes_issue=True, takes_bits=True)
@operation("V_CVT_F16_(FP|BF)8", "f16 <- u32", takes_issue=True, takes_bits=True)
def _from_byte(issue: Issue, word: Bits) -> Bits:
    kind, index = F32 if "F32" in issue.stem else F16, issue.immediates.get("byte_sel", 0)
    return modified(issue, kind, packing.from_byte(issue.waves, _byte_formats(issue)[0], word, index, kind))


@operation("V_CVT_PK_F32_(FP|BF)8", "v2f32 <- u16", takes_issue=True, takes_bits=True)
@operation("V_CVT_PK_F16_(FP|BF)8", "v2f16 <- u16", takes_issue=True, takes_bits=True)
def _from_two_bytes(issue: Issue, half: Bits) -> list[Bits]:
    kind, (source,) = F32 if "F32" in issue.stem else F16, _byte_formats(issue)
    return [modified(issue, kind, packing.from_byte(issue.waves, source, half, n, kind)) for n in range(2)]


@operation("V_CVT_PK_(FP|BF)8_F32", "u16 <- f32 f32", takes_issue=True, takes_bits=True)
def _to_two_bytes(issue: Issue, *pair: Bits) -> Bits:
    return packing.to_two_bytes(issue.waves, _byte_formats(issue)[0], *pair)


@operation("V_DOT4_F32_(FP|BF)8_(FP|BF)8", "f32 <- u32 u32 f32", takes_issue=True, takes_bits=True)
def _dot_of_bytes(issue: Issue, *operands: Bits) -> Bits:
    return packing.dot_of_bytes(issue.waves, _byte_formats(issue), *operands)


@handles("FPTRUNC_ROUND_(F16_F32|F32_F64)_PSEUDO(_fake16_e32)?")
def _narrow_with_rounding(waves: Waves, at: DecodedInstr) -> None:
    if len(at.explicit) != 3:
        raise UnsupportedError(f"`{at.name}` lacks an operand")
    result, source, rounding = at.explicit
    to, of = (F16, F32) if "F16" in at.name else (F32, F64)
    words = waves.read(source, of.bits // 32)
    formula = conversions.CONVERT_ROUNDING[Rounding((rounding.value or 0) & 3)]
    narrow = evaluate(waves, formula.at(to, of), [joined(*words)] if of is F64 else words)
    waves.write(result, [resized(narrow, np.uint32)])


@operation("FPTRUNC_ROUND_F16_F32_PSEUDO", "f16 <- f32", takes_issue=True, takes_bits=True)
def _narrow_to_true16(issue: Issue, a: Bits) -> Bits:
    """Only this form has named operands and modifiers."""
    formula = conversions.CONVERT_ROUNDING[Rounding(issue.immediates.get("round", 0) & 3)]
    return issued(issue, formula.at(F16, F32), [a])
