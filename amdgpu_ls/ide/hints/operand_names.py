"""Names the bare numbers that are not at their default: `offset:`, `cpol:`, `clamp:`."""

import re
from collections.abc import Iterator

from amdgpu_ls.ide.hints import Group, Hint, Worth
from amdgpu_ls.ide.immediates import immediates
from amdgpu_ls.model.context import AnyContext

# These say nothing that the operand's place does not.
_PLAIN_NAME = re.compile(r"|s?imm\w*|v?src[0-9]?[XY]?|vdata|[abc]|barrier")


def operand_names(context: AnyContext, lines: range) -> Iterator[Hint]:
    for instruction in context.function.instructions_in(lines):
        for span, name, meaning, is_default in immediates(instruction, context.target):
            if not is_default and not _PLAIN_NAME.fullmatch(name):
                yield Hint(span.start, f"{name}:", Worth.NAME_OF_DECODED if meaning else Worth.NAME)


GROUP = Group("operandNames", operand_names)
