"""Definitions, references and highlights."""

import re

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.search import (
    EVERYWHERE,
    ir_function,
    name_at,
    names_on,
    occurrences,
    occurrences_in,
)
from amdgpu_ls.ide.names.symbol import IN_MODULE, Found, Occurrence, Role, Space, Spelling, Symbol
from amdgpu_ls.ide.physical_registers import overlapping, reaching_writes
from amdgpu_ls.model.debug_locations import SourceLocation, source_locations
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_HIGHLIGHTED_LINES = 300
_LOCATION_WORD = re.compile(r"!dbg\b|\bdebug-location\b|!DILocation\b|^\s*\.loc\s.*")


def definitions(cursor: Cursor) -> list[Span]:
    """In the file. A register can have several."""
    name = name_at(cursor)
    return [found.span for found in definitions_of(cursor, _block_or(cursor, name))] if name else []


def original_source(cursor: Cursor) -> list[SourceLocation]:
    """Of the statement under the cursor, by its debug location."""
    if not (position := cursor.in_code):
        return []
    instruction = cursor.function.instruction_at(position.line) if cursor.function else None
    line = cursor.section.file_line(instruction.span.end_line if instruction else position.line)
    return source_locations(cursor.source, cursor.module, line)


def source_definitions(cursor: Cursor) -> list[SourceLocation]:
    """`!dbg` and its like lead to the original source. The `!16` after it leads to its node."""
    words, column = _LOCATION_WORD.finditer(cursor.line_text), cursor.position.column
    return original_source(cursor) if any(word.start() <= column <= word.end() for word in words) else []


def references(cursor: Cursor, lines: range = EVERYWHERE) -> list[Found]:
    """With the definitions, and for a physical register with those that overlap it."""
    if (name := name_at(cursor)) is None:
        return []
    if name.symbol.space is Space.PHYSICAL:
        return [Found(cursor.section, each) for each in overlapping(cursor.section, name.symbol, lines)]
    return list(occurrences(cursor, name.symbol, lines))


def highlights(cursor: Cursor) -> list[Found]:
    """The references near the cursor. Every move of the cursor asks, and a screen shows no more."""
    line = cursor.position.line
    return references(cursor, range(line - _HIGHLIGHTED_LINES, line + _HIGHLIGHTED_LINES))


def definitions_of(cursor: Cursor, name: Occurrence) -> list[Found]:
    """`name` is in the cursor's section."""
    symbol, section = name.symbol, cursor.section
    if symbol.space is Space.PHYSICAL:
        return [_at(section, symbol, span) for span in reaching_writes(cursor, name)]
    if symbol.space is Space.SYMBOL:
        return _symbol_definitions(cursor, name)
    if symbol.space is Space.LOCAL:
        return _local_definition(cursor, symbol)
    if symbol.space in IN_MODULE:
        if name.role is Role.DEFINITION:
            return [Found(section, name)]
        if site := cursor.module.site(str(symbol)):
            return [_at(site.section, symbol, site.span)]
    found = list(occurrences(cursor, symbol))
    for role in (Role.DEFINITION, Role.DECLARATION):
        if defining := [each for each in found if each.occurrence.role is role]:
            return defining
    return found[:1] if symbol.space is Space.VIRTUAL else []  # one that is only ever `undef`


def ir_model(cursor: Cursor, section: Section) -> IrFunction:
    """The model of an IR function's section."""
    if section is cursor.section and isinstance(cursor.function, IrFunction):
        return cursor.function
    return read_ir_function(section.code.lines)


def _symbol_definitions(cursor: Cursor, name: Occurrence) -> list[Found]:
    """A constant can be set again, and the last setting above counts."""
    found = [each for each in occurrences(cursor, name.symbol) if each.occurrence.role is Role.DEFINITION]
    return [each for each in found if each.span.line <= cursor.position.line][-1:] or found[:1]


def _local_definition(cursor: Cursor, symbol: Symbol) -> list[Found]:
    if (home := ir_function(cursor, symbol.function)) is None:
        return []
    for occurrence in occurrences_in(home, symbol, cursor.module):
        if occurrence.role is Role.DEFINITION:
            return [Found(home, occurrence)]
    if symbol.is_numbered:  # its number need not be written
        function = ir_model(cursor, home)
        if unnamed := function.values.get(symbol.name) or function.labels.get(symbol.name):
            return [_at(home, symbol, unnamed.span)]
    return []


def _block_or(cursor: Cursor, name: Occurrence) -> Occurrence:
    """All of `%bb.1.loop` leads to the machine block. From its label, the `loop` leads on to the IR."""
    if name.spelling is not Spelling.SUFFIX:
        return name
    names = list(names_on(cursor.section, name.span.line, cursor.module))
    numbered = names[names.index(name) - 1]
    is_branch = numbered.symbol.space is Space.BLOCK and numbered.role is Role.USE
    return numbered if is_branch or not ir_function(cursor, name.symbol.function) else name


def _at(section: Section, symbol: Symbol, span: Span) -> Found:
    return Found(section, Occurrence(symbol, span, span.column, Role.DEFINITION))
