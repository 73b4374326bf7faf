"""Names the bare numbers among a machine instruction's operands: `offset:`, `cpol:`, `clamp:`."""

import re
from collections.abc import Iterator

from amdgpu_ls.ide.hints import Group, Hint
from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.model.context import AnyContext, is_mir
from amdgpu_ls.syntax.mir.operand import OperandKind

# These say nothing that the operand's place does not.
_PLAIN_NAME = re.compile(r"|s?imm\w*|v?src[0-9][XY]?")


def operand_names(context: AnyContext, lines: range) -> Iterator[Hint]:
    if not is_mir(context) or not may_be_amdgcn(context.target):
        return
    for instruction in context.function.instructions_in(lines):
        slots = instruction.opcode.operands
        for index, (operand, slot) in enumerate(zip(instruction.operands, slots, strict=False)):
            is_bare = operand.kind is OperandKind.IMMEDIATE or operand.text == "$noreg"
            if is_bare and not _PLAIN_NAME.fullmatch(slot.name):
                yield Hint(instruction.operand_span(index).start, f"{slot.name}:", names_operand=True)


GROUP = Group("operandNames", operand_names)
