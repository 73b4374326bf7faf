"""Which bits of a float result are open, where several results are right.

The right results form an interval, and the bits that vary over it are marked undefined. An operand with such
bits is an interval in turn, and a monotone operation takes its extremes at the corners. So a product that
need not be rounded leaves open the low bits of the sum that it feeds, and covers the fused result.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, all_ones
from amdgpu_ls.isa.semantics.floats.formats import Exact, Format, Integer
from amdgpu_ls.isa.semantics.floats.operation import Plan

_NOWHERE: Flags = np.zeros((1, 1), bool)


class Latitude(NamedTuple):
    """What a compiler may do to one operation. The first five are LLVM's fast-math flags."""

    nnan: bool = False
    ninf: bool = False
    nsz: bool = False
    contract: bool = False
    reassoc: bool = False
    ulps: int = 0
    absolute_error: float = 0.0
    needs_moderate: bool = False
    """It is approximated in a way that may fail on zeros, infinities, and very large or small numbers."""
    may_flush: tuple[Format, ...] = ()
    """Denormals of these formats may be taken and given as zeros, or not."""
    may_pass_nan: bool = False
    """A signalling NaN may be handled as a quiet one, or come through as it is."""
    ignores_zero_order: bool = False
    """Of +0 and -0, either may be picked."""

    @property
    def reason(self) -> str:
        """Why it may leave no bit of an ordinary result defined."""
        if self.reassoc or self.contract:
            return f"`{'reassoc' if self.reassoc else 'contract'}` allows several results"
        return "its result is approximate" if self.ulps or self.needs_moderate else ""


NO_LATITUDE = Latitude()


def with_latitude(plan: Plan, operands: Sequence[Bits], latitude: Latitude) -> Bits:
    formula, kind, kinds = plan.operation
    if latitude is NO_LATITUDE and all(each.undefined is None for each in operands):
        value = plan(*[each.value for each in operands])
        if isinstance(kind, Format) and (value & kind.magnitude).max() > kind.infinity:
            return Bits(value, kind.open_bits_of_nans(value))
        return Bits(value)
    lost, ends = _NOWHERE, []
    for source, operand in zip(kinds, operands, strict=True):
        if isinstance(source, Integer):
            own, is_lost = [operand.value], operand.is_undefined
        else:
            own, is_lost = _ends(source, operand, latitude, is_monotone=formula.is_monotone)
        ends.append(own)
        lost = lost | is_lost
    value = plan(*(each.value for each in operands))
    results = [value]
    if latitude.contract or latitude.reassoc or any(len(each) > 1 for each in ends):
        for corner in product(*ends):
            exact = plan.exact(corner)
            results.append(rounded := plan.rounded(exact))
            if (latitude.contract or latitude.reassoc) and isinstance(kind, Format) and not formula.on_bits:
                results.append(other := _other_neighbour(kind, exact, rounded))
                is_finite = reduce(np.logical_and, map(_is_finite, kinds, corner))
                overflows = is_finite & (kind.is_infinite(rounded) | kind.is_infinite(other))
                lost = lost | overflows | (other != rounded) & latitude.reassoc
    if isinstance(kind, Integer):
        lost = reduce(np.logical_or, (each != value for each in results[1:]), lost)
        return Bits(value, all_ones(lost, kind.dtype) & (1 << kind.bits) - 1 if lost.any() else None)
    undefined = _spread(kind, [end for each in results for end in _widened(kind, each, latitude)], value)
    undefined = undefined | _open_signs(kind, value, undefined, ends, latitude)
    for each in results:
        lost = lost | _is_excluded(kind, each, latitude)
    undefined = undefined | all_ones(lost, kind.dtype)
    return Bits(value, undefined if undefined.any() else None)


def excluded(kind: Format, operand: Bits, latitude: Latitude) -> Bits:
    """A value that is only passed on, as by `select`, under the flags that say what it is not."""
    flags = Latitude(latitude.nnan, latitude.ninf, latitude.nsz)
    if flags == NO_LATITUDE:
        return operand
    top = operand.value | operand.undefined_bits
    lost = (
        _is_excluded(kind, operand.value, flags)
        | (top & kind.infinity == kind.infinity) & operand.is_undefined
    )
    may_be_zero = kind.is_zero(operand.value & ~operand.undefined_bits) & flags.nsz
    undefined = (
        operand.undefined_bits | all_ones(lost, kind.dtype) | all_ones(may_be_zero, kind.dtype) & kind.sign
    )
    return Bits(operand.value, undefined)


def picked(kind: Format, operand: Bits, latitude: Latitude) -> Bits:
    """What a `select` gives. It may become a minimum or the like, which changes NaNs and denormals."""
    value = operand.value
    doubt = kind.open_bits_of_nans(value) | all_ones(kind.is_signalling(value), kind.dtype)
    if kind in latitude.may_flush:
        doubt = doubt | (value ^ kind.flushed(value))
    return Bits(value, operand.undefined_bits | doubt) if doubt.any() else operand


