"""Rename. It gives edits after which LLVM reads the same program, or says why it cannot."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.search import ir_function, name_at, occurrences, occurrences_in, scope
from amdgpu_ls.ide.names.symbol import Found, Occurrence, Space, Spelling, Symbol
from amdgpu_ls.ide.rename.assembly import rename_symbol
from amdgpu_ls.ide.rename.checks import follow
from amdgpu_ls.ide.rename.numbering import name_numbered
from amdgpu_ls.ide.rename.registers import name_register
from amdgpu_ls.ide.rename.renumbering import is_out_of_order, renumber
from amdgpu_ls.ide.rename.spelling import RenameError, new_symbol, respelt
from amdgpu_ls.model.context import is_mir
from amdgpu_ls.text.span import Edit, Span

__all__ = ["RenameError", "is_out_of_order", "rename", "renamed_span", "renumber"]


class Renamed(NamedTuple):
    edits: list[Edit]
    """In the file and in its order. They do not touch each other."""
    doubts: list[int]
    """The CHECK and RUN lines that could not follow, as they are numbered after the edits."""


def renamed_span(cursor: Cursor) -> Span | None:
    """The name under the cursor, without its sigil, in the file."""
    name = _renamable(cursor)
    return cursor.section.to_file(name.name_span) if name else None


def rename(cursor: Cursor, typed: str) -> Renamed:
    if (name := _renamable(cursor)) is None:
        raise RenameError("There is no name here to rename.")
    old = name.symbol
    if cursor.is_in_assembly:
        return Renamed(rename_symbol(cursor, old, typed), [])
    new = new_symbol(old, typed)
    if new == old:
        return Renamed([], [])
    for section in dict.fromkeys([*scope(cursor, old), *scope(cursor, new)]):
        if taken := next(occurrences_in(section, new, cursor.module), None):
            raise RenameError(f"`{new}` is already in use, on line {section.file_line(taken.span.line) + 1}.")
    edits, followed = list(_edits(cursor, old, new)), follow(cursor, old, new)
    resizing = ((span.line, text.count("\n") - (span.end_line - span.line)) for span, text in edits)
    growth = {line: lines for line, lines in resizing if lines}
    edits += [edit for edit in followed.edits if growth.get(edit.span.line, 0) >= 0]  # unless its line goes
    doubts = [line + sum(lines for at, lines in growth.items() if at < line) for line in followed.doubts]
    return Renamed(_joined(sorted({*edits})), sorted(doubts))


def _renamable(cursor: Cursor) -> Occurrence | None:
    name = name_at(cursor)
    if name is None or name.spelling is Spelling.IMPLIED:
        return None
    symbol = name.symbol
    if symbol.space is Space.PHYSICAL:
        written = cursor.line_text[name.span.column : name.span.end_column]
        raise RenameError(f"`{written}` is the hardware's name for this register.")
    if symbol.space is Space.GLOBAL and symbol.name.startswith("llvm."):
        raise RenameError(f"LLVM knows `{symbol}` by its name.")
    if symbol.space is Space.LOCAL and not ir_function(cursor, symbol.function):
        raise RenameError(f"`{symbol}` belongs to the IR of `@{symbol.function}`, which is not in this file.")
    return name


def _edits(cursor: Cursor, old: Symbol, new: Symbol) -> Iterator[Edit]:
    found, context = list(occurrences(cursor, old)), cursor.context
    loses_number = old.is_numbered and not new.is_numbered
    if loses_number and old.space is Space.VIRTUAL and context and is_mir(context):
        yield from name_register(context.function, found, new.name)
        return
    yield from (respelt(each, new.name) for each in found)
    if loses_number and old.space in (Space.LOCAL, Space.GLOBAL):
        yield from name_numbered(cursor, old, new.name)
    if old.space is Space.GLOBAL and cursor.module.defines("$" + old.name):
        yield from (respelt(each, old.name) for each in _implied_comdats(cursor, old.name))


def _implied_comdats(cursor: Cursor, name: str) -> Iterator[Found]:
    """A bare `comdat` would follow its global to the new name."""
    found = occurrences(cursor, Symbol(Space.COMDAT, name))
    return (each for each in found if each.occurrence.spelling is Spelling.IMPLIED)


def _joined(edits: list[Edit]) -> list[Edit]:
    """Editors disagree on the order of edits that meet at one place."""
    joined: list[Edit] = []
    for edit in edits:
        if joined and joined[-1].span.end == edit.span.start:
            before = joined.pop()
            edit = Edit(Span(*before.span.start, *edit.span.end), before.text + edit.text)
        joined.append(edit)
    return joined
