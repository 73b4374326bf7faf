"""Finds the name under the cursor, and the other places that have it."""

import re
import sys
from collections.abc import Iterator, Sequence

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.assembly import assembly_names
from amdgpu_ls.ide.names.ir import ir_names
from amdgpu_ls.ide.names.mir import mir_names
from amdgpu_ls.ide.names.symbol import IN_MODULE, Found, Occurrence, Space, Symbol, code_text
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.section import Section

EVERYWHERE = range(sys.maxsize)
_PLAIN = re.compile(r"[-\w$.]+")
_EVERY_LINE = re.compile(r"^.", re.MULTILINE)
_ESCAPE = re.compile(r'"[^"\n]*\\')


def names_on(section: Section, line: int, module: Module) -> Iterator[Occurrence]:
    """Those on a code line, from left to right."""
    if section.is_ir:
        return ir_names(section, line, module)
    if isinstance(section, AsmSection):
        return assembly_names(section, line)
    return mir_names(section, line) if section.is_function else iter(())


def all_names(section: Section, module: Module) -> Iterator[Occurrence]:
    for line in range(len(section.code.lines)):
        yield from names_on(section, line, module)


def name_at(cursor: Cursor) -> Occurrence | None:
    if not (position := cursor.in_code):
        return None
    names = names_on(cursor.section, position.line, cursor.module)
    return next((each for each in reversed(list(names)) if each.span.touches(position)), None)


def occurrences(cursor: Cursor, symbol: Symbol, lines: range = EVERYWHERE) -> Iterator[Found]:
    """On those lines of the file and in their order, for the symbol as the cursor's section sees it."""
    for section in scope(cursor, symbol):
        if section.start < lines.stop and lines.start < section.stop:
            for occurrence in occurrences_in(section, symbol, cursor.module, lines):
                yield Found(section, occurrence)


def occurrences_in(
    section: Section, symbol: Symbol, module: Module, lines: range = EVERYWHERE
) -> Iterator[Occurrence]:
    for line in _candidate_lines(section, symbol):
        if section.file_line(line) in lines:
            yield from (each for each in names_on(section, line, module) if each.symbol == symbol)


def scope(cursor: Cursor, symbol: Symbol) -> Sequence[Section]:
    """The sections that can name the symbol."""
    if symbol.space is Space.LOCAL:
        return _linked_sections(cursor, symbol.function)
    if symbol.space is Space.METADATA and not cursor.module.defines(str(symbol)) and not cursor.section.is_ir:
        return [cursor.section]  # `machineMetadataNodes` belong to their function
    return cursor.source.sections if symbol.space in (*IN_MODULE, Space.SYMBOL) else [cursor.section]


def ir_function(cursor: Cursor, name: str) -> Section | None:
    """The IR function of that name, as the cursor's section sees it."""
    if cursor.section.is_ir and cursor.section.is_function and cursor.section.name == name:
        return cursor.section
    site = cursor.module.site("@" + name)
    return site.section if site and site.section.is_function else None


def lines_matching(section: Section, pattern: re.Pattern[str]) -> Iterator[int]:
    """The code lines on which a match starts."""
    text, line, position = code_text(section), 0, 0
    while found := pattern.search(text, position):
        line += text.count("\n", position, found.start())
        yield line
        if not (position := text.find("\n", found.start()) + 1):
            return
        line += 1


def _linked_sections(cursor: Cursor, function: str) -> list[Section]:
    """An IR function, its machine function, and whatever may take the address of one of its blocks."""
    home = ir_function(cursor, function)
    return [
        section
        for section in cursor.source.sections
        if (section is home or not section.is_ir if section.name == function else _names_blocks(section))
    ]


@analysis
def _names_blocks(section: Section) -> bool:
    text = code_text(section)
    return "blockaddress" in text or "uselistorder_bb" in text


def _candidate_lines(section: Section, symbol: Symbol) -> list[int]:
    text = code_text(section)
    if symbol.space is Space.COMDAT or not _PLAIN.fullmatch(symbol.name):
        return list(lines_matching(section, _EVERY_LINE))
    lines = list(lines_matching(section, _trace(symbol))) if symbol.name in text else []
    return sorted({*lines, *lines_matching(section, _ESCAPE)}) if "\\" in text else lines


def _trace(symbol: Symbol) -> re.Pattern[str]:
    """Matches wherever the name is, and seldom elsewhere. Its literal start makes the search quick."""
    name = re.escape(symbol.name)
    if symbol.space in (Space.GROUP, Space.METADATA):
        return re.compile(rf"{symbol.space.sigil}0*{name}(?![0-9])")
    if symbol.space is Space.SYMBOL:
        return re.compile(rf"{name}(?!\w)")
    return re.compile(rf"{name}(?!\w)(?<![A-Za-z_1-9]{name})(?<!, {name})")
