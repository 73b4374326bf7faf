"""A file's functions with their blocks, its globals and its types. No body is parsed."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.ide.names.ir import scannable_lines
from amdgpu_ls.ide.names.mir import field_keys, mir_names
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.outline import outline_of
from amdgpu_ls.syntax.ir.keywords import CONVENTIONS
from amdgpu_ls.syntax.ir.lexer import LABEL, NAME
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

_IR_LABEL = re.compile(rf"\s*+({LABEL})")
_MIR_LABEL = re.compile(r"(?:\d+B)?\s*+(bb\.[0-9]+[-\w$.]*)")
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
    lines, labels = section.code.lines, list(_ir_labels(section) if section.is_ir else _mir_labels(section))
    stops = [*(label.line for label in labels[1:]), _body_stop(section, labels[-1].line if labels else 0)]
    return [
        Item(_text(lines, label), Shape.BLOCK, _reaching(lines, label, max(stop - 1, label.line)), label)
        for label, stop in zip(labels, stops, strict=False)
    ]


@analysis
def _items(section: Section) -> list[Item]:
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


def _body_stop(section: Section, last_label: int) -> int:
    """The first code line after the last block."""
    lines = section.code.lines
    if section.is_ir:
        return len(lines) - (lines[-1].strip() == "}")
    later_keys = (line for line, _ in field_keys(section) if line > last_label)
    return next(later_keys, len(lines) - lines[-1].startswith("..."))


def _reaching(lines: tuple[str, ...], start: Span, last: int) -> Span:
    return Span(start.line, start.column, last, len(lines[last]))


def _text(lines: tuple[str, ...], span: Span) -> str:
    return lines[span.line][span.column : span.end_column]
