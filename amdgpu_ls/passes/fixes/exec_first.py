"""Moves the initialisation of exec to the top of the entry block. Each gives None where it cannot."""

from amdgpu_ls.analysis.masks.exec_setup import Initialisation
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import IrContext, MachineContext
from amdgpu_ls.model.ir.function import Argument
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.passes.fixes.hoisting import hoist
from amdgpu_ls.passes.instruction_edits import local_uses
from amdgpu_ls.passes.rewrite import Rewrite


def put_first_in_ir(context: IrContext, init: Initialisation[IrInstruction]) -> Rewrite | None:
    """A numbered result cannot move, since numbers must rise."""
    function, call = context.function, init.at
    inputs = (function.definition(operand) for operand in call.operands if operand.is_local)
    top = function.blocks[0].instructions[:1]
    if not top or not all(isinstance(each, Argument) for each in inputs):
        return None
    rewrite = Rewrite()
    if call.name.isdigit():
        if not call.form.is_named or "whole.wave" in function.values:
            return None
        for place in (call.name_span, *local_uses(function, call.name)):
            rewrite.replace(place, "%whole.wave")
    rewrite.move(call, top[0])
    return rewrite


def put_first_in_mir(context: MachineContext, init: Initialisation[MachineInstr]) -> Rewrite | None:
    entry = context.function.blocks[0]
    if init.at.block is entry:
        group = [init.at, *init.rest]
        return hoist(context, group, entry.instructions[0]) or hoist(context, group, init.early_readers[0])
    if not init.is_hoisted or not all(each.is_exec for each in init.at.uses):
        return None
    rewrite = Rewrite()
    rewrite.move(init.at, context.function.header_end(entry), after=True)
    return rewrite
