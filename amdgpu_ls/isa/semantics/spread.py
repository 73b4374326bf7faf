"""Which bits of a result are spoilt by the undefined bits of its sources."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, computed_from

Spread = Callable[[Array, Sequence[Bits], Callable[[Sequence[Array]], Array]], Array | None]
"""It takes the result, the sources, and the operation as a function of their values."""


def everywhere(result: Array, sources: Sequence[Bits], _: object = None) -> Array | None:
    return computed_from(result, sources).undefined


def upward(result: Array, sources: Sequence[Bits], _: object = None) -> Array | None:
    """In a sum or a product, a bit depends on none above it."""
    doubts: Array = reduce(np.bitwise_or, [each.undefined_bits.astype(result.dtype) for each in sources])
    return doubts | np.negative(doubts)


def moved(*data: int) -> Spread:
    """For an operation that only moves the bits of these sources, to where the other sources say."""

    def spread(result: Array, sources: Sequence[Bits], compute: Callable[[Sequence[Array]], Array]) -> Array:
        doubts = compute([each.undefined_bits if n in data else each.value for n, each in enumerate(sources)])
        whole = everywhere(result, [each for n, each in enumerate(sources) if n not in data])
        return doubts if whole is None else doubts | whole

    return spread
