"""Waits that stand among a block's terminators, and the terminators that they wait for."""

from collections.abc import Sequence
from typing import NamedTuple

from amdgpu_ls.analysis.hazards.persistent import HazardFlow
from amdgpu_ls.analysis.hazards.roles import EXEC, SCALARS, Bits
from amdgpu_ls.analysis.hazards.rules import PersistentHazard, checked_code
from amdgpu_ls.analysis.hazards.tables import rules_for, scalar_writes
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Counter, is_wait
from amdgpu_ls.machine.function import MachineBlock, first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

_VALU_FIELDS = (Counter.VA_VDST, Counter.VA_SDST, Counter.VA_VCC, Counter.VA_SSRC)


class StrayWaits(NamedTuple):
    first_terminator: MachineInstr
    """Or the head of its bundle."""
    waits: list[MachineInstr]


@analysis
def stray_waits(block: MachineBlock) -> StrayWaits | None:
    """LLVM takes a bundle as one instruction, so a wait inside one is not out of place by itself."""
    terminator = first_terminator(block)
    if terminator is None:
        return None
    rest = block.instructions[terminator.index + 1 :]
    heads = {each.bundle for each in rest}
    waits = [each for each in rest if is_wait(each.name) and each.bundle is None and each not in heads]
    return StrayWaits(terminator, waits) if waits else None


def guarded_terminators(context: MachineContext, wait: MachineInstr) -> list[MachineInstr]:
    """The terminators above the wait that it waits for, so that it cannot move above them."""
    fields = wait_of(wait, context.target) or {}
    return [
        terminator
        for terminator in wait.block.instructions[: wait.index]
        if terminator.opcode.is_terminator
        and (
            any(field in fields for field in _VALU_FIELDS)
            if terminator.opcode.is_valu and not terminator.opcode.is_branch
            else Counter.SA_SDST in fields and terminator in _scalar_hazard_starts(context)
        )
    ]


def is_needed_before_leaving(wait: MachineInstr, writers: Sequence[MachineInstr]) -> bool:
    """Whether a successor would be too late: a later terminator reads what is guarded, or returns."""
    written = RegisterSet.union(writer.decoded.writes for writer in writers)
    returns = any(later.opcode.is_return for later in _terminators_after(wait))
    return bool(writers) and bool(returns or written.bits & scalar_reads_after(wait))


def scalar_reads_after(wait: MachineInstr) -> Bits:
    uses = RegisterSet.union(use.registers for later in _terminators_after(wait) for use in later.uses)
    return uses.bits & SCALARS & ~EXEC


def _terminators_after(wait: MachineInstr) -> list[MachineInstr]:
    later = wait.block.instructions[wait.index + 1 :]
    return [each for each in later if each.opcode.is_terminator and each.name not in families.END_PROGRAM]


@analysis
def _scalar_hazard_starts(context: MachineContext) -> set[MachineInstr]:
    """Those that `sa_sdst` would wait for. With no processor known, on any from GFX11 on."""
    code, blocks = checked_code(context), context.function.blocks
    flows = [
        HazardFlow(context, rule, padding={})
        for rule in rules_for(context.target) or scalar_writes.RULES
        if isinstance(rule, PersistentHazard) and rule.remedy.counter is Counter.SA_SDST
    ]
    return {code.owners[block][at] for flow in flows for block in blocks for at in flow.starts(block)}
