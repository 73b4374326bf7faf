"""The names on a line of IR."""

import re
from collections.abc import Iterator

from amdgpu_ls.ide.names.symbol import Occurrence, Role, Space, Spelling, Symbol
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.mentions import local_name_from, mentions_in
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.comments import string_end
from amdgpu_ls.syntax.ir.cutter import Cutter
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.syntax.ir.lexer import LABEL, NAME
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Position, Span

_TOKEN = re.compile(
    rf"""(?P<local>%{NAME}) | (?P<label>{LABEL}) | (?P<named>[@$]{NAME} | [!\#][0-9]+)
        | (?P<comdat>comdat\b(?!\s*\()) | "[^"]*"? | !?[-\w$.\\]+""",
    re.VERBOSE,
)
_SPACES = {"@": Space.GLOBAL, "$": Space.COMDAT, "!": Space.METADATA, "#": Space.GROUP}
_EQUALS = re.compile(r"\s*=")
_TYPE_DEFINITION = re.compile(r"\s*=\s*type\b")
_FUNCTION_NAME = re.compile(rf'\s*(?:define|declare)\b(?:[^@"]|"[^"]*")*+(@{NAME})')
_ENTITY_NAME = re.compile(rf'\s*(?:(?:define|declare)\b(?:[^@"]|"[^"]*")*+)?@({NAME})')
_BLOCK_OWNER = re.compile(rf"(?:blockaddress\s*\(|uselistorder_bb)\s*@({NAME})\s*,\s*$")
_PARAMETER = re.compile(rf"%({NAME})\s*[,)]")
_DEFINED = re.compile(rf"%({NAME})\s*=|(?<!\S)({LABEL})")
_SUMMARY = re.compile(r'\s*\^[0-9]+\s*=\s*gv:\s*\(\s*name:\s*("[^"]+")')
_HEADER_LINES = 8


def ir_names(section: Section, line: int, module: Module) -> Iterator[Occurrence]:
    text = scannable_lines(section)[line]
    if summary := _SUMMARY.match(text):
        symbol, span = Symbol(Space.GLOBAL, local_name_from(summary[1])), Span.on_line(line, *summary.span(1))
        yield Occurrence(symbol, span, span.column, spelling=Spelling.STRING)
    for found in _TOKEN.finditer(text):
        if kind := found.lastgroup:
            span = Span(line, found.start(), line, found.end())
            if kind == "local":
                occurrence = _local(section, found, span, module)
            elif kind == "named":
                occurrence = _named(section, found, span)
            elif kind == "label":
                occurrence = _label(section, found, span)
            else:
                occurrence = _implied_comdat(section, span)
            if occurrence:
                yield occurrence


def block_owner(text: str, column: int) -> str | None:
    """The `f` of `blockaddress(@f, …)`, if the label of one starts at that column."""
    start = max(text.rfind("blockaddress", 0, column), 0 if "uselistorder_bb" in text else -1)
    owner = _BLOCK_OWNER.search(text, start, column) if start >= 0 else None
    return local_name_from(owner[1]) if owner else None


@analysis
def scannable_lines(section: Section) -> list[str]:
    """The code, with the later lines of each string that runs over several made blank."""
    lines = list(section.code.lines)
    for row, text in enumerate(lines):
        if '"' in text and text.count('"') % 2 and (last := string_end(lines, row)) > row:
            lines[row + 1 : last] = [""] * (last - row - 1)
            inside, _, after = lines[last].partition('"')
            lines[last] = " " * (len(inside) + 1) + after
    return lines


@analysis
def header_end(section: Section) -> Position:
    header = Cutter(section.code.lines).header()
    return header.span.end if header else Position(0, 0)


