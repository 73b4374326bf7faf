"""Which bits of a float result are open, where several results are right.

The right results form an interval, and the bits that vary over it are marked undefined. An operand with such
bits is an interval in turn, and a monotone operation takes its extremes at the corners. So a product that
need not be rounded leaves open the low bits of the sum that it feeds, and covers the fused result.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import (
    ALL_LANES,
    NO_LANES,
    Array,
    Bits,
    Flags,
    all_ones,
    either,
    has_any,
    stacked,
)
from amdgpu_ls.isa.semantics.floats.formats import Exact, Format, Integer
from amdgpu_ls.isa.semantics.floats.operation import Plan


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
    value = plan(*[each.value for each in operands])
    if latitude is NO_LATITUDE and all(each.undefined is None for each in operands):
        if isinstance(kind, Format) and (value & kind.magnitude).max() > kind.infinity:
            return Bits(value, kind.open_bits_of_nans(value))
        return Bits(value)
    lost, ends = NO_LANES, []
    for source, operand in zip(kinds, operands, strict=True):
        if isinstance(source, Integer):
            own, is_lost = [operand.value], operand.is_undefined
        else:
            own, is_lost = _ends(source, operand, latitude, is_monotone=formula.is_monotone)
        ends.append(own)
        lost = either(lost, is_lost)
    results = [value[None]]  # each has several, along its first axis
    if latitude.contract or latitude.reassoc or any(len(each) > 1 for each in ends):
        corners = _corners(ends)
        exact = plan.exact(corners)
        results.append(_flat(rounded := plan.rounded(exact)))
        if (latitude.contract or latitude.reassoc) and isinstance(kind, Format) and not formula.on_bits:
            results.append(_flat(other := _other_neighbour(kind, exact, rounded)))
            if has_any(is_infinite := kind.is_infinite(rounded) | kind.is_infinite(other)):
                lost = lost | _in_any(reduce(np.logical_and, map(_is_finite, kinds, corners), is_infinite))
            if latitude.reassoc:
                lost = lost | _in_any(other != rounded)
    if isinstance(kind, Integer):
        lost = reduce(np.logical_or, (_in_any(each != value) for each in results[1:]), lost)
        return Bits(value, all_ones(lost, kind.dtype) & (1 << kind.bits) - 1 if has_any(lost) else None)
    undefined = _spread(kind, [end for each in results for end in _widened(kind, each, latitude)], value)
    if latitude.nsz or latitude.reassoc or latitude.ignores_zero_order:
        undefined = undefined | _open_signs(kind, value, undefined, ends, latitude)
    for each in results:
        lost = either(lost, _in_any(_is_excluded(kind, each, latitude)))
    if has_any(lost):
        undefined = undefined | all_ones(lost, kind.dtype)
    return Bits(value, undefined if has_any(undefined) else None)


def _corners(ends: Sequence[Sequence[Array]]) -> list[Array]:
    """Each operand has its ends along an axis of its own, so that together they broadcast to all corners."""
    tables = [stacked(each) for each in ends]
    return [each.reshape(-1, *[1] * index, *each.shape[1:]) for index, each in enumerate(tables)]


def _flat(corners: Array) -> Array:
    return corners.reshape(-1, *corners.shape[-2:])


def _in_any(corners: Flags) -> Flags:
    return corners if corners.ndim == 2 else np.logical_or.reduce(_flat(corners))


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
    lost, doubt = _is_excluded(kind, value, latitude), operand.undefined
    if (latitude.may_pass_nan or doubt is not None) and has_any(kind.is_nan(value)):
        lost = either(lost, kind.is_signalling(value) if latitude.may_pass_nan else NO_LANES)
        doubt = None if doubt is None else np.where(kind.is_surely_nan(value, doubt), 0, doubt)
    if doubt is not None:
        top = (value | doubt) & kind.magnitude
        is_wide = (top >= kind.infinity) | (doubt >= kind.sign) & (top != 0) if is_monotone else top != 0
        lost = either(lost, doubt.astype(bool) & is_wide)
        doubt = doubt * ~lost
        low, high = value & ~doubt, value | doubt
    if kind in latitude.may_flush:
        low = kind.flushed(low)
    if latitude.nsz or latitude.reassoc:
        is_zero = kind.is_zero(low)
        lost = lost if low is high else lost | is_zero & ~kind.is_zero(high)
        low = np.where(is_zero, ~high & kind.sign, low)
    return [low, high] if low is not high and has_any(low != high) else [value], lost


def _is_finite(kind: Format | Integer, bits: Array) -> Flags:
    return ALL_LANES if isinstance(kind, Integer) else np.less(bits & kind.magnitude, kind.infinity)


def _is_excluded(kind: Format, bits: Array, latitude: Latitude) -> Flags:
    lost = kind.is_nan(bits) if latitude.nnan else NO_LANES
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
    if len(results) == 1:
        return kind.open_bits_of_nans(value)
    varying = reduce(np.bitwise_or, (np.bitwise_or.reduce(each ^ value) for each in results))
    sign = varying & kind.sign
    spread: Array = np.where(sign, varying | value, varying) & kind.magnitude
    for step in (1, 2, 4, 8, 16, 32)[: kind.bits.bit_length() - 1]:
        spread |= spread >> step
    spread |= sign
    are_nans = [kind.is_nan(each) for each in results]
    if has_any(is_nan := kind.is_nan(value)) or any(map(has_any, are_nans)):
        is_mixed = reduce(np.logical_or, (_in_any(each != is_nan) for each in are_nans))
        spread = np.where(is_nan, kind.open_bits_of_nans(value), spread) | all_ones(is_mixed, kind.dtype)
    return spread


def _open_signs(
    kind: Format, value: Array, undefined: Array, ends: Sequence[Sequence[Array]], latitude: Latitude
) -> Array:
    is_open = kind.is_zero(value & ~undefined)
    if not (latitude.nsz or latitude.reassoc):
        zeros = [each for own in ends for each in own]
        has = [reduce(np.logical_or, (each == zero for each in zeros)) for zero in (0, kind.sign)]
        is_open = is_open & has[0] & has[1]
    signs: Array = all_ones(is_open, kind.dtype) & kind.sign
    return signs
