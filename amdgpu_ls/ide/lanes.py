"""What hints and hovers both ask about lanes."""

from typing import Any

from amdgpu_ls.analysis.uniformity import Divergence, uniformity
from amdgpu_ls.analysis.wqm import LaneModes, lane_modes
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.ir.instruction import IrInstruction


def modes_in_use(context: AnyContext) -> LaneModes[Any] | None:
    """None for a function that runs in exact mode throughout, and needs no other."""
    if not context.target.is_amdgcn:
        return None
    modes = lane_modes(context)
    return modes if modes.changes_mode or modes.needs.wqm_seed is not None else None


def is_conditional_branch(instruction: IrInstruction | MachineInstr) -> bool:
    if len(instruction.block.successors) < 2:
        return False
    if isinstance(instruction, IrInstruction):
        return instruction.opcode in ("br", "switch", "indirectbr")
    has_target = any(operand.kind is OperandKind.BLOCK for operand in instruction.operands)
    return has_target and instruction.opcode.is_terminator and not instruction.opcode.is_barrier


def branch_divergence(context: AnyContext, branch: IrInstruction | MachineInstr) -> Divergence[Any] | None:
    divergent: dict[Any, Divergence[Any]] = uniformity(context).divergent
    return divergent.get(branch)
