"""Names and decodes the number under the cursor, in code and in CHECK lines."""

import re

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.immediates import immediates
from amdgpu_ls.ide.numbers import asm_flag_words, ir_numbers
from amdgpu_ls.ide.partial_assembly import assembly_instruction_at
from amdgpu_ls.ide.partial_instruction import (
    PartialInstruction,
    Piece,
    check_line,
    partial,
    partial_instruction_at,
)
from amdgpu_ls.ide.prose import Paragraph, Quoted
from amdgpu_ls.ide.targets import may_be_amdgcn, target_at, targets_checked_by
from amdgpu_ls.isa.immediates import describe, float_text
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import is_wait

_INTEGER = re.compile(r"-?[0-9]{1,20}|0x[0-9A-Fa-f]{1,16}")
_SYMBOLIC = re.compile(r"\.[-\w.$]+")
_ASSEMBLY_FLOAT = re.compile(r"\s*v_\w+_f32(?:_\w+)?\s")
_WORD = re.compile(r"\b0x[0-9a-f]{8}\b")
# The assembler's names for waits that it prints as one number.
_WAITS_IN_ASSEMBLY = {"S_WAIT_ALU": "S_WAITCNT_DEPCTR"}


def describe_number(cursor: Cursor) -> list[Paragraph]:
    column = cursor.position.column
    if read := assembly_instruction_at(cursor):
        return [
            [Quoted(cursor.line_text[span.column : span.end_column]), " is ", Quoted(meaning), "."]
            for span, _, meaning, _ in immediates(read, target_at(cursor))
            if meaning and span.column <= column <= span.end_column
        ]
    if cursor.in_code:
        line, instruction = cursor.section.code.lines[cursor.in_code.line], partial_instruction_at(cursor)
        targets = [target_at(cursor)]
    elif check := check_line(cursor.line_text):
        line, targets = check[1], targets_checked_by(cursor, check[0])
        instruction = _as_mir(partial(line))
    else:
        return []
    for number in ir_numbers(line, targets[0]):
        if number.column <= column <= number.end_column:
            text = Quoted(line[number.column : number.end_column])
            if number.is_address_space:
                return [[text, f" is the {number.meaning} address space."]]
            return [[text, " is ", Quoted(number.meaning), "."]]
    targets = [target for target in targets if may_be_amdgcn(target)]
    if not instruction or not targets:
        return []
    return _operand(instruction, column, targets) or _assembly_float(line, column)


def _operand(instruction: PartialInstruction, column: int, targets: list[Target]) -> list[Paragraph]:
    """On its opcode, a wait and the like show their one operand."""
    piece = instruction.piece_at(column)
    is_on_name = instruction.is_on_name(column) and len(instruction.operands) == 1
    piece = instruction.operands[0] if is_on_name else piece
    if piece is None or (value := _value(piece)) is None:
        return []
    meanings: dict[str, list[str]] = {}
    for target in targets:
        if meaning := _meaning(instruction, piece, value, target):
            meanings.setdefault(meaning, []).append(target.cpu or "")
    return [
        [Quoted(piece.text), " is ", Quoted(meaning), _on(cpus) if len(meanings) > 1 else "", "."]
        for meaning, cpus in meanings.items()
    ]


def _on(cpus: list[str]) -> str:
    return " on " + ", ".join(dict.fromkeys(cpu or "the default processor" for cpu in cpus))


def _meaning(instruction: PartialInstruction, piece: Piece, value: int | str, target: Target) -> str | None:
    if instruction.name.startswith("INLINEASM"):
        values = (_value(each) for each in instruction.operands)
        return asm_flag_words([each if isinstance(each, int) else None for each in values]).get(piece.number)
    opcode, slot = instruction.opcode, instruction.slot_of(piece)
    return describe(opcode, slot.name, value, target) if opcode and slot else None


def _value(piece: Piece) -> int | str | None:
    if _INTEGER.fullmatch(piece.text):
        return int(piece.text, 16 if "x" in piece.text else 10)
    return piece.text if _SYMBOLIC.fullmatch(piece.text) else None


def _as_mir(instruction: PartialInstruction) -> PartialInstruction:
    name = _WAITS_IN_ASSEMBLY.get(instruction.name.upper(), instruction.name.upper())
    return instruction._replace(name=name) if instruction.name.islower() and is_wait(name) else instruction


def _assembly_float(line: str, column: int) -> list[Paragraph]:
    words = _WORD.finditer(line) if _ASSEMBLY_FLOAT.match(line) else ()
    return [
        [Quoted(word[0]), " is ", Quoted(float_text(int(word[0], 16), "f32")), "."]
        for word in words
        if word.start() <= column <= word.end()
    ]


TOPIC = Topic(10, describe_number)
