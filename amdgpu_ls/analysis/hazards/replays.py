"""How much of a run of loads it takes to spoil a replay after a page fault."""

from amdgpu_ls.analysis.hazards.code import Code, Place
from amdgpu_ls.analysis.hazards.hazard import Hazard
from amdgpu_ls.analysis.hazards.rows import Latch


def clash_start(code: Code, hazard: Hazard) -> Place | None:
    """The nearest load from which on the run writes a register that it reads. None for other hazards."""
    block, end = hazard.second
    second = code.step(hazard.second)
    if not (isinstance(hazard.row, Latch) and hazard.row.is_replay) or second.opcode.may_store:
        return None
    reads, writes = second.reads, second.writes
    for position in reversed(range(end)):
        step = code.steps[block][position]
        reads, writes = reads | step.reads, writes | step.writes
        if reads & writes:
            return Place(block, position)
    return None
