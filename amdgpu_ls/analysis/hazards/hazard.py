"""A hazard that was found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amdgpu_ls.analysis.hazards.code import Place
from amdgpu_ls.analysis.hazards.registers import Registers
from amdgpu_ls.analysis.hazards.rows import Latch, Window
from amdgpu_ls.analysis.hazards.step import Step
from amdgpu_ls.machine.function import MachineBlock

Padding = Mapping[MachineBlock, Mapping[int, Sequence[Step]]]
"""The remedies of the hazards found so far, by the position that they go above."""


class Hazard(NamedTuple):
    row: Window | Latch
    first: Place
    second: Place
    registers: Registers
    needed: int = 1
    distance: int = 0
    """On the shortest path, in what the row counts."""
    armed_at: Place | None = None

    @property
    def missing(self) -> int:
        return self.needed - self.distance
