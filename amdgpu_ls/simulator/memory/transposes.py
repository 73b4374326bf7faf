"""Loads after which lanes exchange elements, to feed a matrix instruction."""

from collections.abc import Sequence

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, all_ones


def transposed(words: Sequence[Bits], bits: int, group: int, lanes: Flags) -> list[Bits]:
    """Each `group` lanes have loaded the rows of a matrix with as many columns, and each gets one column.

    All lanes must be on. What comes from one that is not is undefined.
    """
    waves, size = lanes.shape

    def exchanged(arrays: list[Array]) -> list[Array]:
        data = np.stack([np.broadcast_to(each, lanes.shape) for each in arrays], axis=2).view(np.uint8)
        unit = 8 if bits % 8 == 0 else 1
        data = data if unit == 8 else np.unpackbits(data, axis=2, bitorder="little")
        data = data.reshape(waves, size // group, -1, group, bits // unit).swapaxes(2, 3)
        data = np.ascontiguousarray(data).reshape(waves, size, -1)
        data = data if unit == 8 else np.packbits(data, axis=2, bitorder="little")
        return list(np.moveaxis(data.view(np.uint32), 2, 0))

    values = exchanged([word.value for word in words])
    is_off = lanes.any(axis=1, keepdims=True) & ~lanes
    if not is_off.any() and all(word.undefined is None for word in words):
        return [Bits(each) for each in values]
    return [*map(Bits, values, exchanged([word.undefined_bits | all_ones(is_off) for word in words]))]
