"""What a section defines outside function bodies, found without parsing it."""

import re
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.syntax.ir.lexer import METADATA_NAME, NAME
from amdgpu_ls.syntax.section import Kind, Section
from amdgpu_ls.text.span import Span

_STRING = r'"[^"\n]*+"'
_NAME = rf'(?:{_STRING}|(?!"){NAME})'
# Strings and uses are matched too, so that the search steps over them.
_ENTITY = re.compile(
    rf"""(?P<assigned>[@$!]{_NAME}|!{METADATA_NAME})\s*=
        | (?P<type>%{_NAME})\s*=\s*(?:type\b|t?y?p?$)
        | \battributes\s+(?P<group>\#[0-9]+)
        | \b(?:declare|define)\b
            (?:[^@"=\nd]|(?!\b(?:declare|define)\b)d|{_STRING}(?:={_STRING})?|\n)*+
            (?P<function>@{_NAME})(?!\s*=)
        | \btarget\s+triple\s*=\s*(?P<triple>{_STRING})
        | {_STRING} | [@$!%]{_NAME}""",
    re.VERBOSE | re.MULTILINE,
)
_AFTER_BODY = re.compile(rf"\}}(?= *(?:declare\b|define\b|attributes\b|[@$!%]{_NAME} *=))")


class Entry(NamedTuple):
    line: int
    column: int
    """Where its statement starts."""
    span: Span
    """Its name."""


class Outline(NamedTuple):
    entries: dict[str, list[Entry]]
    """By symbol, such as `@f`."""
    symbols: list[str]
    """One for each definition."""
    triple: str | None


_EMPTY = Outline({}, [], None)


@analysis
def outline_of(section: Section) -> Outline:
    """For a function's section, of what follows the function."""
    text = "\n".join(section.code.lines)
    if section.kind is not Kind.IR_FUNCTION:
        return _outline(text, 0)
    end = _AFTER_BODY.search(text)
    return _outline(text, end.end()) if end else _EMPTY


def _outline(text: str, offset: int) -> Outline:
    entries: dict[str, list[Entry]] = {}
    symbols: list[str] = []
    triple, line, position = None, 0, 0
    for found in _ENTITY.finditer(text, offset):
        if found.lastgroup == "triple":
            triple = found["triple"][1:-1]
        elif group := found.lastgroup:
            line += text.count("\n", position, found.start())
            position, (start, end) = found.start(), found.span(group)
            column = _column(text, start)
            span = Span.on_line(line + text.count("\n", position, start), column, column + end - start)
            symbols.append(text[start] + name_from(found[group][1:]))
            entries.setdefault(symbols[-1], []).append(Entry(line, _column(text, position), span))
    return Outline(entries, symbols, triple)


def _column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1
