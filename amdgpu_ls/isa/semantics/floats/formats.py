"""Float formats, and the one rounding that takes an exact result into any of them."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import NO_LANES, Array, Flags, all_ones
from amdgpu_ls.isa.target import Target


class Rounding(IntEnum):
    """Numbered as in the MODE register."""

    NEAREST_EVEN = 0
    UPWARD = 1
    DOWNWARD = 2
    TOWARD_ZERO = 3


class Exact(NamedTuple):
    """The real number `(value + rest) * 2**scale`, where `value` is the double nearest to the sum."""

    value: Array
    rest: Array | None = None
    """Only its sign matters."""
    scale: Array | None = None


@dataclass(frozen=True, eq=False)
class Integer:
    bits: int
    is_signed: bool = False

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.min_scalar_type((1 << self.bits) - 1)

    @property
    def limits(self) -> tuple[int, int]:
        lowest = -(1 << self.bits - 1) if self.is_signed else 0
        return lowest, lowest + (1 << self.bits) - 1

    def decode(self, bits: Array) -> Array:
        if not self.is_signed:
            return bits
        if bits.dtype.hasobject:
            return np.asarray((bits ^ -self.limits[0]) + self.limits[0])
        spare = 64 - self.bits
        signed: Array = (bits.astype(np.uint64) << spare).view(np.int64) >> spare
        return signed

    def encode(self, whole: Array) -> Array:
        """Of doubles with no fraction. It saturates, and a NaN gives 0."""
        lowest, highest = self.limits
        is_over = whole >= float(highest + 1)
        inside = np.where(is_over | np.isnan(whole), 0.0, np.maximum(whole, float(lowest)))
        if self.dtype.hasobject:
            inside = np.asarray(np.frompyfunc(int, 1, 1)(inside))
        else:
            inside = inside.astype(np.int64 if self.is_signed else np.uint64)
        result = np.where(is_over, np.array(highest, inside.dtype), inside)
        return np.asarray(result.astype(self.dtype) & (1 << self.bits) - 1)

    def __str__(self) -> str:
        return f"{'i' if self.is_signed else 'u'}{self.bits}"


class Format:
    """An IEEE 754 binary format."""

    def __init__(self, name: str, bits: int, precision: int, native: type[np.floating[Any]] | None) -> None:
        self.name, self.bits, self.precision, self.native = name, bits, precision, native
        self.dtype = np.dtype(f"u{bits // 8}")
        self.sign = 1 << bits - 1
        self.magnitude = self.sign - 1
        self.smallest_normal = 1 << precision - 1
        self.infinity = self.sign - self.smallest_normal
        self.largest = self.infinity - 1
        self.quiet_bit = self.smallest_normal >> 1
        self.nan = self.infinity | self.quiet_bit
        self.bias = (1 << bits - precision - 1) - 1
        self.one = self.bias << precision - 1

    def is_nan(self, bits: Array) -> Flags:
        return np.asarray(bits & self.magnitude > self.infinity)

    def is_surely_nan(self, bits: Array, undefined: Array) -> Flags:
        """Whatever its undefined bits are."""
        return np.asarray(bits & ~undefined & self.nan == self.nan)

    def is_signalling(self, bits: Array) -> Flags:
        return np.asarray(self.is_nan(bits) & (bits & self.quiet_bit == 0))

    def is_infinite(self, bits: Array) -> Flags:
        return np.asarray(bits & self.magnitude == self.infinity)

    def is_zero(self, bits: Array) -> Flags:
        return np.asarray(bits & self.magnitude == 0)

    def open_bits_of_nans(self, bits: Array) -> Array:
        """The sign and the payload of each NaN, which no operation promises."""
        return np.asarray(all_ones(self.is_nan(bits), self.dtype) & ~self.dtype.type(self.nan))

    def flushed(self, bits: Array) -> Array:
        return np.where(bits & self.infinity, bits, bits & self.sign)

    def quieted(self, bits: Array) -> Array:
        is_nan = self.is_nan(bits)
        return np.where(is_nan, bits | self.quiet_bit, bits) if is_nan.any() else bits

    def decode(self, bits: Array) -> Array:
        """As doubles."""
        if self.bits == 16 and self.native:  # NumPy converts these one at a time
            return _halves().take(bits)
        if self.native:
            return bits.view(self.native).astype(np.float64, copy=False)
        return F32.decode(bits.astype(np.uint32) << 32 - self.bits)

    def encode(self, exact: Exact, rounding: Rounding = Rounding.NEAREST_EVEN) -> Array:
        value, rest, scale = exact
        if self.native and scale is None and rounding is Rounding.NEAREST_EVEN:
            if rest is not None and self.bits < 64:
                value = rounded_to_odd(value, rest)
            nearest = value.astype(self.native).view(self.dtype)
            return nearest if self.bits == 32 else self.quieted(nearest)
        size, is_inward = self._rounded_magnitude(exact, rounding)
        size = np.minimum(size, np.where(is_inward, self.largest, self.infinity).astype(np.uint64))
        payload = value.view(np.uint64) >> 53 - self.precision & self.smallest_normal - 1
        size = np.where(
            np.isfinite(value), size, np.where(np.isnan(value), payload | self.nan, self.infinity)
        )
        return np.asarray(size.astype(self.dtype) | np.signbit(value).astype(self.dtype) << self.bits - 1)

    def _rounded_magnitude(self, exact: Exact, rounding: Rounding) -> tuple[Array, Flags]:
        """Its bits, as if the exponent had no upper limit, and where it is rounded towards zero."""
        value, rest, scale = exact
        fraction, exponent = np.frexp(np.abs(value))
        biased = np.minimum(exponent + (0 if scale is None else scale) + self.bias - 2, 2 * self.bias + 1)
        units = np.ldexp(fraction, np.maximum(np.minimum(biased, 0) + self.precision, -2))
        whole = np.floor(units)
        size = (np.maximum(biased, 0).astype(np.uint64) << self.precision - 1) + whole.astype(np.uint64)
        size, part = np.where(value == 0, 0, size), units - whole
        beyond = np.zeros((1, 1)) if rest is None else rest * np.sign(value)
        if rounding is Rounding.NEAREST_EVEN:
            wins_tie = (beyond > 0) | ~(beyond < 0) & (size & 1 == 1)
            return size + ((part > 0.5) | (part == 0.5) & wins_tie), NO_LANES
        is_inward = (np.signbit(value) == (rounding is Rounding.UPWARD)) | (rounding is Rounding.TOWARD_ZERO)
        inner, outer = size - ((part == 0) & (beyond < 0)), size + ((part > 0) | (beyond > 0))
        return np.where(is_inward, inner, outer), is_inward

    def __repr__(self) -> str:
        return self.name


class ByteFormat(Format):
    """An 8-bit float. Those with no infinity give the top exponent to numbers."""

    def __init__(self, name: str, precision: int, *, is_fnuz: bool) -> None:
        super().__init__(name, 8, precision, None)
        self._is_fnuz = is_fnuz
        self._has_infinity = precision == 3 and not is_fnuz
        self.bias += is_fnuz
        if not self._has_infinity:
            self.largest, self.nan = (0x7F, 0x80) if is_fnuz else (0x7E, 0x7F)

    def open_bits_of_nans(self, bits: Array) -> Array:
        return all_ones(self.is_nan(bits), self.dtype)

    def is_nan(self, bits: Array) -> Flags:
        return np.asarray(np.isnan(self.decode(bits)))

    @cached_property
    def _values(self) -> Array:
        exponent, fraction = np.divmod(np.arange(128), self.smallest_normal)
        units = fraction + self.smallest_normal * (exponent > 0)
        sizes = np.ldexp(units.astype(np.float64), np.maximum(exponent, 1) - self.bias - self.precision + 1)
        sizes[self.largest + 1 :] = np.nan
        if self._has_infinity:
            sizes[self.infinity] = np.inf
        values = np.concatenate([sizes, -sizes])
        values[self.nan] = np.nan
        return values

    def decode(self, bits: Array) -> Array:
        return self._values.take(bits)

    def encode(self, exact: Exact, rounding: Rounding = Rounding.NEAREST_EVEN) -> Array:
        size, _ = self._rounded_magnitude(exact, rounding)
        is_over = (size > self.largest) | np.isinf(exact.value)
        size = np.where(is_over, self.infinity if self._has_infinity else self.nan, size)
        is_negative = np.signbit(exact.value) & ((size != 0) | (not self._is_fnuz))
        return np.where(np.isnan(exact.value), self.nan, size | is_negative * np.uint8(128)).astype(np.uint8)


@cache
def _halves() -> Array:
    with np.errstate(invalid="ignore"):
        return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64)


def rounded_to_odd(value: Array, rest: Array) -> Array:
    """Rounding this double to a narrower format gives what rounding the exact sum would."""
    is_inexact = np.abs(rest) > 0
    inner = value.view(np.uint64) - (is_inexact & (np.signbit(rest) != np.signbit(value)))
    odd: Array = (inner | is_inexact).view(np.float64)
    return odd


F16 = Format("f16", 16, 11, np.float16)
BF16 = Format("bf16", 16, 8, None)
F32 = Format("f32", 32, 24, np.float32)
F64 = Format("f64", 64, 53, np.float64)
FORMATS = {each.name: each for each in (F16, BF16, F32, F64)}
FLAG, I16, U16, I32, U32 = Integer(1), Integer(16, True), Integer(16), Integer(32, True), Integer(32)
_BYTE_FORMATS = {
    (name, is_fnuz): ByteFormat(name, precision, is_fnuz=is_fnuz)
    for name, precision in (("fp8", 4), ("bf8", 3))
    for is_fnuz in (False, True)
}


def byte_format(name: str, target: Target) -> ByteFormat:
    """`fp8` or `bf8`. CDNA 3 has the FNUZ kinds, and later processors those of the OCP standard."""
    return _BYTE_FORMATS[name, target.generation == 9 and not target.has("gfx950-insts")]
