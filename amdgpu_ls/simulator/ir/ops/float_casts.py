"""Casts to and from floats."""

from amdgpu_ls.isa.semantics.bits import Bits, all_ones
from amdgpu_ls.isa.semantics.floats import arithmetic
from amdgpu_ls.isa.semantics.floats.conversions import CONVERT, CONVERT_ROUNDING, FROM_INTEGER
from amdgpu_ls.isa.semantics.floats.formats import F16, Integer, Rounding
from amdgpu_ls.simulator.floats.fast_math import (
    CONSTRAINED,
    computed,
    flags_of,
    format_of,
    kind_of,
    latitude_of,
    named_in,
)
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import fitted

_ROUNDED_BY = {
    f"round.{name}": CONVERT_ROUNDING[rounding]
    for name, rounding in zip(("tonearest", "upward", "downward", "towardzero"), Rounding, strict=True)
}
_TO_WHOLE = {"round": arithmetic.ROUND_HALF_AWAY, "rint": arithmetic.ROUND_EVEN}


@elementwise("fpext", "fptrunc", f"{CONSTRAINED}fpext", f"{CONSTRAINED}fptrunc")
def _resize(run: Run, op: Operation, a: Bits) -> Bits:
    kinds = format_of(op.type), format_of(op.operand_types[0])
    latitude = latitude_of(run, op, rounds=True)
    may_round_twice = kinds[1].bits > 2 * kinds[0].bits and "afn" in flags_of(op)
    # Only the cast's own flag lets LLVM drop it, and not `-fp-contract`.
    may_vanish = (
        latitude.reassoc or "contract" in op.flags or (latitude.contract and op.name.startswith(CONSTRAINED))
    )
    latitude = latitude._replace(contract=may_vanish or may_round_twice, reassoc=False)
    return computed(run, op, CONVERT, kinds, [a], latitude)


@elementwise("llvm.fptrunc.round")
def _narrow_with_rounding(run: Run, op: Operation, a: Bits) -> Bits:
    if (formula := _ROUNDED_BY.get(named_in(op, r"round\.\w+"))) is None:
        raise UnsupportedError(f"the rounding of `{op.name}` has no semantics")
    return computed(
        run, op, formula, (format_of(op.type), format_of(op.operand_types[0])), [a], latitude_of(run, op)
    )


@elementwise("llvm.convert.to.fp16", "llvm.convert.from.fp16")
def _through_integer(run: Run, op: Operation, a: Bits) -> Bits:
    kinds = (F16, format_of(op.operand_types[0])) if ".to." in op.name else (format_of(op.type), F16)
    return computed(
        run, op, CONVERT, kinds, [a], latitude_of(run, op)._replace(contract="afn" in flags_of(op))
    )


@elementwise("sitofp", "uitofp", f"{CONSTRAINED}sitofp", f"{CONSTRAINED}uitofp")
def _from_integer(run: Run, op: Operation, a: Bits) -> Bits:
    whole = kind_of(op.operand_types[0], op.name.endswith("sitofp"))
    if "nneg" in op.flags:
        a = Bits(a.value, a.undefined_bits | all_ones(a.value >> whole.bits - 1 != 0, a.value.dtype))
    return computed(run, op, FROM_INTEGER, (format_of(op.type), whole), [a], latitude_of(run, op))


@elementwise(
    "fptosi",
    "fptoui",
    r"llvm\.fpto[su]i\.sat",
    r"llvm\.(experimental\.constrained\.)?(fpto[su]i|ll?round|ll?rint)",
)
def _to_integer(run: Run, op: Operation, a: Bits) -> Bits:
    kind, whole = format_of(op.operand_types[0]), kind_of(op.type, "fptoui" not in op.name)
    formula = next((each for name, each in _TO_WHOLE.items() if op.name.endswith(name)), arithmetic.TRUNCATE)
    result = computed(run, op, formula, (whole, kind), [a], latitude_of(run, op)._replace(may_pass_nan=False))
    if op.name.endswith(".sat") or not isinstance(whole, Integer):
        return result
    lowest, highest = whole.limits
    number = formula.compute(None, kind.decode(a.value))
    assert not isinstance(number, tuple)
    is_outside = ~((number >= float(lowest)) & (number < float(highest + 1)))
    # An interval that saturates may also reach outside.
    is_outside = is_outside | a.is_undefined & ((result.value == highest) | (result.value == -lowest))
    if not is_outside.any():
        return result
    return fitted(
        Bits(result.value, result.undefined_bits | all_ones(is_outside, result.value.dtype)), whole.bits
    )
