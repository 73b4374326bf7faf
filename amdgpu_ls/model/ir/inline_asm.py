"""A call of inline assembly: its constraints, and its text, decoded."""

import re
from functools import lru_cache

from amdgpu_ls.isa.address_spaces import pointer_bits
from amdgpu_ls.isa.registers import Bank
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.inline_asm import AsmOperand, InlineAssembly, Role
from amdgpu_ls.machine.operands import Operand as MachineOperand
from amdgpu_ls.machine.operands import OperandKind, register_operand
from amdgpu_ls.machine.registers import NOTHING, WHOLE, RegisterSet
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand, ValueKind
from amdgpu_ls.readers.assembly.inline import (
    placeholder,
    read_inline_assembly,
    register_spelt,
    registers_spelt,
)
from amdgpu_ls.syntax.asm.scanner import REFERENCE, Binding
from amdgpu_ls.syntax.asm.values import Symbol
from amdgpu_ls.syntax.ir.types import address_space_of, members_of, width_of
from amdgpu_ls.syntax.names import unquoted

_BANKS = {"v": Bank.VGPR, "^VA": Bank.VGPR, "a": Bank.AGPR, "s": Bank.SGPR, "r": Bank.SGPR}
_TAKES_CONSTANT = re.compile(r"[inIJABCX]|\^D[AB]")


def asm_operands(call: IrInstruction) -> tuple[AsmOperand, ...]:
    """One for each constraint."""
    return _operands(call.asm.constraints) if call.asm else ()


def argument_of(call: IrInstruction, operand: AsmOperand) -> Operand | None:
    index = operand.argument
    return call.arguments[index] if index is not None and index < len(call.arguments) else None


def assembly_of(call: IrInstruction, target: Target) -> InlineAssembly | None:
    """None for anything but inline assembly. Where LLVM is to choose the register, `$N` becomes `%N`."""
    if call.asm is None:
        return None
    operands = asm_operands(call)
    results = iter(members_of(call.type) or [call.type])
    bindings: list[Binding] = []
    for number, operand in enumerate(operands):
        value = argument_of(call, operand)
        if operand.tied_to is not None:
            bindings.append(bindings[operand.tied_to] if operand.tied_to < number else None)
        elif (
            value
            and _TAKES_CONSTANT.search(operand.constraint)
            and not value.is_local
            and not operand.registers
        ):
            bindings.append(Symbol(value.text[1:]) if value.kind is ValueKind.GLOBAL else value.integer)
        else:
            type_ = value.type if value else next(results, "") if operand.role is Role.OUTPUT else ""
            bindings.append(_register(number, operand.constraint, type_, target))
    return _read(call.asm.text, operands, tuple(bindings), target)


@lru_cache(maxsize=1 << 10)
def _read(
    text: str, operands: tuple[AsmOperand, ...], bindings: tuple[Binding, ...], target: Target
) -> InlineAssembly:
    virtual = {number: _virtual(number) for number in range(len(operands))}
    return read_inline_assembly(unquoted(f'"{text}"'), operands, bindings, virtual, target)


def numbers_named(text: str) -> set[int]:
    """Each N of a `$N`."""
    return {int(number) for found in REFERENCE.finditer(text) if (number := found[1] or found[2])}


@lru_cache(maxsize=1 << 8)
def registers_printed(template: str, printed: str) -> dict[int, MachineOperand] | None:
    """The register that LLVM has put for each `$N`. None if the text does not come from the template."""
    pattern, numbers, end = "", [], 0
    for found in REFERENCE.finditer(template):
        pattern += re.escape(template[end : found.start()]) + r"([-\w.$]++(?:\[\d+:\d+\])?+)"
        numbers.append(found[1] or found[2])
        end = found.end()
    if not (match := re.fullmatch(pattern + re.escape(template[end:]), " ".join(printed.split()))):
        return None
    spelt = zip(numbers, map(register_spelt, match.groups()), strict=True)
    return {int(number): register_operand(f"${named.name}") for number, named in spelt if number and named}


def register_for(operands: tuple[AsmOperand, ...], number: int) -> MachineOperand:
    """That by which the statements of `assembly_of` name an operand."""
    tied = operands[number].tied_to
    number = number if tied is None or tied >= number else tied
    code = operands[number].constraint
    named = register_spelt(code[1:-1]) if code.startswith("{") else None
    return register_operand(f"${named.name}") if named else _virtual(number)


@lru_cache(maxsize=1 << 6)
def _virtual(number: int) -> MachineOperand:
    name = f"%{number}"
    return MachineOperand(
        OperandKind.REGISTER, f"${number}", name, registers=RegisterSet([(name, WHOLE)]), is_virtual=True
    )


def _register(number: int, constraint: str, type_: str, target: Target) -> Binding:
    space = address_space_of(type_)
    bits = (
        (target.wave_size or 64)
        if type_ == "i1"
        else width_of(type_)
        if space is None
        else pointer_bits(space)
    )
    if constraint.startswith("{"):
        return register_spelt(constraint[1:-1])
    bank = next((bank for code, bank in _BANKS.items() if code in constraint), None)
    if bank is None or not bits:
        return None
    return placeholder(number, bank, 32 if bits < 32 or (type_ == "i1" and bank is not Bank.SGPR) else bits)


@lru_cache(maxsize=1 << 10)
def _operands(constraints: str) -> tuple[AsmOperand, ...]:
    operands, arguments = [], 0
    for written in filter(None, map(str.strip, unquoted(f'"{constraints}"').split(","))):
        code = written.lstrip("=~&*%!")
        role = {"=": Role.OUTPUT, "~": Role.CLOBBER}.get(written[0], Role.INPUT)
        takes_argument = written.startswith("=*") or (role is Role.INPUT and written[0] != "!")
        registers = registers_spelt(code[1:-1]) if code.startswith("{") else NOTHING
        tied_to = int(code) if re.fullmatch("[0-9]{1,4}", code) else None
        operands.append(
            AsmOperand(role, code, registers, tied_to, argument=arguments if takes_argument else None)
        )
        arguments += takes_argument
    return tuple(operands)
