"""The MODE register of each wave."""

import numpy as np

from amdgpu_ls.isa.float_mode import FLOAT_BITS, FloatMode
from amdgpu_ls.isa.semantics.bits import Array, Flags, all_ones, constant


class ModeRegister:
    def __init__(self, mode: FloatMode) -> None:
        self.first = mode
        self.was_set = False
        self.word = constant(mode.word).value
        self.modes: list[tuple[FloatMode, Flags | None]] = [(mode, None)]
        """Each float mode that some wave is in. All but the first have their waves, in one column."""

    def set(self, value: Array, mask: int, waves: Flags) -> None:
        self.word = self.word ^ (self.word ^ value) & all_ones(waves[:, None]) & (mask & 0xFFFFFFFF)
        self.was_set = True
        fields, has_mode_bits = self.word & FLOAT_BITS, self.first.ieee is not None
        self.modes = [
            (FloatMode.of_word(each, has_mode_bits=has_mode_bits), fields == each if index else None)
            for index, each in enumerate(np.unique(fields).tolist())
        ]
