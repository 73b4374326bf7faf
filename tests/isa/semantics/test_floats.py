"""The float formulas against exact rational arithmetic."""

import math
import operator
import random
from fractions import Fraction

import numpy as np
import pytest

from amdgpu_ls.isa.float_mode import DEFAULT_MODE
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.isa.semantics.floats import approximate, arithmetic, conversions
from amdgpu_ls.isa.semantics.floats.formats import (
    BF16,
    F16,
    F32,
    F64,
    FLAG,
    U32,
    Exact,
    Integer,
    Rounding,
    byte_format,
)
from amdgpu_ls.isa.semantics.floats.latitude import Latitude, with_latitude
from amdgpu_ls.isa.semantics.floats.operation import plan
from amdgpu_ls.isa.semantics.matrices import layout_of, shape_named
from amdgpu_ls.isa.target import make_target

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def numbers(kind, count, seed):
    """Finite and not zero: of any size, near 1, near the limits, and with few bits set, which makes ties."""
    rng, top, width = random.Random(seed), 2 * kind.bias, kind.precision - 1

    def one():
        exponent = rng.choice([rng.randint(0, top), kind.bias + rng.randint(-2, 2), rng.choice([0, 1, top])])
        few = 1 << rng.randrange(width) | rng.getrandbits(1)
        fraction = rng.choice([rng.getrandbits(width) | 1, few, (1 << width) - few])
        return rng.getrandbits(1) * kind.sign | exponent << width | fraction

    return np.array([[one() for _ in range(count)]], kind.dtype)


def rounded(kind, number, rounding):
    size = abs(number)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, 1 - kind.bias) - kind.precision + 1)
    result = [round, math.ceil, math.floor, math.trunc][rounding](number / unit) * unit
    largest = (2 - Fraction(2) ** (1 - kind.precision)) * Fraction(2) ** kind.bias
    if abs(result) <= largest:
        return float(result)
    is_outward = rounding in (Rounding.NEAREST_EVEN, Rounding.UPWARD if number > 0 else Rounding.DOWNWARD)
    return (math.inf if is_outward else float(largest)) * (1 if number > 0 else -1)


def in_mode(formula, result, *sources, rounding=Rounding.NEAREST_EVEN):
    return plan(formula.at(result, *sources), DEFAULT_MODE._replace(round_32=rounding, round_16_64=rounding))


@pytest.mark.parametrize("kind", [F16, BF16, F32, F64], ids=str)
@pytest.mark.parametrize("rounding", Rounding)
def test_arithmetic_rounds_once(kind, rounding):
    a, b, c = (numbers(kind, 200, seed) for seed in range(3))
    # Half the addends cancel the product, and leave its rounding error.
    product = in_mode(arithmetic.MULTIPLY, kind, kind, kind)(a, b)
    c = np.where((np.arange(200) % 2 == 0) & ~kind.is_infinite(product), product ^ kind.sign, c)
    for formula, exact, operands in (
        (arithmetic.ADD, operator.add, (a, b)),
        (arithmetic.MULTIPLY, operator.mul, (a, b)),
        (arithmetic.DIVIDE, operator.truediv, (a, b)),
        (arithmetic.FMA, lambda x, y, z: x * y + z, (a, b, c)),
    ):
        got = in_mode(formula, *[kind] * (1 + len(operands)), rounding=rounding)(*operands)
        values = zip(*(map(Fraction, kind.decode(each)[0].tolist()) for each in operands), strict=True)
        assert kind.decode(got)[0].tolist() == [rounded(kind, exact(*each), rounding) for each in values]


@pytest.mark.parametrize("kind", [F16, BF16, F32, F64], ids=str)
def test_a_wide_integer_is_rounded_once(kind):
    rng = random.Random(1)
    wholes = [
        (1 << top | 1 << top - kind.precision) + rng.randint(-1, 1) for top in range(54, 63) for _ in range(6)
    ]
    got = in_mode(conversions.FROM_INTEGER, kind, Integer(64))(np.array([wholes], np.uint64))
    assert kind.decode(got)[0].tolist() == [rounded(kind, Fraction(each), 0) for each in wholes]


def test_terms_that_cancel_give_minus_zero_only_when_rounding_down():
    one = np.array([[F32.one]], np.uint32)
    results = [
        in_mode(arithmetic.SUBTRACT, F32, F32, F32, rounding=each)(one, one).item() for each in Rounding
    ]
    assert results == [0, 0, F32.sign, 0]


