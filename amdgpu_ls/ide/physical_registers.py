"""Navigation for physical registers, which overlap and have no single definition."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.assembly import assembly_names
from amdgpu_ls.ide.names.mir import mir_names
from amdgpu_ls.ide.names.search import lines_matching
from amdgpu_ls.ide.names.symbol import Occurrence, Role, Space, Symbol, code_text
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import RegisterSet, physical
from amdgpu_ls.model.context import is_assembly, is_mir
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.readers.mir.source_map import register_span
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_PHYSICAL = re.compile(r"\$(\w+)")


def overlapping(section: Section, symbol: Symbol, lines: range) -> Iterator[Occurrence]:
    """On those lines of the file."""
    parts = physical(f"${symbol.name}")
    if isinstance(section, AsmSection):
        yield from (each for line in section.code_lines_in(lines) for each in _named_on(section, line, parts))
        return
    names = {
        name for name in set(_PHYSICAL.findall(code_text(section))) if physical(f"${name}").overlaps(parts)
    }
    for line in lines_matching(section, re.compile(rf"\$(?:{'|'.join(names)})\b")):
        for each in mir_names(section, line) if section.file_line(line) in lines else ():
            if each.symbol.space is Space.PHYSICAL and each.symbol.name in names:
                yield each


def reaching_writes(cursor: Cursor, name: Occurrence) -> list[Span]:
    """In code lines. What the function is entered with is defined by its `liveins:`."""
    context, line = cursor.context, name.span.line
    if name.role is Role.DEFINITION:
        return [name.span]
    if context and is_assembly(context) and isinstance(cursor.section, AsmSection):
        return sorted(_writes_in_assembly(cursor.section, context.function, name))
    if context is None or not is_mir(context):
        return []
    function, graph, parts = context.function, value_graph(context.function), physical(f"${name.symbol.name}")
    above = bisect_right(function.blocks, line, key=lambda block: block.span.line)
    if not above:
        return _live_ins(function, parts)
    block = function.blocks[above - 1]
    index = bisect_left(block.instructions, line, key=lambda instruction: instruction.line)
    if reader := function.instruction_at(line):
        places = {register_span(reader, at): operand for at, operand in enumerate(reader.operands)}
        parts = places[name.span].registers if name.span in places else parts
    writers = graph.defs_at(block, index, parts)
    spans = (_writes(writer, parts) if writer else _live_ins(function, parts) for writer in writers)
    return sorted({span for some in spans for span in some})


def _named_on(section: AsmSection, line: int, parts: RegisterSet) -> Iterator[Occurrence]:
    registers = (each for each in assembly_names(section, line) if each.symbol.space is Space.PHYSICAL)
    return (each for each in registers if physical(f"${each.symbol.name}").overlaps(parts))


def _writes_in_assembly(section: AsmSection, function: MachineFunction, name: Occurrence) -> Iterator[Span]:
    reader, parts = function.instruction_at(name.span.line), physical(f"${name.symbol.name}")
    writers = value_graph(function).defs_at(reader.block, reader.index, parts) if reader else []
    for writer in filter(None, writers):
        written = [
            each.span for each in _named_on(section, writer.line, parts) if each.role is Role.DEFINITION
        ]
        yield from written or [writer.name_span]


def _writes(writer: MachineInstr, parts: RegisterSet) -> list[Span]:
    spans = [
        register_span(writer, index)
        for index, operand in enumerate(writer.operands)
        if operand.is_def and operand.overlaps(parts)
    ]
    return spans or [writer.name_span]


def _live_ins(function: MirFunction, parts: RegisterSet) -> list[Span]:
    listed = function.headers[function.blocks[0]].liveins if function.blocks else []
    return [span for name, span in listed if physical(name).overlaps(parts)]
