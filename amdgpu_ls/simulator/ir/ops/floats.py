"""Float arithmetic that has one right result, but for what flags allow. Also its constrained forms."""

from functools import reduce

from amdgpu_ls.isa.semantics.bits import Bits, bit_and, bit_xor, blend
from amdgpu_ls.isa.semantics.floats import arithmetic, ordering
from amdgpu_ls.isa.semantics.floats.conversions import CONVERT
from amdgpu_ls.isa.semantics.floats.formats import FLAG, U32
from amdgpu_ls.isa.semantics.floats.latitude import Latitude
from amdgpu_ls.isa.semantics.floats.operation import Formula
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.floats.fast_math import (
    CONSTRAINED,
    allowed_ulps,
    computed,
    flags_of,
    format_of,
    kind_of,
    latitude_of,
    left_open,
    named_in,
    passed_on,
    surely_flushing,
)
from amdgpu_ls.simulator.ir.arithmetic import poisoned
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value, literal

_ROUNDED = {
    "fadd": arithmetic.ADD,
    "fsub": arithmetic.SUBTRACT,
    "fmul": arithmetic.MULTIPLY,
    "fdiv": arithmetic.DIVIDE,
    "frem": arithmetic.REMAINDER,
    "fma": arithmetic.FMA,
    "sqrt": arithmetic.SQUARE_ROOT,
}
_EXACT = {
    "floor": arithmetic.FLOOR,
    "ceil": arithmetic.CEILING,
    "trunc": arithmetic.TRUNCATE,
    "round": arithmetic.ROUND_HALF_AWAY,
    **dict.fromkeys(("roundeven", "rint", "nearbyint"), arithmetic.ROUND_EVEN),
}
_EXTREMES = {
    **dict.fromkeys(("minnum", "minimumnum", "fmin"), ordering.MINIMUM_NUMBER),
    **dict.fromkeys(("maxnum", "maximumnum", "fmax"), ordering.MAXIMUM_NUMBER),
    **dict.fromkeys(("minimum", "fminimum"), ordering.MINIMUM),
    **dict.fromkeys(("maximum", "fmaximum"), ordering.MAXIMUM),
}
_ESTIMATE_ULPS = 4


def _names(*names: str) -> list[str]:
    return [prefix + name for name in names for prefix in ("llvm.", CONSTRAINED)]


def _last_word(op: Operation) -> str:
    return op.name.rpartition(".")[2]


def _uniform(run: Run, op: Operation, formula: Formula, operands: Value, latitude: Latitude) -> Bits:
    return computed(
        run, op, formula, [format_of(op.operand_types[0])] * (1 + len(operands)), operands, latitude
    )


@elementwise("fadd", "fsub", "fmul", "fdiv", "frem", *_names(*_ROUNDED))
def _rounded(run: Run, op: Operation, *operands: Bits) -> Bits:
    name, latitude = _last_word(op), latitude_of(run, op, rounds=True)
    if name in ("fdiv", "sqrt", "frem"):
        flags = flags_of(op)
        latitude = latitude._replace(ulps=allowed_ulps(op))
        if name == "frem" and flags & {"afn", "arcp"}:  # it may be found from an estimate of the quotient
            latitude = latitude._replace(reassoc=True, needs_moderate=True, ulps=1 << 14)
        elif "afn" in flags or ("arcp" in flags and name == "fdiv"):
            latitude = latitude._replace(ulps=max(latitude.ulps, _ESTIMATE_ULPS), needs_moderate=True)
    return _uniform(run, op, _ROUNDED[name], operands, latitude)


@elementwise(*_names("fmuladd"))
def _multiply_add(run: Run, op: Operation, a: Bits, b: Bits, c: Bits) -> Bits:
    latitude = latitude_of(run, op, rounds=True)
    if not run.has_latitude:
        return _uniform(run, op, arithmetic.FMA, (a, b, c), latitude)
    product = _uniform(run, op, arithmetic.MULTIPLY, (a, b), latitude._replace(contract=True))
    return _uniform(run, op, arithmetic.ADD, (product, c), latitude)


@elementwise(*_names(*_EXACT))
def _to_whole_number(run: Run, op: Operation, a: Bits) -> Bits:
    return _uniform(run, op, _EXACT[_last_word(op)], [a], latitude_of(run, op))


@elementwise(*_names(*_EXTREMES))
def _extreme(run: Run, op: Operation, *pair: Bits) -> Bits:
    name, kind, latitude = _last_word(op), format_of(op.type), latitude_of(run, op)
    is_loose = name in (
        "minnum",
        "maxnum",
        "fmin",
        "fmax",
    )  # LLVM's versions differ on zeros and signalling NaNs
    latitude = latitude._replace(ignores_zero_order=is_loose, may_pass_nan=is_loose)
    result, (a, b) = _uniform(run, op, _EXTREMES[name], pair, latitude), (each.value for each in pair)
    is_open = (kind.is_signalling(a) | kind.is_signalling(b)) & kind.is_nan(result.value)
    if kind in latitude.may_flush:  # a denormal may count as a zero, and still be picked as it is
        is_open = is_open | ((a | b) & kind.infinity == 0) & ~kind.is_zero(a | b)
    return left_open(run, result, is_open, "a NaN need not be quieted, nor a denormal flushed")