@pytest.mark.parametrize("kind", [F32, F64], ids=str)
def test_the_steps_of_a_division_give_the_nearest_quotient(kind):
    specials = np.array([[0, kind.sign, kind.infinity, kind.nan, kind.one, 1, kind.largest]], kind.dtype)
    above = np.hstack([numbers(kind, 4000, 1), np.repeat(specials, 7, axis=1)])
    below = np.hstack([numbers(kind, 4000, 2), np.tile(specials, 7)])

    def step(formula, *operands):
        return in_mode(formula, *[kind] * (1 + len(operands)))(*operands)

    one = specials[:, 4:5]
    d, n = (step(approximate.DIV_SCALE, each, below, above) for each in (below, above))
    is_scaled = in_mode(approximate.DIV_SCALE_FLAG, FLAG, kind, kind, kind)(above, below, above)
    inverse = step(approximate.RCP, d)
    inverse = step(arithmetic.FMA, step(arithmetic.FMA, d ^ kind.sign, inverse, one), inverse, inverse)
    quotient = step(arithmetic.MULTIPLY, n, inverse)
    quotient = step(arithmetic.FMA, step(arithmetic.FMA, d ^ kind.sign, quotient, n), inverse, quotient)
    rest = step(arithmetic.FMA, d ^ kind.sign, quotient, n)
    quotient = in_mode(approximate.DIV_FMAS, kind, kind, kind, kind, FLAG)(rest, inverse, quotient, is_scaled)
    got, wanted = step(approximate.DIV_FIXUP, quotient, below, above), step(arithmetic.DIVIDE, above, below)
    assert np.where(kind.is_nan(wanted), kind.is_nan(got), got == wanted).all()


def test_trig_preop_starts_with_two_over_pi():
    first = in_mode(approximate.TRIG_PREOP, F64, F64, U32)(
        np.array([[F64.one]]).astype(np.uint64), np.zeros((1, 1), np.uint32)
    )
    assert first.item() == 0x3FE45F306DC9C882


@pytest.mark.parametrize(
    ("cpu", "name", "largest"),
    [("gfx942", "fp8", 240), ("gfx942", "bf8", 57344), ("gfx950", "fp8", 448), ("gfx1200", "bf8", 57344)],
)
def test_each_byte_float_comes_back_as_itself(cpu, name, largest):
    kind, codes = byte_format(name, make_target("amdgcn", cpu)), np.arange(256, dtype=np.uint8)[None]
    values = kind.decode(codes)
    assert values[np.isfinite(values)].max() == largest
    assert ((kind.encode(Exact(values)) == codes) | np.isnan(values)).all()


@pytest.mark.parametrize("kind", [F16, F32, F64], ids=str)
def test_a_contracted_product_leaves_open_the_fused_sum_and_little_more(kind):
    a, b, c = (numbers(kind, 3000, seed) for seed in range(3))
    multiply, add = (in_mode(each, kind, kind, kind) for each in (arithmetic.MULTIPLY, arithmetic.ADD))
    product = with_latitude(multiply, [Bits(a), Bits(b)], Latitude(contract=True))
    total = with_latitude(add, [product, Bits(c)], Latitude())
    fused = in_mode(arithmetic.FMA, kind, kind, kind, kind)(a, b, c)
    assert (fused != total.value).any()
    assert not ((fused ^ total.value) & ~total.undefined).any()
    assert np.median(np.bitwise_count(total.undefined)) <= 3


@pytest.mark.parametrize(
    ("name", "items", "lane", "item", "place"),
    [
        ("mfma_f32_32x32x8f16", 4, 37, 6, (0, 14, 5)),
        ("mfma_f32_32x32x1f32", 1, 37, 22, (1, 14, 5)),
        ("mfma_f32_16x16x1f32", 1, 37, 6, (1, 10, 5)),
        ("mfma_f32_4x4x4f16", 4, 37, 2, (9, 2, 1)),
        ("mfma_f64_16x16x4f64", 1, 37, 3, (0, 14, 5)),
    ],
)
def test_an_mfma_puts_each_result_in_one_place(name, items, lane, item, place):
    shape = shape_named(name)
    layout = layout_of(shape, 64, items, items, is_replicated=False)
    assert np.unravel_index(layout.d[item * 64 + lane], (len(layout.a), shape.m, shape.n)) == place
    for indices in layout:
        assert sorted(indices.ravel()) == list(range(indices.size))
