"""The hazards of each processor. The figures are those that LLVM 22 works to, unless a row says otherwise."""

from functools import cache

from amdgpu_ls.analysis.hazards.rows import Latch, Window
from amdgpu_ls.analysis.hazards.tables import gcn, matrix, rdna, scalar_writes
from amdgpu_ls.isa.target import Target

ROWS: tuple[Window | Latch, ...] = (
    *gcn.ROWS,
    *matrix.ROWS,
    *rdna.ROWS,
    *scalar_writes.ROWS,
)


@cache
def rows_for(target: Target) -> tuple[Window | Latch, ...]:
    return tuple(row for row in ROWS if row.on(target)) if target.processor else ()
