"""Compares, classes, and the kinds of minimum and maximum, which differ in what they do with NaNs."""

from collections.abc import Callable
from functools import cache

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Flags, all_ones
from amdgpu_ls.isa.semantics.floats.formats import Format
from amdgpu_ls.isa.semantics.floats.operation import Formula, Setting

_ORDERED: dict[str, Callable[[Array, Array], Flags]] = {
    "f": lambda a, b: (a < b) & False,
    "lt": np.less,
    "eq": np.equal,
    "le": np.less_equal,
    "gt": np.greater,
    "lg": lambda a, b: (a < b) | (a > b),
    "ge": np.greater_equal,
    "o": lambda a, b: (a <= b) | (a > b),
}
_NEGATED = {"t": "f", "tru": "f", "u": "o"} | {f"n{name}": name for name in _ORDERED}
IR_PREDICATES = {
    "false": "f",
    "oeq": "eq",
    "ogt": "gt",
    "oge": "ge",
    "olt": "lt",
    "ole": "le",
    "one": "lg",
    "ord": "o",
    "uno": "u",
    "ueq": "nlg",
    "ugt": "nle",
    "uge": "nlt",
    "ult": "nge",
    "ule": "ngt",
    "une": "neq",
    "true": "t",
}
"""The hardware's name for each, in the order of LLVM's numbers."""


@cache
def comparison(predicate: str) -> Formula:
    """By the hardware's name, such as `nlt`."""
    ordered = _NEGATED.get(predicate, predicate)
    test = _ORDERED[ordered]
    is_monotone = ordered not in ("eq", "lg")
    return Formula(lambda _, a, b: test(a, b) if ordered == predicate else ~test(a, b), is_monotone)


def _is_in_class(setting: Setting, bits: Array, classes: Array) -> Flags:
    kind = setting.format
    size = bits & kind.magnitude
    rank = (size > 0).astype(np.uint32) + (size >= kind.smallest_normal) + (size >= kind.infinity)
    index = np.where(size > kind.infinity, size >= kind.nan, np.where(bits & kind.sign, 5 - rank, 6 + rank))
    return np.asarray(classes >> index & 1 != 0)


def _key(kind: Format, bits: Array) -> Array:
    """Sorts as the numbers do, with -0 before +0."""
    key: Array = bits ^ (all_ones(bits >= kind.sign, kind.dtype) | kind.sign)
    return key


def _extreme(*, is_maximum: bool, spreads: Callable[[Setting, Array], Flags] | None) -> Formula:
    """A NaN gives way to the other operand, unless it is one that `spreads`."""

    def compute(setting: Setting, a: Array, b: Array) -> Array:
        kind = setting.format
        is_first = (_key(kind, a) > _key(kind, b)) == is_maximum
        is_first = is_first & ~kind.is_nan(a) | kind.is_nan(b)
        if spreads:
            is_first = is_first & ~spreads(setting, b) | spreads(setting, a)
        return kind.quieted(np.where(is_first, a, b))

    def without_nans_or_zeros(a: Array, b: Array) -> Array | None:
        result: Array = np.maximum(a, b) if is_maximum else np.minimum(a, b)
        return result if np.abs(result).min() > 0 else None

    return Formula(compute, on_bits=True, shortcut=without_nans_or_zeros)


def _signals(setting: Setting, bits: Array) -> Flags:
    return setting.format.is_signalling(bits) & bool(setting.mode.ieee)


def _is_nan(setting: Setting, bits: Array) -> Flags:
    return setting.format.is_nan(bits)


MIN, MAX = (_extreme(is_maximum=each, spreads=_signals) for each in (False, True))
"""The hardware's. In IEEE mode a signalling NaN gives a quiet one."""
MINIMUM_NUMBER, MAXIMUM_NUMBER = (_extreme(is_maximum=each, spreads=None) for each in (False, True))
MINIMUM, MAXIMUM = (_extreme(is_maximum=each, spreads=_is_nan) for each in (False, True))


@cache
def chained(first: Formula, second: Formula) -> Formula:
    return Formula(lambda at, a, b, c: second.compute(at, first.compute(at, a, b), c), on_bits=True)


def _median(setting: Setting, a: Array, b: Array, c: Array) -> Array:
    kind = setting.format

    def of(formula: Formula, *operands: Array) -> Array:
        return np.asarray(formula.compute(setting, *operands))

    # By bits: the hardware puts -0 below +0, though its manual's pseudocode does not (llvm-project 201896).
    top = of(chained(MAX, MAX), a, b, c)
    is_first, is_second = top == a, top == b
    middle = of(MAX, np.where(is_first, b, a), np.where(is_first | is_second, c, b))
    has_nan = kind.is_nan(a) | kind.is_nan(b) | kind.is_nan(c)
    return np.where(has_nan, of(chained(MIN, MIN), a, b, c), middle)


def _clamp(setting: Setting, bits: Array) -> Array:
    """To the range from +0 to 1."""
    kind = setting.format
    inside = np.where(bits > kind.infinity, 0, np.minimum(bits, kind.one))
    return np.where(kind.is_nan(bits), bits, inside) if setting.mode.dx10_clamp is False else inside


CLAMP = Formula(_clamp, on_bits=True, ignores_denormal_mode=True)
MEDIAN = Formula(_median, on_bits=True)
CLASS = Formula(_is_in_class, is_monotone=False, on_bits=True, ignores_denormal_mode=True)
