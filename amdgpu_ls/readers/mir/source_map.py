"""From a machine instruction back to the MIR that it was read from."""

from collections.abc import Iterator

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.syntax.mir.operand import Mention
from amdgpu_ls.syntax.mir.statement import Operation
from amdgpu_ls.text.span import Span


def syntax_of(instruction: MachineInstr) -> Operation:
    assert isinstance(instruction.source, Operation)
    return instruction.source


def attachment(instruction: MachineInstr, key: str) -> Operand | None:
    return next((attached for attached in syntax_of(instruction).attachments if attached.name == key), None)


def register_span(instruction: MachineInstr, index: int) -> Span:
    """The operand's register alone, without flags, sub-register or class."""
    syntax = syntax_of(instruction)
    operand, (start, end) = syntax.operands[index], syntax.operand_extent(index)
    column = start + operand.name_offset
    return Span.on_line(instruction.line, column, min(column + len(operand.name), end))


def mentions_in(instruction: MachineInstr) -> Iterator[tuple[str, Span]]:
    """Every name in it but registers and the opcode: blocks, stack objects, globals, IR values."""
    syntax = syntax_of(instruction)
    for operand, column in zip((*syntax.operands, *syntax.attachments), syntax.columns, strict=True):
        for mention in operand.mentions:
            yield placed(mention, instruction.line, column)
    for access in syntax.memory:
        for mention in access.mentions:
            yield placed(mention, instruction.line, syntax.memory_column)


def placed(mention: Mention, line: int, column: int = 0) -> tuple[str, Span]:
    start = column + mention.offset
    return mention.text, Span(line, start, line, start + len(mention.text))
