"""Which values and branches are the same in all active lanes of a wave.

The answers follow LLVM's own analysis, since that decides what code is generated; docs/uniformity.md lists
the exceptions. Where divergence is only assumed, the fact says so. After SSA a read takes after the writes
that reach it, and a branch on exec is divergent.
"""

from typing import Any, cast, overload

from amdgpu_ls.analysis.uniformity.control import deciding_blocks
from amdgpu_ls.analysis.uniformity.cycles import cycles_of
from amdgpu_ls.analysis.uniformity.facts import Cause, Divergence, Uniformity
from amdgpu_ls.analysis.uniformity.ir import IrValues
from amdgpu_ls.analysis.uniformity.mir import ON_ENTRY, SEVERAL_WRITES, MirValues
from amdgpu_ls.analysis.uniformity.spread import spread
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.blocks import Block, Function, Inst
from amdgpu_ls.machine.banks import banks_of
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import AnyContext, IrContext, MachineContext, is_ir, is_machine
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.ir.instruction import Operand as IrOperand

__all__ = [
    "Cause",
    "Divergence",
    "Uniformity",
    "controlling_branches",
    "register_divergence",
    "uniformity",
    "value_divergence",
]


@overload
def uniformity(context: IrContext) -> Uniformity[IrInstruction]: ...
@overload
def uniformity(context: MachineContext) -> Uniformity[MachineInstr]: ...
def uniformity(context: AnyContext) -> Uniformity[Any]:
    return _uniformity(context)


@analysis
def _uniformity(context: AnyContext) -> Uniformity[Any]:
    if is_machine(context):
        return spread(context.function, MirValues(context))
    assert is_ir(context)
    return spread(context.function, IrValues(context))


def controlling_branches(context: AnyContext, block: Block[Inst]) -> list[Inst]:
    """The divergent branches that decide which lanes run the block, directly or not, nearest first.

    A block in a loop that lanes leave apart depends on the loop's exit branch.
    """
    branches = _uniformity(context).branches
    return [
        branches[each]
        for each in deciding_blocks(cast("Function[Inst]", context.function), block)
        if each in branches
    ]


def register_divergence(
    context: MachineContext, instruction: MachineInstr, operand: Operand
) -> Divergence[MachineInstr] | None:
    """Why the lanes of the register may differ, as this operand writes or reads it."""
    if banks_of(context.function).is_scalar(operand):
        return None
    divergent = uniformity(context).divergent
    if operand.is_def:
        return divergent.get(instruction)
    writers = value_graph(context.function).reaching_defs(instruction, operand)
    if facts := [divergent[writer] for writer in writers if writer in divergent]:
        return min(facts, key=lambda fact: fact.is_assumed)
    if None in writers or len(writers) > 1:
        return Divergence(
            instruction, Cause.SOURCE, ON_ENTRY if None in writers else SEVERAL_WRITES, is_assumed=True
        )
    if writers and writers[0]:
        return _left_behind(uniformity(context), context.function, writers[0], instruction)
    return None


def value_divergence(
    context: IrContext, reader: IrInstruction, operand: IrOperand
) -> Divergence[IrInstruction] | None:
    """Why the lanes may differ in this operand. A value can be uniform in its loop and divergent after it."""
    facts, definition = uniformity(context), context.function.definition(operand)
    if definition in facts.divergent:
        return facts.divergent[definition]
    if isinstance(definition, IrInstruction):
        return _left_behind(facts, context.function, definition, reader)
    return None


def _left_behind(
    facts: Uniformity[Inst], function: Function[Inst], writer: Inst, reader: Inst
) -> Divergence[Inst] | None:
    for cycle in cycles_of(function).left_between(writer.block, reader.block) if facts.left_apart else ():
        if cycle in facts.left_apart:
            branch = facts.divergent[facts.left_apart[cycle]]
            return Divergence(reader, Cause.LOOP_EXIT, branch, branch.is_assumed)
    return None
