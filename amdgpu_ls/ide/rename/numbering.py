"""Naming a numbered IR value frees its number, so those after it move up."""

import re
from collections.abc import Iterator

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.quoting import ir_spelling
from amdgpu_ls.ide.names.search import all_names, ir_function, scope
from amdgpu_ls.ide.names.symbol import Found, Role, Space, Symbol
from amdgpu_ls.ide.navigation import ir_model
from amdgpu_ls.ide.rename.spelling import RenameError, respelt
from amdgpu_ls.model.ir.function import Argument, IrFunction
from amdgpu_ls.text.span import Edit, Position, Span

_BRACKET_OR_COMMA = re.compile(r'"[^"]*"|[(),<>{}\[\]]')


def name_numbered(cursor: Cursor, old: Symbol, name: str) -> Iterator[Edit]:
    """The edits besides those of the occurrences of `old` itself."""
    numbered = list(_numbered_like(cursor, old))
    written = {each.occurrence.symbol.name for each in numbered if each.occurrence.role is Role.DEFINITION}
    defined = set(written)
    if old.space is Space.LOCAL and (home := ir_function(cursor, old.function)):
        function = ir_model(cursor, home)
        defined.update(each for each in (*function.values, *function.labels) if each.isdecimal())
        if old.name in defined - written:
            position, text = _missing_definition(function, old.name, ir_spelling(name))
            yield Edit(home.to_file(Span(*position, *position)), text)
    if old.name in defined:
        moved = _moved_up(sorted(defined, key=lambda digits: (len(digits), digits)), old.name)
        for each in numbered:
            if number := moved.get(each.occurrence.symbol.name):
                yield respelt(each, number)


def _numbered_like(cursor: Cursor, old: Symbol) -> Iterator[Found]:
    for section in scope(cursor, old):
        for each in all_names(section, cursor.module):
            if each.symbol.is_numbered and each.symbol._replace(name=old.name) == old:
                yield Found(section, each)


def _moved_up(numbers: list[str], freed: str) -> dict[str, str]:
    """With no gaps, which older LLVMs refuse and which a value with no written number cannot have."""
    index = numbers.index(freed)
    if len(numbers[-1]) > len(str(1 << 32)):
        raise RenameError("A number here is too large for LLVM.")
    first = int(numbers[index - 1]) + 1 if index else 0
    return {old: str(new) for new, old in enumerate(numbers[index + 1 :], first) if old != str(new)}


def _missing_definition(function: IrFunction, number: str, spelling: str) -> tuple[Position, str]:
    """Where to write the name of a value or block whose number is not written, and how."""
    value = function.values.get(number)
    if isinstance(value, Argument):
        return _parameter_end(function, value), f" %{spelling}"
    if value:
        return value.span.start, f"%{spelling} = "
    line, column = function.labels[number].span.start
    if function.lines[line][:column].strip():
        return Position(line, column), f"{spelling}: "
    margin = function.lines[0][: len(function.lines[0]) - len(function.lines[0].lstrip())]
    return Position(line, 0), f"{margin}{spelling}:\n"


def _parameter_end(function: IrFunction, argument: Argument) -> Position:
    """Past its type and its attributes."""
    depth, commas, column = 0, 0, function.span.end_column
    for line in range(function.span.end_line, len(function.lines)):
        for mark in _BRACKET_OR_COMMA.finditer(function.lines[line], column):
            if depth == 1 and mark[0] in (",", ")"):
                if commas == argument.index:
                    return Position(line, mark.start())
                commas += 1
            depth += (mark[0] in "(<{[") - (mark[0] in ")>}]")
        column = 0
    return argument.span.end
