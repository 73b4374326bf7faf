"""Decodes numbers: `vmcnt(1)` after the 3953 of an `S_WAITCNT`, `0.1` after a float's bits."""

from collections.abc import Iterator

from amdgpu_ls.ide.hints import Group, Hint
from amdgpu_ls.ide.numbers import asm_flag_words, ir_numbers
from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.isa.immediates import describe
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.model.context import AnyContext, is_mir
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.syntax.mir.operand import OperandKind
from amdgpu_ls.text.span import Position

# What nearly every instruction has. Hover still decodes these.
_DEFAULTS = {"all rows", "all banks", "DWORD", "UNUSED_PAD"}


def operand_values(context: AnyContext, lines: range) -> Iterator[Hint]:
    function, target = context.function, context.target
    for line in lines:
        spaces: set[str] = set()
        for number in ir_numbers(function.lines[line], target):
            if number.meaning not in spaces:  # once per line is enough
                yield Hint(Position(line, number.end_column), number.meaning)
            if number.is_address_space:
                spaces.add(number.meaning)
    if is_mir(context):
        for instruction in context.function.instructions_in(lines):
            text = function.lines[instruction.line]
            for index, meaning in _meanings(instruction, target):
                end = instruction.operand_span(index).end
                if not text.startswith(" /*", end.column):  # llc has decoded it already
                    yield Hint(end, meaning)


def _meanings(instruction: MirInstruction, target: Target) -> Iterator[tuple[int, str]]:
    if not may_be_amdgcn(target):
        return
    values = [each.value if each.kind is OperandKind.IMMEDIATE else None for each in instruction.operands]
    if instruction.is_inline_asm:
        yield from asm_flag_words(values).items()
    opcode = instruction.opcode
    for index, (value, slot) in enumerate(zip(values, opcode.operands, strict=False)):
        meaning = None if value is None else describe(opcode, slot.name, value, target)
        if meaning and not _is_default(opcode, meaning):
            yield index, meaning


def _is_default(opcode: Opcode, meaning: str) -> bool:
    return meaning in _DEFAULTS or (meaning == "op_sel_hi" and opcode.is_packed)


GROUP = Group("operandValues", operand_values)
