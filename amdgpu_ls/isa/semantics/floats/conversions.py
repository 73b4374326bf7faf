"""Between floats of two formats, and between floats and integers."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.isa.semantics.floats.arithmetic import two_sum
from amdgpu_ls.isa.semantics.floats.formats import Exact, Rounding
from amdgpu_ls.isa.semantics.floats.operation import Formula, Setting


def _from_integer(_: Setting, whole: Array) -> Exact:
    if whole.dtype.hasobject:
        nearest = whole.astype(np.float64)
        return Exact(nearest, (whole - np.frompyfunc(int, 1, 1)(nearest)).astype(np.float64))
    if whole.dtype.itemsize < 8:
        return Exact(whole.astype(np.float64))
    return Exact(*two_sum((whole >> 32) * 2.0**32, (whole & 0xFFFFFFFF).astype(np.float64)))


CONVERT = Formula(lambda _, a: a)
CONVERT_ROUNDING = {each: replace(CONVERT, rounding=each) for each in Rounding}
CONVERT_TO_NEAREST = CONVERT_ROUNDING[Rounding.NEAREST_EVEN]
CONVERT_TOWARD_ZERO = CONVERT_ROUNDING[Rounding.TOWARD_ZERO]
FROM_INTEGER = Formula(_from_integer)
FROM_SIXTEENTHS = Formula(lambda _, nibble: ((nibble & 15 ^ 8) - 8.0) / 16)
TO_INTEGER_HALF_UP = Formula(lambda _, a: np.floor(a + 0.5))
TO_SNORM16 = Formula(lambda _, a: np.rint(np.clip(a, -1, 1) * 32767))
TO_UNORM16 = Formula(lambda _, a: np.rint(np.clip(a, 0, 1) * 65535))
COPY = Formula(lambda _, bits: bits, on_bits=True)
"""It changes only a denormal that the mode flushes."""
WIDEN_BFLOAT = Formula(lambda _, bits: bits.astype(np.uint32) << 16, on_bits=True, ignores_denormal_mode=True)
