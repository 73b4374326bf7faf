"""Names the operand under the cursor, in code and in CHECK lines."""

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.partial_instruction import check_line, partial, partial_instruction_at
from amdgpu_ls.ide.prose import Paragraph, Quoted
from amdgpu_ls.ide.reference import slot_takes
from amdgpu_ls.ide.targets import may_be_amdgcn, target_at


def describe_operand(cursor: Cursor) -> list[Paragraph]:
    check, target = check_line(cursor.line_text), target_at(cursor)
    instruction = partial(check[1]) if check else partial_instruction_at(cursor)
    if not instruction or not may_be_amdgcn(target):
        return []
    column = cursor.position.column
    piece = instruction.piece_at(column)
    if not piece or not piece.text or not cursor.line_text[piece.start : column + 1].strip():
        return []
    if not (slot := instruction.slot_of(piece)) or slot.name in ("", "simm16"):
        return []
    return [
        ["Operand ", Quoted(slot.name), " of ", Quoted(instruction.name), f": {slot_takes(slot, target)}."]
    ]


TOPIC = Topic(14, describe_operand)
