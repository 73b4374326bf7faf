"""Names the operand under the cursor, in code and in CHECK lines."""

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.partial_assembly import assembly_instruction_at, operand_at
from amdgpu_ls.ide.partial_instruction import check_line, partial, partial_instruction_at
from amdgpu_ls.ide.prose import Paragraph, Quoted
from amdgpu_ls.ide.reference import slot_takes
from amdgpu_ls.ide.targets import may_be_amdgcn, target_at
from amdgpu_ls.isa.opcodes import OperandInfo
from amdgpu_ls.isa.target import Target


def describe_operand(cursor: Cursor) -> list[Paragraph]:
    check, target = check_line(cursor.line_text), target_at(cursor)
    if read := assembly_instruction_at(cursor):
        index = operand_at(read, cursor.position.column)
        return [] if index is None else _described(read.opcode.operands[index], read.name, target)
    instruction = partial(check[1]) if check else partial_instruction_at(cursor)
    if not instruction or not may_be_amdgcn(target):
        return []
    column = cursor.position.column
    piece = instruction.piece_at(column)
    if not piece or not piece.text or not cursor.line_text[piece.start : column + 1].strip():
        return []
    return _described(instruction.slot_of(piece), instruction.name, target)


def _described(slot: OperandInfo | None, opcode_name: str, target: Target) -> list[Paragraph]:
    if not slot or slot.name in ("", "simm16"):
        return []
    return [["Operand ", Quoted(slot.name), " of ", Quoted(opcode_name), f": {slot_takes(slot, target)}."]]


TOPIC = Topic(14, describe_operand)
