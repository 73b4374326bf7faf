"""What memory holds before it is written: numbers of one format and style for each trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.inputs.numbers import ENTRIES, Pool
from amdgpu_ls.simulator.noise import FIRST_MIX, GOLDEN

_ROW = np.uint64(0xFF)


@dataclass(frozen=True)
class Contents:
    """A `Fill`. The low byte of a trial's seed is its row of the tables."""

    fixed: Array
    free: Array
    given: Mapping[int, Array] = field(default_factory=dict)
    """Words that are set apart from the others, by their keys. Each has a row for each wave, or one."""

    @classmethod
    def of(cls, pools: Sequence[Pool]) -> "Contents":
        """Their entries have 64 bits. Each of their rows becomes one here."""
        fixed, free = (np.concatenate(each).astype("<u8").view("<u4") for each in zip(*pools, strict=True))
        return cls(fixed, free)

    def __call__(self, seeds: Array, keys: Array) -> Array:
        keys = keys.astype(np.uint64, copy=False)
        chance = ((keys >> 1) + seeds) * GOLDEN
        chance = (chance ^ chance >> 31) * FIRST_MIX
        half = keys & 1
        index = ((seeds & _ROW) * (2 * ENTRIES) + (chance >> 56 << 1 | half)).astype(np.intp)
        words: Array = self.fixed.take(index) ^ (chance >> 20 - 17 * half).astype(np.uint32) & self.free.take(
            index
        )
        for key, word in self.given.items():
            words = np.where(keys == key, word, words)
        return words


def with_rows(seeds: Array, rows: Array) -> Array:
    marked: Array = seeds & ~_ROW | rows.astype(np.uint64)
    return marked
