"""What an IR call says of code that is not in the file: a callee, or inline assembly that is a comment."""

import re
from collections.abc import Iterator

from amdgpu_ls.machine.inline_asm import AsmOperand, Role
from amdgpu_ls.memo import keyed_analysis
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.inline_asm import asm_operands
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.inline_asm import Comment, comment_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Parameter, Signature
from amdgpu_ls.syntax.names import unquoted

_OF_ABI = ("inreg", "byval", "signext", "zeroext", "returned")
_REGISTER = re.compile(r"[vsar]|\^VA|\{[^{}]*\}|\d+")
_CONSTANT = re.compile(r"[inIJABC]|\^D[AB]")


def is_register_constraint(operand: AsmOperand) -> bool:
    if operand.role is Role.CLOBBER or _CONSTANT.fullmatch(operand.constraint):
        return False
    if not _REGISTER.fullmatch(operand.constraint) or (
        operand.role is Role.OUTPUT and operand.argument is not None
    ):
        raise UnsupportedError(f"the constraint `{operand.constraint}` is not simulated")
    return True


def comment_at(call: IrInstruction) -> Comment:
    assert call.asm
    operands, text = asm_operands(call), unquoted(f'"{call.asm.text}"')
    is_register = [*map(is_register_constraint, operands)]
    return comment_of(text, operands, is_register, has_side_effects=call.asm.has_side_effects)


def signature_at(program: Program, call: IrInstruction) -> Signature:
    """A call's own, with what its callee's declaration adds."""
    image = program.image
    declared = image.signature(call.callee_name) if call.callee_name else None
    if declared and declared.is_variadic:
        raise UnsupportedError("variadic functions are not simulated")
    types = [image.type(each.type) for each in call.arguments]
    if declared and [each.type for each in declared.parameters] != types:
        declared = None
    parameters = []
    for index, (type_, argument) in enumerate(zip(types, call.arguments, strict=True)):
        attributes = {**(declared.parameters[index].attributes if declared else {}), **argument.attributes}
        kept = {
            key: value
            for key, value in attributes.items()
            if key in _OF_ABI or (key == "align" and "byval" in attributes)
        }
        parameters.append(Parameter(str(index), type_, kept))
    own = image.module.resolved(call.attributes)
    convention = next((key for key in own if key.startswith("amdgpu_")), "ccc")
    promised = dict.fromkeys({"range"} & {*call.form.attachments}, "")
    return Signature(
        convention,
        tuple(parameters),
        image.type(call.type),
        {**(declared.result_attributes if declared else {}), **own, **promised},
        {**(declared.attributes if declared else {}), **own},
    )


@keyed_analysis
def callee_signature(source: Program, caller: str, name: str | None) -> Signature | None:
    """Machine code does not say which call of the source it makes, so all to that callee must agree."""
    sites = (
        [at for at in calls if not at.asm and at.callee_name == (name or "")]
        for calls in calls_in(source, caller)
    )
    found = [signature_at(source, each) for each in next(filter(None, sites), [])]
    if not found:
        return source.image.signature(name) if name else None
    if any(_essence(each) != _essence(found[0]) for each in found):
        raise UnsupportedError(
            f"its calls to {f'`@{name}`' if name else 'pointers'} differ in what they pass"
        )
    return found[0]


def calls_in(source: Program, name: str) -> Iterator[list[IrInstruction]]:
    """Those of a function of the IR, and then those of each that may have been inlined into it."""
    names = [name]
    for each in names:
        program = source if each == source.name else source.image.program(each)
        if program and isinstance(function := program.context.function, IrFunction):
            calls = [at for at in function.instructions if at.opcode == "call" and not at.intrinsic]
            yield calls
            names += [
                callee
                for callee in dict.fromkeys(at.callee_name for at in calls)
                if callee and callee not in names
            ]


def _essence(signature: Signature) -> object:
    kept = ("signext", "zeroext", "range", "nofpclass", "align", "nonnull", "readnone", "readonly", "memory")
    attributes = {**signature.attributes, **signature.result_attributes}
    said = {key: value for key, value in attributes.items() if key in kept or key.startswith("amdgpu-no-")}
    return signature.calling_convention, signature.parameters, signature.result, said
