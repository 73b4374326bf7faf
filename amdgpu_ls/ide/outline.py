"""A file's functions with their blocks, its globals and its types. No body is parsed."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.ide.names.ir import scannable_lines
from amdgpu_ls.ide.names.mir import field_keys, mir_names
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.outline import outline_of
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.asm.surroundings import counts_resources
from amdgpu_ls.syntax.ir.keywords import CONVENTIONS
from amdgpu_ls.syntax.ir.lexer import LABEL, NAME
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_IR_LABEL = re.compile(rf"\s*+({LABEL})")
_MIR_LABEL = re.compile(r"(?:\d+B)?\s*+(bb\.[0-9]+[-\w$.]*)")
_ASSEMBLY_LABEL = re.compile(r'\s*+"?+([\w.$]++)"?+\s*+:(?!:)')
_ASSEMBLY_SYMBOL = re.compile(
    r"\s*+(?:(?P<macro>\.macro\s++)|\.(?:set|equ|equiv)\s++|(?=[\w.$]++\s*+=[^=]))(?P<name>[\w.$]+)"
)
_FOR_DEBUGGERS = (".Ltmp", ".Lfunc_")
_GLOBAL = re.compile(rf"@{NAME}")
_HEADER_LINES = 8


class Shape(Enum):
    FUNCTION = auto()
    BLOCK = auto()
    VARIABLE = auto()
    TYPE = auto()


class Item(NamedTuple):
    """Its spans count code lines."""

    name: str
    shape: Shape
    span: Span
    name_span: Span
    detail: str = ""


def outline(sections: Iterable[Section]) -> Iterator[tuple[Section, Item]]:
    """What the sections define. `blocks_of` gives what is inside a function."""
    return ((section, item) for section in sections for item in _items(section))


@analysis
def blocks_of(section: Section) -> list[Item]:
    if not section.is_function:
        return []
    find = (
        _ir_labels if section.is_ir else _assembly_labels if isinstance(section, AsmSection) else _mir_labels
    )
    lines, labels = section.code.lines, list(find(section))
    stops = [*(label.line for label in labels[1:]), _body_stop(section, labels[-1].line if labels else 0)]
    return [
        Item(_text(lines, label), Shape.BLOCK, _reaching(lines, label, max(stop - 1, label.line)), label)
        for label, stop in zip(labels, stops, strict=False)
    ]


@analysis
def symbols_of(section: Section) -> list[Item]:
    """What a section of assembly defines. The detail is `label`, `constant` or `macro`."""
    found = []
    for line, text in enumerate(section.code.lines):
        if label := _ASSEMBLY_LABEL.match(text):
            span = Span.on_line(line, *label.span(1))
            found.append(Item(label[1], Shape.BLOCK, span, span, "label"))
        elif (named := _ASSEMBLY_SYMBOL.match(text)) and not counts_resources(named["name"]):
            shape, detail = (Shape.FUNCTION, "macro") if named["macro"] else (Shape.VARIABLE, "constant")
            span = Span.on_line(line, *named.span("name"))
            found.append(Item(named["name"], shape, _reaching(section.code.lines, span, line), span, detail))
    return found


@analysis
def _items(section: Section) -> list[Item]:
    if isinstance(section, AsmSection) and not section.is_function:
        return [each for each in symbols_of(section) if not each.name.startswith(".L")]
    if section.is_function:
        return [_function(section)] if section.code.lines else []
    return sorted(_globals(section), key=lambda item: item.span) if section.is_ir else []


def _function(section: Section) -> Item:
    lines = section.code.lines
    span = _reaching(lines, Span(0, 0, 0, 0), len(lines) - 1)
    if section.is_ir:
        names = (_GLOBAL.search(text) for text in lines[:_HEADER_LINES])
        spans = (Span.on_line(line, *name.span()) for line, name in enumerate(names) if name)
        detail = next((word for word in lines[0].split() if word in CONVENTIONS), "")
    elif isinstance(section, AsmSection):
        spans = (each.span for each in symbols_of(section) if each.name == section.name)
        detail = "function" if section.surroundings.descriptor is None else "kernel"
    else:
        keys = (line for line, key in field_keys(section) if key == "name")
        spans = (name.span for line in keys for name in mir_names(section, line))
        detail = "machine function"
    name = section.name if section.name.strip() else "(unnamed)"
    return Item(name, Shape.FUNCTION, span, next(spans, Span(0, 0, 0, 0)), detail)


def _globals(section: Section) -> Iterator[Item]:
    lines = section.code.lines
    for symbol, entries in outline_of(section).entries.items():
        if symbol[0] in "@%" and symbol[1:].strip():
            for line, column, name in entries:
                span = _reaching(lines, Span.on_line(line, column, column), name.line)
                if lines[line].startswith(("declare", "define"), column):
                    yield Item(symbol[1:], Shape.FUNCTION, span, name, "declaration")
                else:
                    yield Item(symbol[1:], Shape.TYPE if symbol[0] == "%" else Shape.VARIABLE, span, name)


def _ir_labels(section: Section) -> Iterator[Span]:
    lines = scannable_lines(section)
    for line, text in enumerate(lines):
        if ":" in text and (label := _IR_LABEL.match(text)) and not lines[line - 1].endswith((",", "(")):
            yield Span(line, label.start(1), line, label.end(1) - 1)


def _mir_labels(section: Section) -> Iterator[Span]:
    for line, text in enumerate(section.code.lines):
        if "bb." in text and (label := _MIR_LABEL.match(text)):
            yield Span.on_line(line, *label.span(1))


def _assembly_labels(section: Section) -> Iterator[Span]:
    labels = (each for each in symbols_of(section) if each.detail == "label" and each.name != section.name)
    return (each.span for each in labels if not each.name.startswith(_FOR_DEBUGGERS))


def _body_stop(section: Section, last_label: int) -> int:
    """The first code line after the last block."""
    lines = section.code.lines
    if section.is_ir:
        return len(lines) - (lines[-1].strip() == "}")
    if isinstance(section, AsmSection):
        return len(lines)
    later_keys = (line for line, _ in field_keys(section) if line > last_label)
    return next(later_keys, len(lines) - lines[-1].startswith("..."))


def _reaching(lines: tuple[str, ...], start: Span, last: int) -> Span:
    return Span(start.line, start.column, last, len(lines[last]))


def _text(lines: tuple[str, ...], span: Span) -> str:
    return lines[span.line][span.column : span.end_column]
