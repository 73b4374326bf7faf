"""The numbers that inputs are drawn from. Uniform random bits miss most faults, which lie at edges."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.types import Type

ENTRIES = 256


class Style(IntEnum):
    """What a trial's numbers are like. Those that are easiest to check by hand come first."""

    SMALL = 0
    """Short loops, indexes that are in range, and floats on which no operation rounds."""
    SIZES = 1
    """What a real kernel is given as its bounds and strides. As pointers, they are aligned."""
    OWN = 2
    """The function's own constants, and their neighbours."""
    EDGES = 3
    MIXED = 4
    RANDOM = 5


class Format(NamedTuple):
    bits: int
    fraction: int = 0
    """The bits of a float's. An integer has none."""

    @classmethod
    def of(cls, scalar: Type) -> "Format":
        return cls(scalar.bits, scalar.float_format.precision - 1 if scalar.float_format else 0)

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1

    @property
    def sign(self) -> int:
        return 1 << self.bits - 1


F16, BF16, F32, F64 = Format(16, 10), Format(16, 7), Format(32, 23), Format(64, 52)


class Constants(NamedTuple):
    integers: tuple[int, ...] = ()
    doubles: tuple[int, ...] = ()
    """As their bits."""


class Pool(NamedTuple):
    """A row for each style. An entry is some fixed bits, and a mask of those that are random."""

    fixed: Array
    free: Array

    def draw(self, rows: Array, chance: Array) -> Array:
        """`chance` is 64 random bits for each number."""
        index = rows * ENTRIES + (chance >> 56).astype(np.intp)
        drawn: Array = self.fixed.take(index) ^ (chance ^ chance << 29) & self.free.take(index)
        return drawn


_Entries = list[tuple[int, int]]


@lru_cache(maxsize=64)
def pool_of(format: Format, constants: Constants) -> Pool:
    """For at most 64 bits."""
    fixed, free = (each.copy() for each in _common_pool(format))
    if own := _own(format, constants):
        values = np.array(own, np.uint64)
        for style, step in ((Style.OWN, 4), (Style.MIXED, 1)):
            for start in range(min(step, 3)):
                places = np.arange(start, ENTRIES, 4)
                fixed[style, places], free[style, places] = values[(places * 193 + style) % len(own)], 0
    return Pool(fixed, free)


@lru_cache(maxsize=64)
def packed_pool_of(format: Format, constants: Constants) -> Pool:
    """As memory holds them: as many of them side by side as fill 64 bits."""
    fixed, free = pool = pool_of(format, constants)
    for shift in range(format.bits, 64, format.bits):
        order = (np.arange(ENTRIES) * (2 * shift + 37) + shift) % ENTRIES
        fixed, free = fixed | pool.fixed[:, order] << shift, free | pool.free[:, order] << shift
    return Pool(fixed, free)


def float_bits(values: Iterable[float], format: Format) -> list[int]:
    wide = np.array([*values], np.float64)
    with np.errstate(all="ignore"):
        if format == BF16:
            return list((wide.astype(np.float32).view(np.uint32) >> 16).tolist())
        return list(wide.astype(f"f{format.bits // 8}").view(f"u{format.bits // 8}").tolist())


@cache
def _common_pool(format: Format) -> Pool:
    rows = _float_rows(format) if format.fraction else _integer_rows(format)
    order = np.arange(ENTRIES)
    table = [
        np.array([(a & format.mask, b & format.mask) for a, b in row], np.uint64)[
            order * 101 % ENTRIES * len(row) // ENTRIES
        ]
        for row in (rows[style] for style in Style)
    ]
    return Pool(*np.array(table).transpose(2, 0, 1).copy())


def _exactly(values: Iterable[int]) -> _Entries:
    return [(value, 0) for value in values]


def _mixed(*shares: tuple[_Entries, int]) -> _Entries:
    """So many of each kind, spread evenly over it."""
    return [entries[index * len(entries) // count] for entries, count in shares for index in range(count)]


def _integer_rows(format: Format) -> dict[Style, _Entries]:
    sign, bits = format.sign, format.bits
    small = _exactly([0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16])
    extremes = _exactly([0, 1, -1, sign, sign - 1, 0, -1, sign, sign + 1, -2, 2])
    widths = [width for width in (5, 6, 7, 8, 15, 16, 23, 24, 31, 32) if width < bits] or [0]
    borders = _exactly(
        side * (1 << width) + step for width in widths for side in (1, -1) for step in (-1, 0, 1)
    )
    powers = _exactly(1 << width for width in range(bits))
    short = [(fill, (1 << width) - 1) for width in range(2, max(bits, 3)) for fill in (0, 0, -1)]
    high = [(0, -1 << width) for width in range(bits)]
    anything = [(0, -1)]
    return {
        Style.SMALL: small,
        Style.SIZES: _exactly([16, 32, 32, 64, 64, 64, 96, 128, 128, 256]),
        Style.OWN: _mixed((small, 16), (short, 16), (extremes, 11)),
        Style.EDGES: _mixed((extremes, 132), (borders, 92), (powers, 32)),
        Style.MIXED: _mixed(
            (small, 32), (extremes, 44), (borders, 40), (powers, 12), (short, 64), (high, 16), (anything, 48)
        ),
        Style.RANDOM: _mixed((anything, 192), (short[len(short) // 2 :], 64)),
    }


def _float_rows(format: Format) -> dict[Style, _Entries]:
    sign, unit = format.sign, 1 << format.fraction
    infinity, (one, half) = sign - unit, float_bits([1, 0.5], format)
    small = _exactly(float_bits([0, 1, 1, 1, 2, 2, 3, 4, 5, 6, 8, -1, -1, -2, -3, -4], format))
    special = [
        0,
        0,
        one,
        infinity,
        infinity | unit >> 1,
        1,
        unit - 1,
        unit,
        infinity - 1,
        one - 1,
        one + 1,
        half,
    ]
    extremes = _exactly(value | side for value in special for side in (0, sign))
    limits = [
        1.5,
        2.5,
        127,
        128,
        255,
        256,
        2048,
        2**15,
        65504,
        65520,
        2**16,
        2**23,
        2**24,
        2**31,
        2**32,
        2**63,
        2**64,
    ]
    borders = _exactly(
        value + step | side for value in float_bits(limits, format) for step in (0, -1) for side in (0, sign)
    )
    ordinary = [(one + power * unit, sign | unit - 1) for power in range(-6, 10)]
    anything = [(0, -1)]
    return {
        Style.SMALL: small,
        Style.SIZES: _exactly(float_bits([0, 1, 1, 2, -1], format)),
        Style.OWN: _mixed((small, 16), (ordinary, 16), (extremes, 24)),
        Style.EDGES: _mixed((extremes, 188), (borders, 68)),
        Style.MIXED: _mixed((small, 48), (extremes, 72), (borders, 34), (ordinary, 64), (anything, 38)),
        Style.RANDOM: _mixed((ordinary, 192), (anything, 64)),
    }


def _own(format: Format, constants: Constants) -> list[int]:
    if format.fraction:
        spelt = [each for each in constants.integers if 0xFF < each & format.mask == each]
        values = [*float_bits(np.array(constants.doubles, np.uint64).view(np.float64), format), *spelt]
        found = [each for value in values for each in (value, value + 1, value - 1, value ^ format.sign)]
    else:
        shifts = [1 << each for each in constants.integers if 1 < each < format.bits]
        values = [*constants.integers, *shifts]
        found = [each for value in values for each in (value, value + 1, value - 1, -value, ~value)]
    return list(dict.fromkeys(each & format.mask for each in found))
