"""The hazards of each processor. The figures are LLVM 22's, unless a rule says otherwise."""

from functools import cache

from amdgpu_ls.analysis.hazards.rules import PersistentHazard, WaitStateHazard
from amdgpu_ls.analysis.hazards.tables import gcn, matrix, rdna, scalar_writes
from amdgpu_ls.isa.target import Target

RULES: tuple[WaitStateHazard | PersistentHazard, ...] = (
    *gcn.RULES,
    *matrix.RULES,
    *rdna.RULES,
    *scalar_writes.RULES,
)


@cache
def rules_for(target: Target) -> tuple[WaitStateHazard | PersistentHazard, ...]:
    return tuple(rule for rule in RULES if rule.on(target)) if target.processor else ()
