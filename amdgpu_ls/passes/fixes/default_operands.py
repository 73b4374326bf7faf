"""Writes the flags and offsets that assembly may leave out, and MIR may not."""

from functools import cache

from amdgpu_ls.isa.immediates import default_value, is_flag
from amdgpu_ls.isa.opcodes import OperandType
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.passes.instruction_edits import appending
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.text.span import Span


def add_default_operands(instruction: MachineInstr) -> tuple[list[str], Rewrite] | None:
    """With the names of those that it adds. None if an operand with no default is missing."""
    opcode = instruction.opcode
    if not (missing := _missing_slots(instruction)):
        return None
    before: dict[int, list[str]] = {}
    for count, number in enumerate(missing):
        before.setdefault(number - count, []).append(str(default_value(opcode.operands[number].name, opcode)))
    rewrite = Rewrite()
    for index, values in before.items():
        if index < len(instruction.operands):
            start = instruction.operand_span(index).start
            rewrite.replace(Span(*start, *start), ", ".join([*values, ""]))
        else:
            rewrite.extend(appending(instruction, values))
    return [opcode.operands[number].name for number in missing], rewrite


def _missing_slots(instruction: MachineInstr) -> tuple[int, ...] | None:
    """Each written operand takes the first slot that leaves room for the others."""
    opcode, explicit = instruction.opcode, instruction.explicit
    slots = opcode.operands

    @cache
    def skipped(number: int, index: int) -> tuple[int, ...] | None:
        if number == len(slots):
            return () if index == len(explicit) else None
        slot = slots[number]
        if index < len(explicit):
            is_register = explicit[index].is_register
            fits = not is_flag(slot) if is_register else slot.accepts is not OperandType.REGISTER
            if fits and (rest := skipped(number + 1, index + 1)) is not None:
                return rest
        has_default = is_flag(slot) and default_value(slot.name, opcode) is not None
        rest = skipped(number + 1, index) if has_default else None
        return None if rest is None else (number, *rest)

    return skipped(0, 0)
