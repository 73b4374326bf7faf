"""Gives each INLINEASM its operand groups and its decoded text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from amdgpu_ls.isa.immediates.inline_asm import asm_operand_flag
from amdgpu_ls.isa.registers import Bank, register_class, subregister
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.inline_asm import AsmOperand, Role
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.memo import analysis
from amdgpu_ls.readers.assembly.inline import placeholder, read_inline_assembly
from amdgpu_ls.syntax.asm.scanner import Binding
from amdgpu_ls.syntax.asm.values import Symbol

_SPELT_FLAG = re.compile(r"([-\w]+)(?:\s*:\s*(\w+))?(?:.*tiedto\s*:\s*\$(\d{1,4}))?")


def read_inline_asm(function: MachineFunction, code: Iterable[MachineInstr]) -> None:
    """The classes of virtual registers decide the opcodes, so this follows the reading of the whole body."""
    for each in filter(_has_text, code):
        classes = tuple(function.register_classes.get(operand.name, "") for operand in each.operands)
        each.decoded = _with_assembly(each.decoded, classes)
        each.defs = each.decoded.defs


def classes_in_asm(function: MachineFunction) -> dict[str, str | None]:
    """Those by which its inline assembly was read."""
    names = (operand.name for each in inline_asm_in(function) for operand in each.operands)
    return {name: function.register_classes.get(name) for name in names}


def inline_asm_in(function: MachineFunction) -> Iterator[MachineInstr]:
    return chain.from_iterable(map(_in_block, function.blocks))


@analysis
def _in_block(block: MachineBlock) -> tuple[MachineInstr, ...]:
    return tuple(filter(_has_text, block.instructions))


def _has_text(asm: MachineInstr) -> bool:
    return asm.is_inline_asm and bool(asm.operands) and asm.operands[0].kind is OperandKind.STRING


@lru_cache(maxsize=1 << 10)
def _with_assembly(asm: DecodedInstr, classes: tuple[str, ...]) -> DecodedInstr:
    groups, class_of = _groups(asm.operands[2:]), dict(zip(asm.operands, classes, strict=True))
    bindings = [_binding(number, each, class_of, asm) for number, each in enumerate(groups)]
    virtual = {number: each.machine[0] for number, each in enumerate(groups) if each.machine}
    assembly = read_inline_assembly(asm.operands[0].name, groups, bindings, virtual, asm.target)
    # Hardly anyone declares exec, which LLVM does not allocate.
    results = (result for each in assembly.statements for result in each.decoded.defs if result.is_exec)
    hidden = {each.name: each for each in results if not assembly.declares_write(each.registers)}
    return replace(asm, assembly=assembly, defs=(*asm.defs, *hidden.values()), memo={})


def _binding(number: int, group: AsmOperand, class_of: dict[Operand, str], asm: DecodedInstr) -> Binding:
    if len(group.machine) != 1:
        return None
    (operand,) = group.machine
    if operand.kind is OperandKind.GLOBAL:
        return Symbol(f"{operand.name[1:]}{operand.offset:+}")
    if not operand.is_virtual:
        return operand.physical or (operand.value if operand.kind is OperandKind.IMMEDIATE else None)
    known = register_class(class_of[operand]) or register_class(group.constraint.lower())
    if known is None or not known.banks:
        return None
    if known.bits == 1:
        return placeholder(number, Bank.SGPR, asm.target.wave_size or 64)
    part = subregister(operand.subregister) if operand.subregister else None
    bank = next((each for each in (Bank.VGPR, Bank.AGPR) if each in known.banks), Bank.SGPR)
    return placeholder(number, bank, (part or known).bits)


def _groups(rest: tuple[Operand, ...]) -> tuple[AsmOperand, ...]:
    groups = []
    index = 0
    while index < len(rest) and (flag := _flag_word(rest[index])):
        kind, count, tied_to, constraint = flag
        machine = rest[index + 1 : index + 1 + count]
        role = Role.CLOBBER if kind == "clobber" else Role.OUTPUT if kind.startswith("regdef") else Role.INPUT
        registers = RegisterSet.union(operand.registers for operand in machine)
        groups.append(AsmOperand(role, constraint, registers, tied_to, machine))
        index += 1 + count
    return tuple(groups)


def _flag_word(operand: Operand) -> tuple[str, int, int | None, str] | None:
    """A group's kind, size, tie and class, from its number or from a newer LLVM's spelling of it."""
    if operand.kind is OperandKind.INLINE_ASM_FLAGS:
        found = _SPELT_FLAG.match(operand.text)
        return found and (found[1], 1, int(found[3]) if found[3] else None, found[2] or "")
    if operand.kind is OperandKind.IMMEDIATE and (flag := asm_operand_flag(operand.value or 0)):
        return flag.kind, flag.operand_count, flag.tied_to, flag.constraint or ""
    return None
