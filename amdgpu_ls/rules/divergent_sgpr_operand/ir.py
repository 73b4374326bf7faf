"""The check on IR."""

from collections.abc import Iterator

from amdgpu_ls.analysis.operands.scalar_operands import INTRINSIC_PLACES, Outcome, asm_uses
from amdgpu_ls.analysis.uniformity.ir import asks_for_scalar
from amdgpu_ls.analysis.uniformity.lane_ids import ir_lane_id
from amdgpu_ls.analysis.uniformity.lasting import (
    lasting_divergence,
)
from amdgpu_ls.machine.inline_asm import AsmOperand, InlineAssembly, Role
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.inline_asm import argument_of, assembly_of
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.model.module import Module
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.divergent_sgpr_operand.wording import message, reasons
from amdgpu_ls.rules.finding import Finding, Fix

_GLOBAL_ISEL = {"-global-isel", "-global-isel=1", "-global-isel=true"}


def check_ir(context: IrContext) -> Iterator[Finding]:
    for call in context.function.instructions:
        if call.intrinsic:
            yield from _intrinsic(context, call, call.intrinsic.name)
        elif call.callee and any(argument.is_local for argument in call.arguments):
            if assembly := assembly_of(call, context.target):
                yield from _assembly(context, call, assembly)
            elif not call.callee_name.startswith("llvm."):
                yield from _call(context, call)


def _assembly(context: IrContext, call: IrInstruction, assembly: InlineAssembly) -> Iterator[Finding]:
    for number, operand in enumerate(assembly.operands):
        value = argument_of(call, operand)
        if operand.role is not Role.INPUT or not value or not value.is_local:
            continue
        is_tied = operand.tied_to is not None and operand.tied_to < len(assembly.operands)
        holder = (operand.tied_to or 0) if is_tied else number
        held, uses = assembly.operands[holder], asm_uses(assembly, holder, context.target)
        if asks_for_scalar(held):
            place = f"operand {number} of this assembly, with its `{held.constraint}` constraint,"
        elif uses.scalar_reader:
            place = f"an operand of `{uses.scalar_reader.mnemonic}`"
        else:
            continue
        if divergence := lasting_divergence(context, call, value):
            can_be_vector = operand.constraint == "s" and uses.takes_vector
            yield Finding(
                value,
                message(value.text, place, _outcome_in_assembly(operand, held)),
                related=reasons(divergence),
                fix=_ask_for_vgpr(call, number) if can_be_vector else None,
            )


def _outcome_in_assembly(operand: AsmOperand, held: AsmOperand) -> Outcome:
    if held.constraint == "{m0}":
        return Outcome.FIRST_LANE
    return Outcome.FAILS if asks_for_scalar(held) and operand.constraint[0] != "s" else Outcome.STAYS_VECTOR


def _ask_for_vgpr(call: IrInstruction, number: int) -> Fix | None:
    """LLVM already gives the instructions a VGPR, so the code stays as it is."""
    if not call.asm or not call.callee:
        return None
    constraints = call.asm.constraints.split(",")
    if constraints[number : number + 1] != ["s"]:
        return None
    constraints[number] = "v"
    span, rewrite = call.callee.span, Rewrite()
    written = span._replace(line=span.end_line, column=span.end_column - len(call.asm.constraints) - 2)
    rewrite.replace(written, f'"{",".join(constraints)}"')
    return Fix("Ask for a VGPR: change `s` to `v`", rewrite)


def _intrinsic(context: IrContext, call: IrInstruction, name: str) -> Iterator[Finding]:
    for index, role, outcome in INTRINSIC_PLACES.get(name, ()):
        for argument in call.arguments[index : index + 1]:
            yield from _argument(context, call, argument, f"the {role} of `{name}`", outcome)


def _call(context: IrContext, call: IrInstruction) -> Iterator[Finding]:
    declared = context.module.ask(_inreg_parameters, call.callee_name) if call.callee_name else ()
    for index, argument in enumerate(call.arguments):
        if index in declared or "inreg" in argument.attributes:
            yield from _argument(context, call, argument, "an `inreg` argument", Outcome.FAILS)


def _inreg_parameters(module: Module, name: str) -> tuple[int, ...]:
    callee = module.declaration("@" + name)
    parameters = callee.signature.parameter_attributes if callee and callee.signature else ()
    return tuple(index for index, attributes in enumerate(parameters) if "inreg" in attributes)


def _argument(
    context: IrContext, call: IrInstruction, argument: Operand, place: str, outcome: Outcome
) -> Iterator[Finding]:
    if not argument.is_local or not (divergence := lasting_divergence(context, call, argument)):
        return
    if not _GLOBAL_ISEL.isdisjoint(context.configuration.flags):
        outcome = Outcome.FIRST_LANE
    value = divergence.at
    is_proven = isinstance(value, IrInstruction) and ir_lane_id(context, call, value) is not None
    if is_proven or outcome is not Outcome.FIRST_LANE:
        text = message(argument.text, place, outcome, is_proven=is_proven)
        yield Finding(argument, text, related=reasons(divergence))