def _local(section: Section, found: re.Match[str], span: Span, module: Module) -> Occurrence | None:
    name, text, column = local_name_from(found[0][1:]), found.string, span.column + 1
    if (owner := block_owner(text, span.column)) is not None:
        return Occurrence(Symbol(Space.LOCAL, name, owner), span, column)
    if _TYPE_DEFINITION.match(text, span.end_column):
        return Occurrence(Symbol(Space.TYPE, name), span, column, Role.DEFINITION)
    if not section.is_function:
        return None if _is_parameter(section, span) else Occurrence(Symbol(Space.TYPE, name), span, column)
    is_assigned = _EQUALS.match(text, span.end_column)
    if not is_assigned and module.defines("%" + name) and _is_type(section, name, span):
        return Occurrence(Symbol(Space.TYPE, name), span, column)
    role = Role.DEFINITION if is_assigned or span.start < header_end(section) else Role.USE
    return Occurrence(Symbol(Space.LOCAL, name, section.name), span, column, role)


def _is_type(section: Section, name: str, span: Span) -> bool:
    """Only the parser can tell a type from a value of the same name, but that is rare."""
    if not name.isdigit() and name not in _possible_locals(section):
        return True
    kinds, local_names = _parsed_names(section)
    return kinds[span] is NameKind.TYPE if span in kinds else name not in local_names


@analysis
def _possible_locals(section: Section) -> frozenset[str]:
    header = "\n".join(section.code.lines[: header_end(section).line + 1])
    spellings = [
        *_PARAMETER.findall(header),
        *map("".join, _DEFINED.findall("\n".join(scannable_lines(section)))),
    ]
    return frozenset(local_name_from(spelling.removesuffix(":")) for spelling in spellings)


@analysis
def _parsed_names(section: Section) -> tuple[dict[Span, NameKind], frozenset[str]]:
    function = read_ir_function(section.code.lines)
    names = frozenset(function.values).union(function.labels, function.damaged_names)
    types = {mention.name for mention in function.mentions if mention.kind is NameKind.TYPE}
    return {mention.span: mention.kind for mention in function.mentions if mention.name in types}, names


def _is_parameter(section: Section, span: Span) -> bool:
    """A declaration may name its parameters, though nothing can use them."""
    lines = section.code.lines
    if not lines[span.line].lstrip().startswith("declare"):
        return False
    cut = Cutter(lines, span.line).entity()
    return any(m.span == span and m.kind is NameKind.LOCAL for m in mentions_in([cut] if cut else []))


def _named(section: Section, found: re.Match[str], span: Span) -> Occurrence:
    text, space = found.string, _SPACES[found[0][0]]
    symbol = Symbol(space, local_name_from(found[0][1:]))
    defines = bool(_EQUALS.match(text, span.end_column))
    if space is Space.GLOBAL and not defines:
        header = _FUNCTION_NAME.match(text)
        defines = header.start(1) == span.column if header else _ends_split_header(section, span)
    return Occurrence(symbol, span, span.column + 1, Role.DEFINITION if defines else Role.USE)


def _ends_split_header(section: Section, span: Span) -> bool:
    """Whether this is the name of a function whose `define` or `declare` is on the line above."""
    lines = section.code.lines
    if not span.line or not lines[span.line - 1].lstrip().startswith(("define", "declare")):
        return False
    return "@" not in lines[span.line - 1] and "@" not in lines[span.line][: span.column]


def _label(section: Section, found: re.Match[str], span: Span) -> Occurrence | None:
    if not section.is_function:
        return None
    before = found.string[: span.column].rstrip() or (section.code.lines[span.line - 1] if span.line else "")
    if before.endswith((",", "(")):  # a field of metadata, such as `line:`
        return None
    symbol = Symbol(Space.LOCAL, local_name_from(found[0][:-1]), section.name)
    return Occurrence(symbol, span._replace(end_column=span.end_column - 1), span.column, Role.DEFINITION)


def _implied_comdat(section: Section, span: Span) -> Occurrence | None:
    lines = section.code.lines
    for line in range(span.line, max(span.line - _HEADER_LINES, -1), -1):
        if lines[line].lstrip().startswith("$"):
            break
        if owner := _ENTITY_NAME.match(lines[line]):
            symbol = Symbol(Space.COMDAT, local_name_from(owner[1]))
            return Occurrence(symbol, span, span.column, spelling=Spelling.IMPLIED)
    return None
