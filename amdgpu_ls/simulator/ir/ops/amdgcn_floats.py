"""The intrinsics that stand for one float instruction."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, blend, constant, resized, shifted
from amdgpu_ls.isa.semantics.floats import approximate, arithmetic, conversions, ordering
from amdgpu_ls.isa.semantics.floats.cube import CUBE
from amdgpu_ls.isa.semantics.floats.formats import BF16, F16, F32, FLAG, I16, U16, Format
from amdgpu_ls.isa.semantics.floats.operation import Formula, Kind
from amdgpu_ls.simulator.floats import packing
from amdgpu_ls.simulator.floats.fast_math import computed, flags_of, format_of, kind_of, latitude_of
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value

_PREFIX = "llvm.amdgcn."
_FORMULAS = {
    "rcp": approximate.RCP,
    "rsq": approximate.RSQ,
    "rsq.clamp": approximate.RSQ_CLAMP,
    "sqrt": approximate.SQRT,
    "exp2": approximate.EXP,
    "log": approximate.LOG,
    "sin": approximate.SIN,
    "cos": approximate.COS,
    "tanh": approximate.TANH,
    "div.fmas": approximate.DIV_FMAS,
    "div.fixup": approximate.DIV_FIXUP,
    "trig.preop": approximate.TRIG_PREOP,
    "fract": arithmetic.FRACTION,
    "frexp.mant": arithmetic.MANTISSA,
    "frexp.exp": arithmetic.EXPONENT,
    "fmul.legacy": arithmetic.MULTIPLY_LEGACY,
    "fma.legacy": arithmetic.FMA_LEGACY,
    "fmad.ftz": arithmetic.MAD,
    "fdiv.fast": arithmetic.DIVIDE,
    "fmed3": ordering.MEDIAN,
    "cvt.off.f32.i4": conversions.FROM_SIXTEENTHS,
    **{f"cube{name}": formula for name, formula in CUBE.items()},
}
_PACKED: dict[str, tuple[Formula, Kind]] = {
    "cvt.pkrtz": (conversions.CONVERT_TOWARD_ZERO, F16),
    "cvt.pknorm.i16": (conversions.TO_SNORM16, I16),
    "cvt.pknorm.u16": (conversions.TO_UNORM16, U16),
}


@elementwise(*(_PREFIX + name for name in _FORMULAS))
def _plain(run: Run, op: Operation, *operands: Bits) -> Bits:
    name, latitude = op.name.removeprefix(_PREFIX), latitude_of(run, op)
    if name == "fmed3":
        latitude = latitude._replace(ignores_zero_order=True)
    elif name == "fdiv.fast":
        latitude = latitude._replace(ulps=4, needs_moderate=True)
    elif name in ("rcp", "sqrt", "fmul.legacy"):  # LLVM may fuse these with what follows
        is_estimate = "afn" in flags_of(op)
        latitude = latitude._replace(
            contract=is_estimate or "contract" in flags_of(op), needs_moderate=is_estimate
        )
    kinds = [kind_of(each) for each in (op.type, *op.operand_types)]
    return computed(run, op, _FORMULAS[name], kinds, operands, latitude)


@operation(*(_PREFIX + name for name in _PACKED))
def _packed(run: Run, op: Operation, *pair: Value) -> Value:
    formula, kind = _PACKED[op.name.removeprefix(_PREFIX)]
    return [computed(run, op, formula, (kind, F32), each, latitude_of(run, op)) for each in pair]


@operation(f"{_PREFIX}div.scale")
def _division_scale(run: Run, op: Operation, above: Value, below: Value, _: Value) -> Value:
    kind, operands = format_of(op.operand_types[0]), [*(above if op.immediate(2) else below), *below, *above]
    results = ((approximate.DIV_SCALE, kind), (approximate.DIV_SCALE_FLAG, FLAG))
    latitude = latitude_of(run, op)
    return [
        computed(run, op, formula, (own, kind, kind, kind), operands, latitude) for formula, own in results
    ]


@operation(r"llvm\.amdgcn\.fdot2c?(\.b?f\d+\.b?f16)?")
def _dot(run: Run, op: Operation, a: Value, b: Value, addend: Value, *clamp: Value) -> Value:
    element = BF16 if op.name.endswith("bf16") else F16
    kind, latitude = F32 if op.type.bits == 32 else element, latitude_of(run, op)
    result = computed(run, op, arithmetic.DOT, (kind, *[element] * 4, kind), [*a, *b, *addend], latitude)
    if clamp and op.immediate(3):
        return [computed(run, op, ordering.CLAMP, (kind, kind), [result], latitude)]
    return [result]


@elementwise(f"{_PREFIX}cvt.pk.u8.f32")
def _to_unsigned_byte(run: Run, op: Operation, *operands: Bits) -> Bits:
    return packing.with_unsigned_byte(run, *operands)


def _byte_formats(op: Operation) -> list[Format]:
    return packing.byte_formats(op.name.split("."), op.program.context.target)


@elementwise(r"llvm\.amdgcn\.cvt\.f(16|32)\.(fp|bf)8")
def _from_byte(run: Run, op: Operation, word: Bits, _: Bits) -> Bits:
    return packing.from_byte(run, _byte_formats(op)[0], word, op.immediate(1) & 3, format_of(op.type))


@operation(r"llvm\.amdgcn\.cvt\.pk\.f(16|32)\.(fp|bf)8")
def _from_two_bytes(run: Run, op: Operation, word: Value, *is_high: Value) -> Value:
    first, (source,) = 2 * op.immediate(1) if is_high else 0, _byte_formats(op)
    return [packing.from_byte(run, source, word[0], first + n, format_of(op.type)) for n in range(2)]


@elementwise(r"llvm\.amdgcn\.cvt\.pk\.(fp|bf)8\.f32")
def _to_two_bytes(run: Run, op: Operation, a: Bits, b: Bits, word: Bits, _: Bits) -> Bits:
    half, place = packing.to_two_bytes(run, _byte_formats(op)[0], a, b), 16 * op.immediate(3)
    return blend(constant(0xFFFF << place).value, shifted(resized(half, np.uint32), place), word)


@elementwise(r"llvm\.amdgcn\.dot4\.f32\.(fp|bf)8\.(fp|bf)8")
def _dot_of_bytes(run: Run, op: Operation, *operands: Bits) -> Bits:
    return packing.dot_of_bytes(run, _byte_formats(op), *operands)
