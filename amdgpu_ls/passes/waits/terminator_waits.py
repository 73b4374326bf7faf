"""Taking waits out from among a block's terminators."""

from typing import NamedTuple

from amdgpu_ls.analysis.terminator_waits import (
    StrayWaits,
    guarded_terminators,
    is_needed_before_leaving,
    scalar_reads_after,
)
from amdgpu_ls.isa.waits import is_wait
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.passes.instruction_edits import drop_term
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.wait_site import WaitSite


class Relocation(NamedTuple):
    title: str
    rewrite: Rewrite


def relocate(context: MirContext, stray: StrayWaits) -> Relocation | None:
    """All of a block's stray waits move together, since they may merge. None if no place is right."""
    function, target, block = context.function, context.target, stray.first_terminator.block
    guarded = {wait: guarded_terminators(context, wait) for wait in stray.waits}
    if any(is_needed_before_leaving(wait, writers) for wait, writers in guarded.items()):
        return _demote_terminators(context, stray)
    above = WaitSite.above(function, target, stray.first_terminator)
    below = [WaitSite.at_top(function, target, successor) for successor in block.successors]
    if block in block.successors and any(guarded.values()) and _only_waits_above(stray.first_terminator):
        below[block.successors.index(block)] = above
    for wait, writers in guarded.items():
        sites = list(below) if writers else []
        # A later terminator may read something else that the same wait guards.
        if above not in sites and (not sites or scalar_reads_after(wait)):
            sites.append(above)
        sites[0].take(wait)
        for site in sites[1:]:
            site.copy(wait)
    rewrite = Rewrite()
    for site in dict.fromkeys([above, *below]):
        site.write(rewrite)
    if below and any(guarded.values()):
        return Relocation("Move the wait to the top of each successor", rewrite)
    return Relocation("Move the wait above the first terminator", rewrite)


def _demote_terminators(context: MirContext, stray: StrayWaits) -> Relocation | None:
    """`_term` only keeps spills above an instruction, so after register allocation it can be dropped."""
    first, last = stray.first_terminator, stray.waits[-1]
    above = [each for each in first.block.instructions[first.index : last.index] if each.opcode.is_terminator]
    if context.function.virtual_registers or not all(each.is_term_variant for each in above):
        return None
    rewrite = Rewrite()
    for terminator in above:
        drop_term(rewrite, terminator)
    return Relocation("Make the terminators above the wait plain instructions", rewrite)


def _only_waits_above(instruction: MachineInstr) -> bool:
    earlier = instruction.block.instructions[: instruction.index]
    return all(is_wait(each.name) or each.opcode.is_meta or each.is_phi for each in earlier)
