"""Turns what LLVM says of an error's place into a span of the file."""

import re
from collections.abc import Iterator, Sequence

from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.inputs.snapshot import Part, Snapshot
from amdgpu_ls.llvm.verification.llvm_errors import Complaint, Origin
from amdgpu_ls.syntax.section import Kind
from amdgpu_ls.text.span import Span

_TOKEN = re.compile(r'[%@$!&#]?(?:[-\w.$]+|"[^"]*")|\S')
_BLOCK_LABEL = re.compile(r"\s+bb\.\d")
_FUNCTION_START = re.compile(r"name\s*:|\s*define\b")

Lines = dict[int, str]


def owner_of(complaint: Complaint, snapshot: Snapshot) -> str | None:
    """The function that an error is surely in."""
    if complaint.line is None:
        return complaint.function if complaint.function in snapshot.functions else None
    part = snapshot.part_at(complaint.line)
    lines = part.code_by_line()
    if not part.section.is_function or complaint.line not in lines:
        return None
    # An error at a function's very first token belongs to the unfinished text before it.
    at_start = complaint.line == part.file_line(0) and complaint.column == _indent(lines[complaint.line])
    return None if at_start else part.section.name


def span_in(complaint: Complaint, parts: Sequence[Part], sent: Excerpt) -> Span:
    """The best place within `parts`, which are one function's or the module's. `sent` is what LLVM read."""
    if complaint.origin is Origin.MACHINE_VERIFIER:
        parts = [part for part in parts if part.section.kind is Kind.MIR_FUNCTION] or parts
    lines = code_lines(parts)
    if not lines:
        return Span(0, 0, 0, 0)
    if complaint.line in lines:
        assert complaint.line is not None
        line = lines[complaint.line]
        column = complaint.column if sent.lines.get(complaint.line) == line else None
        return _token_span(complaint.line, line, column) or line_span(complaint.line, line)
    number = next(_likely_lines(complaint, lines))
    return line_span(number, lines[number])


def code_lines(parts: Sequence[Part]) -> Lines:
    return {number: line for part in parts for number, line in part.code_by_line().items()}


def line_span(number: int, line: str) -> Span:
    return Span.on_line(number, _indent(line), len(line))


def _likely_lines(complaint: Complaint, lines: Lines) -> Iterator[int]:
    """Best first."""
    if complaint.block is not None:
        labels = [number for number, line in lines.items() if _BLOCK_LABEL.match(line)]
        yield from labels[complaint.block : complaint.block + 1]
    if complaint.name:
        name, end = re.escape(complaint.name), r"(?![-\w.$])"
        definition = (
            rf"^\s*(?:{name}\s*=|{re.escape(complaint.name[1:])}:|de(?:fine|clare)\b[^@]*{name}{end})"
        )
        for pattern in (definition, name + end):
            yield from (number for number, line in lines.items() if re.search(pattern, line))
    if complaint.origin is Origin.PARSER and complaint.line is not None:
        yield from (number for number in reversed(lines) if number < complaint.line)
    yield from reversed([number for number, line in lines.items() if _FUNCTION_START.match(line)])
    yield from lines


def _token_span(number: int, line: str, byte_column: int | None) -> Span | None:
    if byte_column is None:
        return None
    column = len(line.encode("utf-8", "replace")[:byte_column].decode("utf-8", "ignore"))
    token = _TOKEN.match(line, column)
    return Span.on_line(number, *token.span()) if token else None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
