"""Navigation for physical registers, which overlap and have no single definition."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.mir import mir_names
from amdgpu_ls.ide.names.search import lines_matching
from amdgpu_ls.ide.names.symbol import Occurrence, Role, Space, Symbol, code_text
from amdgpu_ls.isa.registers import preserved_by, register
from amdgpu_ls.model.context import is_mir
from amdgpu_ls.model.mir.function import MirFunction
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.syntax.mir.operand import WHOLE, Part
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_PHYSICAL = re.compile(r"\$(\w+)")


def overlapping(section: Section, symbol: Symbol, lines: range) -> Iterator[Occurrence]:
    """On those lines of the file."""
    parts = _parts(symbol.name)
    names = {name for name in set(_PHYSICAL.findall(code_text(section))) if _overlap(_parts(name), parts)}
    for line in lines_matching(section, re.compile(rf"\$(?:{'|'.join(names)})\b")):
        for each in mir_names(section, line) if section.file_line(line) in lines else ():
            if each.symbol.space is Space.PHYSICAL and each.symbol.name in names:
                yield each


def reaching_writes(cursor: Cursor, name: Occurrence) -> list[Span]:
    """In code lines. What the function is entered with is defined by its `liveins:`."""
    context, line = cursor.context, name.span.line
    if name.role is Role.DEFINITION:
        return [name.span]
    if context is None or not is_mir(context):
        return []
    function, flow, parts = context.function, register_flow(context), _parts(name.symbol.name)
    above = bisect_right(function.blocks, line, key=lambda block: block.span.line)
    if not above:
        return _live_ins(function, parts)
    block = function.blocks[above - 1]
    index = bisect_left(block.instructions, line, key=lambda instruction: instruction.line)
    if reader := function.instruction_at(line):
        places = {reader.register_span(at): operand for at, operand in enumerate(reader.operands)}
        parts = flow.parts(places[name.span]) if name.span in places else parts
    writers = flow.writers_at(block, index, parts)
    spans = (_writes(writer, parts) if writer else _live_ins(function, parts) for writer in writers)
    return sorted({span for some in spans for span in some})


def _writes(writer: MirInstruction, parts: tuple[Part, ...]) -> list[Span]:
    spans = [
        writer.register_span(index)
        for index, operand in enumerate(writer.operands)
        if operand.is_def and operand.overlaps(parts)
    ]
    return spans or ([] if _call_keeps(writer, parts) else [writer.name_span])


def _call_keeps(call: MirInstruction, parts: tuple[Part, ...]) -> bool:
    masks = (preserved_by(operand.name) for operand in call.operands)
    return any(kept and all(key in kept for key, _ in parts) for kept in masks)


def _live_ins(function: MirFunction, parts: tuple[Part, ...]) -> list[Span]:
    listed = function.headers[function.blocks[0]].liveins if function.blocks else []
    return [span for name, span in listed if _overlap(_parts(name[1:]), parts)]


def _parts(name: str) -> tuple[Part, ...]:
    known = register(name)
    return known.parts if known else ((f"${name}", WHOLE),)


def _overlap(first: tuple[Part, ...], second: tuple[Part, ...]) -> bool:
    return any(key == other and mask & bits for key, mask in first for other, bits in second)
