"""Decodes numbers: `vmcnt(1)` after the 3953 of an `S_WAITCNT`, `0.1` after a float's bits."""

import re
from collections.abc import Iterator

from amdgpu_ls.ide.hints import Group, Hint, Worth
from amdgpu_ls.ide.immediates import immediates
from amdgpu_ls.ide.numbers import ir_numbers
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.text.span import Position

# The assembler's words around a value, which a crowded line does without.
_WRAPPING = re.compile(
    r"""inst(?:id[01]|skip)\((\w+)\) | (?:hwreg|sendmsg|swizzle)\((.*)\) | \ attdialect | 0x\w+\ \((.*)\)
        | (?:SQ_RSRC_IMG|MATRIX_FMT|BUF_(?:DATA_|NUM_)?F(?:OR)?MA?T)_
        | (?:UNUSED|SCOPE|TH_(?:LOAD|STORE|ATOMIC))_""",
    re.VERBOSE,
)


def operand_values(context: AnyContext, lines: range) -> Iterator[Hint]:
    function, target = context.function, context.target
    for line in lines:
        spaces: set[str] = set()
        for number in ir_numbers(function.lines[line], target):
            end = Position(line, number.end_column)
            if not number.is_address_space:
                yield Hint(end, number.meaning, Worth.VALUE)
            elif number.meaning not in spaces:  # once per line is enough
                spaces.add(number.meaning)
                yield Hint(end, number.meaning, Worth.ADDRESS_SPACE)
    for instruction in function.instructions_in(lines):
        for span, _, meaning, is_default in immediates(instruction, target):
            is_decoded_by_llc = function.lines[span.end_line].startswith(" /*", span.end_column)
            if meaning and not is_default and not is_decoded_by_llc:
                yield Hint(span.end, meaning, Worth.VALUE, brief=_brief(meaning))


def _brief(meaning: str) -> str:
    bare = _WRAPPING.sub(lambda found: found[found.lastindex] if found.lastindex else "", meaning)
    return bare.replace(" | ", "|").replace(" from ", ": ").replace(" lanes ", " ")


GROUP = Group("operandValues", operand_values)
