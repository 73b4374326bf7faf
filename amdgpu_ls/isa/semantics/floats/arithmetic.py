"""The operations that IEEE 754 defines exactly, and the hardware's variants of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.isa.semantics.floats.formats import F16, F32, F64, Exact, Rounding, rounded_to_odd
from amdgpu_ls.isa.semantics.floats.operation import Formula, Setting, denormal_mode

_FAR = 200
"""An addend that is this many binades smaller only decides the direction of rounding."""
_ONE = np.ones((1, 1))


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """Knuth's: the rounded sum, and its error."""
    total = a + b
    of_b = total - a
    return total, (a - (total - of_b)) + (b - of_b)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """Dekker's, for numbers near 1."""

    def split(x: Array) -> tuple[Array, Array]:
        spread = x * 134217729.0
        high = spread - (spread - x)
        return high, x - high

    (a_high, a_low), (b_high, b_low), product = split(a), split(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _multiply(setting: Setting, a: Array, b: Array) -> Exact:
    if setting.format is not F64:
        return Exact(a * b)
    (a, a_exponent), (b, b_exponent) = np.frexp(a), np.frexp(b)
    return Exact(*_two_product(a, b), a_exponent + b_exponent)


def fused(setting: Setting, a: Array, b: Array, c: Array) -> Exact:
    if setting.rounding is Rounding.DOWNWARD:  # where terms cancel, it gives -0
        value, rest, scale = fused(setting._replace(rounding=Rounding.UPWARD), -a, b, -c)
        return Exact(-value, None if rest is None else -rest, scale)
    if setting.format is not F64:
        return Exact(*two_sum(a * b, c))
    # Boldo and Melquiond's emulation, on fractions, so that nothing overflows or underflows.
    high, low, exponent = _multiply(setting, a, b)
    assert low is not None
    assert exponent is not None
    fraction, own = np.frexp(c)
    scale = np.where(c == 0, exponent, np.maximum(exponent, own - _FAR))
    total, error = two_sum(np.ldexp(fraction, np.maximum(own - scale, -_FAR)), high)
    value, rest = two_sum(total, rounded_to_odd(*two_sum(error, low)))
    is_plain = (high == 0) | ~np.isfinite(high + c)
    return Exact(
        np.where(is_plain, high + c, value), np.where(is_plain, 0.0, rest), np.where(is_plain, 0, scale)
    )


def _fused_in_doubles(a: Array, b: Array, c: Array) -> Array | None:
    """Rounding twice goes wrong only from halfway between two floats, which is elsewhere among denormals."""
    if a.itemsize == 8:
        return None
    total = np.multiply(a, b, dtype=np.float64) + c
    result: Array = total.astype(np.float32)
    is_halfway = total.view(np.uint64).astype(np.uint32) << 3 == 1 << 31
    is_tiny = (result.view(np.uint32) << 1) - 1 < 2 * F32.smallest_normal
    return None if is_halfway.any() or is_tiny.any() else result


def _add(setting: Setting, a: Array, b: Array) -> Exact:
    if setting.rounding:
        return fused(setting, a, _ONE, b)
    return Exact(a + b) if setting.format is F16 else Exact(*two_sum(a, b))


def _divide(setting: Setting, a: Array, b: Array) -> Exact:
    if setting.format is not F64:  # a double has over twice their precision, so rounding twice does no harm
        return Exact(a / b)
    (a, a_exponent), (b, b_exponent) = np.frexp(a), np.frexp(b)
    high, low = _two_product(a / b, b)
    return Exact(a / b, (a - high - low) / b, a_exponent - b_exponent)


def _square_root(setting: Setting, a: Array) -> Exact:
    if setting.format is not F64:
        return Exact(np.sqrt(a))
    half = np.frexp(a)[1] >> 1
    a = np.ldexp(a, -2 * half)
    high, low = _two_product(root := np.sqrt(a), root)
    return Exact(root, a - high - low, half)


def _unfused(setting: Setting, a: Array, b: Array, c: Array) -> Exact:
    kind = setting.format
    product = kind.encode(_multiply(setting, a, b), setting.rounding)
    return _add(setting, kind.decode(kind.flushed(product)), c)


def _legacy(compute: Callable[..., Exact]) -> Callable[..., Exact]:
    """As in Direct3D 9, zero times anything is +0."""

    def with_zeros(setting: Setting, a: Array, b: Array, *rest: Array) -> Exact:
        is_zero = (a == 0) | (b == 0)
        return compute(setting, np.where(is_zero, 0.0, a), np.where(is_zero, 0.0, b), *rest)

    return with_zeros


def _fraction(setting: Setting, a: Array) -> Array:
    kind = setting.format
    rounded = kind.decode(kind.encode(_add(setting, a, -np.floor(a)), setting.rounding))
    result: Array = np.minimum(rounded, 1 - 2.0**-kind.precision)
    return result


def _round_half_away(_: Setting, a: Array) -> Array:
    whole = np.trunc(a)
    result: Array = whole + np.copysign(np.abs(a - whole) >= 0.5, a)
    return result


def _scaled(_: Setting, a: Array, count: Array) -> Exact:
    return Exact(a, None, np.clip(count.astype(np.int64), -5000, 5000).astype(np.int32))


def _dot(setting: Setting, *operands: Array) -> Exact:
    """The elements of one vector, those of the other, and what is added."""
    *factors, addend = operands
    half = len(factors) // 2
    first, *others = (a * b for a, b in zip(factors[:half], factors[half:], strict=True))
    return Exact(*two_sum(sum(others, first), addend))


def _output_modifier(setting: Setting, a: Array, omod: Array) -> Exact:
    if setting.mode.ieee or denormal_mode(setting.mode, setting.format) & 2:
        return Exact(a)
    return Exact(np.where(a == 0, 0.0, a), None, np.where(omod == 3, -1, omod.astype(np.int32)))


def plain(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda _, *operands: function(*operands)


ADD = Formula(_add, shortcut=np.add)
SUBTRACT = Formula(lambda setting, a, b: _add(setting, a, -b), shortcut=np.subtract)
SUBTRACT_REVERSED = Formula(lambda setting, a, b: _add(setting, b, -a))
MULTIPLY = Formula(_multiply, shortcut=np.multiply)
DIVIDE = Formula(_divide, shortcut=np.divide)
REMAINDER = Formula(plain(np.fmod), is_monotone=False)
SQUARE_ROOT = Formula(_square_root)
FMA = Formula(fused, shortcut=_fused_in_doubles)
MAD = Formula(_unfused, flushes=(F16, F32))
MULTIPLY_LEGACY = Formula(_legacy(_multiply))
FMA_LEGACY = Formula(_legacy(fused))
MAD_LEGACY = replace(MAD, compute=_legacy(_unfused))
DOT = Formula(_dot, ignores_denormal_mode=True, assumption="a dot product is rounded once")
OUTPUT_MODIFIER = Formula(_output_modifier, assumption="`omod` acts only with IEEE mode and denormals off")

# These also convert to integers.
FLOOR = Formula(plain(np.floor))
CEILING = Formula(plain(np.ceil))
TRUNCATE = Formula(plain(np.trunc))
ROUND_EVEN = Formula(plain(np.rint))
ROUND_HALF_AWAY = Formula(_round_half_away)

FRACTION = Formula(_fraction, is_monotone=False)
LDEXP = Formula(_scaled)
MANTISSA = Formula(lambda _, a: np.frexp(a)[0], is_monotone=False)
EXPONENT = Formula(lambda _, a: np.where(np.isfinite(a), np.frexp(a)[1], 0.0))
SIGNED_FRACTION = Formula(lambda _, a: np.modf(a)[0], is_monotone=False)