def _ends(kind: Format, operand: Bits, latitude: Latitude, *, is_monotone: bool) -> tuple[list[Array], Flags]:
    """The ends of its interval, and the lanes in which it has none, or breaks a promise."""
    low = high = value = operand.value
    lost = _is_excluded(kind, value, latitude)
    if latitude.may_pass_nan:
        lost = lost | kind.is_signalling(value)
    if operand.undefined is not None:
        doubt = np.where(kind.is_surely_nan(value, operand.undefined), 0, operand.undefined)
        top = (value | doubt) & kind.magnitude
        is_wide = (top >= kind.infinity) | (doubt >= kind.sign) & (top != 0) if is_monotone else top != 0
        lost = lost | (doubt != 0) & is_wide
        doubt = np.where(lost, 0, doubt)
        low, high = value & ~doubt, value | doubt
    if kind in latitude.may_flush:
        low = kind.flushed(low)
    if latitude.nsz or latitude.reassoc:
        is_zero = kind.is_zero(low)
        lost = lost if low is high else lost | is_zero & ~kind.is_zero(high)
        low = np.where(is_zero, ~high & kind.sign, low)
    return [low, high] if low is not high and (low != high).any() else [value], lost


def _is_finite(kind: Format | Integer, bits: Array) -> Flags:
    return ~_NOWHERE if isinstance(kind, Integer) else np.less(bits & kind.magnitude, kind.infinity)


def _is_excluded(kind: Format, bits: Array, latitude: Latitude) -> Flags:
    lost = kind.is_nan(bits) if latitude.nnan else _NOWHERE
    if latitude.ninf:
        lost = lost | kind.is_infinite(bits)
    if latitude.needs_moderate:
        size, reach = np.abs(kind.decode(bits)), 2.0 ** (kind.bias // 2)
        lost = lost | ~((size >= 1 / reach) & (size <= reach))
    if latitude.reassoc:
        # Sums and products of a few such numbers are exact in any order.
        units = kind.decode(bits) * 2.0 ** (kind.precision // 6)
        lost = lost | (units != np.rint(units)) | (np.abs(units) > 2.0 ** (kind.precision * 2 // 3))
    return lost


def _other_neighbour(kind: Format, exact: Exact, rounded: Array) -> Array:
    """The float on the other side of the exact result, or the same one where it is exact."""
    near = kind.decode(rounded) if exact.scale is None else np.ldexp(kind.decode(rounded), -exact.scale)
    error = exact.value - near if exact.rest is None else exact.value - near + exact.rest
    outward = np.where(np.signbit(near), -error, error)
    other: Array = rounded + (outward > 0) - (outward < 0)
    return other


def _widened(kind: Format, bits: Array, latitude: Latitude) -> list[Array]:
    ends = [bits]
    if latitude.ulps:
        size, sign = bits & kind.magnitude, bits & kind.sign
        step = np.where(size < kind.infinity, latitude.ulps, 0).astype(kind.dtype)
        ends = [sign | size - np.minimum(size, step), sign | size + step]
    if error := latitude.absolute_error:
        ends += [kind.encode(Exact(kind.decode(bits) + each)) for each in (-error, error)]
    if kind in latitude.may_flush:
        # Hardware may flush what only rounding would make normal.
        ends += [
            np.where(each & kind.magnitude <= kind.smallest_normal, each & kind.sign, each) for each in ends
        ]
    return ends


def _spread(kind: Format, results: Sequence[Array], value: Array) -> Array:
    """The bits that vary between the least and the greatest."""
    of_nan = kind.open_bits_of_nans(value)
    if len(results) == 1:
        return of_nan
    is_nan = of_nan != 0
    varying = reduce(np.bitwise_or, (each ^ value for each in results))
    sign = varying & kind.sign
    below = np.where(sign, varying | value, varying) & kind.magnitude
    for step in (1, 2, 4, 8, 16, 32)[: kind.bits.bit_length() - 1]:
        below = below | below >> step
    is_mixed = reduce(np.logical_or, (kind.is_nan(each) != is_nan for each in results))
    spread: Array = np.where(is_nan, of_nan, sign | below) | all_ones(is_mixed, kind.dtype)
    return spread


def _open_signs(
    kind: Format, value: Array, undefined: Array, ends: Sequence[Sequence[Array]], latitude: Latitude
) -> Array:
    is_open = _NOWHERE
    if latitude.nsz or latitude.reassoc:
        is_open = kind.is_zero(value & ~undefined)
    elif latitude.ignores_zero_order:
        zeros = [each for own in ends for each in own]
        has = [reduce(np.logical_or, (each == zero for each in zeros)) for zero in (0, kind.sign)]
        is_open = kind.is_zero(value & ~undefined) & has[0] & has[1]
    signs: Array = all_ones(is_open, kind.dtype) & kind.sign
    return signs
