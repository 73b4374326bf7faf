"""Inline assembly that is only a comment, with which tests make and consume values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.decoded import decode
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.readers.assembly.body import Body, CodeLine
from amdgpu_ls.readers.assembly.function import AsmFunction, build_function
from amdgpu_ls.syntax.asm.instruction import read_instruction


def with_comments(function: AsmFunction, body: Body, comments: Sequence[tuple[int, str]]) -> AsmFunction:
    """A copy in which each is an INLINEASM with only its text, on the code line that follows it."""
    target, last = function.target, len(function.lines) - 1
    filler = read_instruction("s_nop 0", target)
    added = (CodeLine(line, -1, text, filler) for line, text in comments)
    code = sorted(chain(added, body.code), key=lambda each: (each.line, each.column))
    labels = [
        each._replace(position=each.position + sum(line <= each.span.line for line, _ in comments))
        for each in body.labels
    ]
    placed = [each._replace(line=min(each.line, last), column=max(each.column, 0)) for each in code]
    copy = build_function(
        body._replace(code=placed, labels=labels), function.lines, target, function.decoded_lines
    )
    for (block, index), line in zip(_places(copy), code, strict=True):
        if line.column < 0:
            text = Operand(OperandKind.STRING, line.text, line.text)
            old = copy.blocks[block].instructions[index]
            new = MachineInstr(
                decode("INLINEASM", opcode("INLINEASM") or UNKNOWN, (text,), target), old.source, old.line
            )
            new.block, new.index = old.block, old.index
            copy.blocks[block].instructions[index] = new
    return replace(copy, kernel=function.kernel, is_entry_function=function.is_entry_function)


def _places(function: AsmFunction) -> Iterator[tuple[int, int]]:
    return ((block.index, each.index) for block in function.blocks for each in block.instructions)
