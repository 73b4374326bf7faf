"""Float arithmetic, exact and approximate, and the steps of a division."""

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.isa.semantics.floats import approximate, arithmetic
from amdgpu_ls.isa.semantics.floats.conversions import CONVERT
from amdgpu_ls.isa.semantics.floats.cube import CUBE
from amdgpu_ls.isa.semantics.floats.formats import BF16, F16, F32, F64, FLAG, FORMATS, I16, I32, U32, Format
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.floats.modifiers import instruction, issued, modified
from amdgpu_ls.simulator.machine.alu import Issue, operation

_BY_SOURCE_COUNT = {
    1: {
        "FLOOR": arithmetic.FLOOR,
        "CEIL": arithmetic.CEILING,
        "TRUNC": arithmetic.TRUNCATE,
        "RNDNE": arithmetic.ROUND_EVEN,
        "FRACT": arithmetic.FRACTION,
        "FREXP_MANT": arithmetic.MANTISSA,
        "RCP(_IFLAG)?": approximate.RCP,
        "RSQ": approximate.RSQ,
        "SQRT": approximate.SQRT,
        "EXP": approximate.EXP,
        "LOG": approximate.LOG,
        "SIN": approximate.SIN,
        "COS": approximate.COS,
        "TANH": approximate.TANH,
    },
    2: {
        "ADD": arithmetic.ADD,
        "SUB": arithmetic.SUBTRACT,
        "SUBREV": arithmetic.SUBTRACT_REVERSED,
        "MUL": arithmetic.MULTIPLY,
        "MUL_LEGACY": arithmetic.MULTIPLY_LEGACY,
    },
    3: {
        "FMA(C|AK|MK)?": arithmetic.FMA,
        "MAC|MAD(AK|MK)?": arithmetic.MAD,
        "FMAC?_LEGACY": arithmetic.FMA_LEGACY,
        "MA[CD]_LEGACY": arithmetic.MAD_LEGACY,
        "DIV_FIXUP": approximate.DIV_FIXUP,
    },
}

for _kind in FORMATS.values():
    for _count, _formulas in _BY_SOURCE_COUNT.items():
        for _name, _formula in _formulas.items():
            instruction(f"(S|V|V_S|V_PK)_({_name})_{_kind.name.upper()}", _formula, *[_kind] * (1 + _count))
for _kind, _whole in ((F16, I16), (F32, I32), (F64, I32)):
    instruction(f"V_LDEXP_F{_kind.bits}", arithmetic.LDEXP, _kind, _kind, _whole)
    instruction(f"V_FREXP_EXP_I{_whole.bits}_F{_kind.bits}", arithmetic.EXPONENT, _whole, _kind)
for _name, _formula in CUBE.items():
    instruction(f"V_CUBE{_name.upper()}_F32", _formula, F32, F32, F32, F32)
instruction("V_TRIG_PREOP_F64", approximate.TRIG_PREOP, F64, F64, U32)


def _division(kind: Format) -> None:
    instruction(f"V_DIV_FMAS_F{kind.bits}", approximate.DIV_FMAS, kind, kind, kind, kind, FLAG)

    @operation(
        f"V_DIV_SCALE_F{kind.bits}", f"{kind} mask <- {kind} {kind} {kind}", takes_issue=True, takes_bits=True
    )
    def _(issue: Issue, *operands: Bits) -> tuple[Bits, Bits]:
        flag = evaluate(issue.waves, approximate.DIV_SCALE_FLAG.at(FLAG, kind, kind, kind), operands)
        return issued(issue, approximate.DIV_SCALE.at(kind, kind, kind, kind), operands), flag


def _mixed(narrow: Format, stems: str, result_type: str) -> None:
    """Each source is an f32 or is widened to one. A narrow result is rounded from the f32."""

    @operation(stems, f"{result_type} <- mix mix mix", takes_issue=True, takes_bits=True)
    def _(issue: Issue, *operands: Bits) -> Bits:
        waves, formula = issue.waves, arithmetic.FMA if "FMA" in issue.stem else arithmetic.MAD
        wide = [
            each if each.value.itemsize == 4 else evaluate(waves, CONVERT.at(F32, narrow), [each])
            for each in operands
        ]
        result = evaluate(waves, formula.at(F32, F32, F32, F32), wide)
        if result_type == "f32":
            return modified(issue, F32, result)
        return issued(issue, CONVERT.at(narrow, F32), [result])


def _dot(stems: str, element: Format, kind: Format) -> None:
    dot = arithmetic.DOT.at(kind, element, element, element, element, kind)

    @operation(stems, f"{kind} <- v2{element} v2{element} {kind}", takes_issue=True, takes_bits=True)
    def _(issue: Issue, a: tuple[Bits, Bits], b: tuple[Bits, Bits], addend: Bits) -> Bits:
        return issued(issue, dot, (*a, *b, addend))


_division(F32)
_division(F64)
_mixed(F16, "V_(FMA|MAD)_MIX_F32", "f32")
_mixed(BF16, "V_FMA_MIX_F32_BF16", "f32")
for _kind in (F16, BF16):
    for _name, _half in (("MIX", ""), ("MIXLO", ".lo"), ("MIXHI", ".hi")):
        _mixed(_kind, f"V_(FMA|MAD)_{_name}_{_kind.name.upper()}", f"{_kind}{_half}")
    _dot(f"V_DOT2C?_F32_{_kind.name.upper()}", _kind, F32)
    _dot(f"V_DOT2_{_kind}_{_kind}".upper(), _kind, _kind)
