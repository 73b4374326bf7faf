"""Offsets that count from an `S_GETPC_B64`. Code that is put between the two must be added to them."""

import re
from itertools import takewhile

from amdgpu_ls.isa import families
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.passes.rewrite import Rewrite

_PC_RELATIVE = re.compile(r"(target-flags\(amdgpu-\w*rel\w*[-\w]*\).*?)(?:\s*([-+])\s*(\d+))?")
_SYMBOL = re.compile(r"(.*?)(?:\s*([-+])\s*(0|[1-9]\d{0,9}))?")
_LONGEST_SEQUENCE = 8


def offsets_across(anchor: MachineInstr) -> list[MachineInstr]:
    """The instructions, from the anchor on, with an offset that counts from above the anchor."""
    code = anchor.block.instructions
    if not any(map(_gets_pc, code[max(anchor.index - _LONGEST_SEQUENCE, 0) : anchor.index])):
        return []
    below = takewhile(lambda each: not _gets_pc(each), code[anchor.index : anchor.index + _LONGEST_SEQUENCE])
    return [each for each in below if any(map(_relative, each.operands))]


def sequence_start(instruction: MachineInstr) -> MachineInstr:
    """The head of its bundle, or the `S_GETPC_B64` whose offsets reach across it, or else itself."""
    start = instruction.bundle or instruction
    if offsets_across(start):
        start = next(filter(_gets_pc, reversed(start.block.instructions[: start.index])))
    return start.bundle or start


def shift_offsets(rewrite: Rewrite, instruction: MachineInstr, growth: int) -> None:
    for index, operand in enumerate(instruction.operands):
        if found := _relative(operand):
            offset = int(f"{found[2]}{found[3]}" if found[2] else 0) + growth
            rewrite.replace(
                instruction.operand_span(index), f"{found[1]} {'-' if offset < 0 else '+'} {abs(offset)}"
            )


def _relative(operand: Operand) -> re.Match[str] | None:
    """In assembly, a symbol with no relocation counts from its instruction as well."""
    is_in_assembly = operand.kind is OperandKind.GLOBAL and not operand.text.startswith(("@", "target-flags"))
    if is_in_assembly and "abs" not in operand.target_flag:
        return _SYMBOL.fullmatch(operand.text)
    return _PC_RELATIVE.fullmatch(operand.text)


def _gets_pc(instruction: MachineInstr) -> bool:
    return instruction.name in families.GET_PC