@operation(r"llvm\.vector\.reduce\.f(min|max)(imum)?")
def _extreme_of_vector(run: Run, op: Operation, vector: Value) -> Value:
    return [reduce(lambda a, b: _extreme(run, op, a, b), vector)]


@operation(r"llvm\.vector\.reduce\.f(add|mul)")
def _total_of_vector(run: Run, op: Operation, start: Value, vector: Value) -> Value:
    return [reduce(lambda a, b: _rounded(run, op, a, b), vector, start[0])]


@elementwise("llvm.canonicalize")
def _canonicalize(run: Run, op: Operation, a: Bits) -> Bits:
    latitude = surely_flushing(op, format_of(op.type), latitude_of(run, op))
    # With IEEE mode off, nothing quiets a signalling NaN.
    return _uniform(run, op, CONVERT, [a], latitude._replace(may_pass_nan=run.mode.first.ieee is False))


def _sign(op: Operation) -> Bits:
    return literal(1 << op.type.scalar.bits - 1, op.type.scalar.bits)


def _with_poison_of(op: Operation, result: Bits, *operands: Bits) -> Bits:
    """An operand with no defined bit may be poison. With some, it is only one of several right values."""
    bits = op.type.scalar.bits
    for each in operands:
        if each.undefined is not None:
            result = poisoned(result, each.undefined == literal(-1, bits).value, bits)
    return result


@elementwise("fneg")
def _negate(run: Run, op: Operation, a: Bits) -> Bits:
    return passed_on(run, op, bit_xor(a, _sign(op)))


@elementwise("llvm.fabs")
def _magnitude(run: Run, op: Operation, a: Bits) -> Bits:
    return passed_on(run, op, _with_poison_of(op, bit_and(a, Bits(_sign(op).value - 1)), a))


@elementwise("llvm.copysign")
def _copy_sign(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    b = passed_on(run, op, b)
    return passed_on(run, op, _with_poison_of(op, blend(_sign(op).value, b, a), a, b))


@analysis
def _predicate(op: Operation) -> str:
    return op.flags[-1] if op.name == "fcmp" else named_in(op, "[a-z]+")


def compared(run: Run, op: Operation, predicate: str, a: Bits, b: Bits) -> Bits:
    kind = format_of(op.operand_types[0])
    latitude = surely_flushing(op, kind, latitude_of(run, op))._replace(may_pass_nan=False, nsz=False)
    formula = ordering.comparison(ordering.IR_PREDICATES[predicate])
    return computed(run, op, formula, (FLAG, kind, kind), (a, b), latitude)


@elementwise("fcmp", f"{CONSTRAINED}fcmp", f"{CONSTRAINED}fcmps")
def _compare(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    return compared(run, op, _predicate(op), a, b)


@elementwise("llvm.is.fpclass", "llvm.amdgcn.class")
def _is_in_class(run: Run, op: Operation, a: Bits, classes: Bits) -> Bits:
    kind, flags = format_of(op.operand_types[0]), flags_of(op)
    latitude = Latitude("nnan" in flags, "ninf" in flags, "nsz" in flags)
    return computed(run, op, ordering.CLASS, (FLAG, kind, U32), (a, classes), latitude)


@elementwise(*_names("ldexp"), "llvm.amdgcn.ldexp")
def _ldexp(run: Run, op: Operation, a: Bits, count: Bits) -> Bits:
    kind = format_of(op.type)
    kinds = (kind, kind, kind_of(op.operand_types[1]))
    return computed(run, op, arithmetic.LDEXP, kinds, (a, count), latitude_of(run, op, rounds=True))


@operation("llvm.frexp")
def _frexp(run: Run, op: Operation, vector: Value) -> Value:
    kind, whole, latitude = format_of(op.operand_types[0]), kind_of(op.type.member(1)), latitude_of(run, op)

    def exponent(a: Bits) -> Bits:
        result = computed(run, op, arithmetic.EXPONENT, (whole, kind), [a], latitude)
        is_special = a.value & kind.magnitude >= kind.infinity
        return left_open(run, result, is_special, "the exponent of an infinity or a NaN is unspecified")

    return [*(_uniform(run, op, arithmetic.MANTISSA, [a], latitude) for a in vector), *map(exponent, vector)]


@operation("llvm.modf")
def _modf(run: Run, op: Operation, vector: Value) -> Value:
    formulas = (arithmetic.SIGNED_FRACTION, arithmetic.TRUNCATE)
    return [_uniform(run, op, formula, [a], latitude_of(run, op)) for formula in formulas for a in vector]
