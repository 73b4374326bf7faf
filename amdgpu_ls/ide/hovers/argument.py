"""Names and decodes the argument of an intrinsic under the cursor."""

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.immediates import arguments
from amdgpu_ls.ide.prose import Paragraph, Piece, Quoted
from amdgpu_ls.isa.immediates import describe_argument


def describe(cursor: Cursor) -> list[Paragraph]:
    context, position = cursor.context, cursor.in_code
    if not context or not position or not (call := cursor.instruction):
        return []
    for callee, name, span, value in arguments(call):
        if span.touches(position):
            said: list[Piece] = ["Argument ", Quoted(name), " of ", Quoted(callee.name)]
            if value is not None and (meaning := describe_argument(callee, name, value, context.target)):
                said += [": ", Quoted(str(value)), " is ", Quoted(meaning)]
            return [[*said, "."]]
    return []


TOPIC = Topic(14, describe)
