"""What the hardware only approximates, taken as the nearest float, and the steps that make division exact."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Flags
from amdgpu_ls.isa.semantics.floats.arithmetic import fused, plain
from amdgpu_ls.isa.semantics.floats.formats import BF16, F16, F32, F64, Exact, Format, Rounding
from amdgpu_ls.isa.semantics.floats.operation import Formula, Setting


def _nearest(name: str, function: Callable[[Array], Array], *, is_monotone: bool = True) -> Formula:
    return Formula(
        plain(function),
        is_monotone,
        flushes=(F32, BF16) if is_monotone else (),
        rounding=Rounding.NEAREST_EVEN,
        assumption=f"`{name}` gives the nearest float",
    )


def _sine(turns: Array) -> Array:
    """Exact at each quarter turn, and odd."""
    part = turns - np.rint(turns)
    folded = np.where(np.abs(part) > 0.25, np.copysign(0.5, part) - part, part)
    return np.where(folded == 0, np.copysign(0.0, turns), np.sin(2 * np.pi * folded))


def _finite_inverse_root(setting: Setting, a: Array) -> Array:
    kind = setting.format
    largest = kind.decode(np.array([[kind.largest]], kind.dtype))
    return np.asarray(np.fmax(np.fmin(1 / np.sqrt(a), largest), -largest))


RCP = _nearest("rcp", np.reciprocal)
RSQ = _nearest("rsq", lambda a: 1 / np.sqrt(a))
RSQ_CLAMP = replace(RSQ, compute=_finite_inverse_root)
SQRT = _nearest("sqrt", np.sqrt)
EXP = _nearest("exp", np.exp2)
LOG = _nearest("log", np.log2)
TANH = _nearest("tanh", np.tanh)
SIN = _nearest("sin", _sine, is_monotone=False)
COS = _nearest("cos", lambda turns: _sine(0.25 - np.abs(turns - np.rint(turns))), is_monotone=False)

_DIVISION_SCALE = {F32: 64, F64: 128}


def _exponent(kind: Format, a: Array) -> Array:
    """As it is stored."""
    return np.where(np.isfinite(a), np.maximum(np.frexp(a)[1] + kind.bias - 1, 0), 2 * kind.bias + 1)


def _division_scaling(setting: Setting, own: Array, below: Array, above: Array) -> tuple[Array, Flags]:
    """Whether to scale `own` up (1) or down (-1), and whether that scales the quotient too."""
    kind = setting.format
    tiny = 2.0 ** (1 - kind.bias)
    is_huge = _exponent(kind, above) - _exponent(kind, below) >= (kind.bias + 1) * 3 // 4
    has_tiny_inverse = (np.abs(below) > 1 / tiny) & np.isfinite(below)
    has_tiny_quotient = (np.abs(above / below) < tiny) & np.isfinite(below)
    cases = (
        (is_huge, own == below, True),
        (np.abs(below) < tiny, 1, False),
        (has_tiny_inverse & has_tiny_quotient, -1 * (own == below), True),
        (has_tiny_inverse, -1, False),
        (has_tiny_quotient, own == above, True),
        (_exponent(kind, above) <= (23 if kind is F32 else 53), 1, False),
    )
    conditions = [each[0] for each in cases]
    direction = np.select(conditions, [np.asarray(each[1], np.int32) for each in cases])
    is_scaled = np.select(conditions, [each[2] for each in cases], False)
    return direction, is_scaled & (above != 0) & (below != 0)


def _division_scale(setting: Setting, own: Array, below: Array, above: Array) -> Exact:
    direction, _ = _division_scaling(setting, own, below, above)
    value = np.where((above == 0) | (below == 0), np.nan, own)
    return Exact(value, None, direction * _DIVISION_SCALE[setting.format])


def _division_fma(setting: Setting, a: Array, b: Array, quotient: Array, is_scaled: Array) -> Exact:
    value, rest, scale = fused(setting, a, b, quotient)
    back = np.where(np.abs(quotient) >= 2, 1, -1) * _DIVISION_SCALE[setting.format] * (is_scaled != 0)
    return Exact(value, rest, back if scale is None else scale + back)


def _division_fixup(setting: Setting, quotient: Array, below: Array, above: Array) -> Array:
    kind = setting.format
    is_special = (above == 0) | (below == 0) | ~np.isfinite(above) | ~np.isfinite(below)
    size = np.where(np.isnan(quotient), np.inf, np.abs(quotient))
    if kind is not F16:
        size = np.where(
            _exponent(kind, above) - _exponent(kind, below) < 1 - kind.bias - kind.precision, 0.0, size
        )
    return np.where(is_special, above / below, np.where(np.signbit(above) != np.signbit(below), -size, size))


@cache
def _two_over_pi() -> int:
    """Its first 1,201 bits, by Machin's formula."""
    one = 1 << 1300

    def arctangent(inverse: int) -> int:
        return sum((-1) ** k * (one // ((2 * k + 1) * inverse ** (2 * k + 1))) for k in range(300))

    return (one << 1202) // (16 * arctangent(5) - 4 * arctangent(239))


def _segment_of_two_over_pi(setting: Setting, a: Array, segment: Array) -> Exact:
    exponent = _exponent(F64, a)
    shift = (segment & 31).astype(np.int32) * 53 + np.maximum(exponent - 1077, 0)
    shifts, places = np.unique(shift, return_inverse=True)
    parts = np.array([(_two_over_pi() << each >> 1148) % (1 << 53) for each in shifts.tolist()], np.float64)
    return Exact(parts[places].reshape(shift.shape), None, 128 * (exponent >= 1968) - 53 - shift)


DIV_SCALE = Formula(_division_scale, is_monotone=False)
DIV_SCALE_FLAG = Formula(lambda *operands: _division_scaling(*operands)[1], is_monotone=False)
DIV_FMAS = Formula(_division_fma, is_monotone=False, ignores_denormal_mode=True)
DIV_FIXUP = Formula(_division_fixup, is_monotone=False)
TRIG_PREOP = Formula(_segment_of_two_over_pi, is_monotone=False, rounding=Rounding.TOWARD_ZERO)
