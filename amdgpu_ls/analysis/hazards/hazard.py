"""A hazard that was found."""

from typing import NamedTuple

from amdgpu_ls.analysis.hazards.code import Place
from amdgpu_ls.analysis.hazards.registers import Registers
from amdgpu_ls.analysis.hazards.rows import Latch, Window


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
