"""Cuts lines of code into statements.

To LLVM a line break is only a space. To a user it ends a statement, and a half-typed line must not take the
next one down with it. So lines are joined only where that reads, and otherwise each stands alone.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from amdgpu_ls.syntax.comments import string_end
from amdgpu_ls.syntax.ir.keywords import ENTITIES, KEYWORDS, OPCODES, TAILS
from amdgpu_ls.syntax.ir.lexer import LABEL, METADATA_NAME, NAME
from amdgpu_ls.syntax.ir.parser import Failure, Start
from amdgpu_ls.syntax.ir.statement import Statement, read_statement
from amdgpu_ls.text.span import Position, Span

_ASSIGNMENT = rf"(?:[%@$^!]{NAME}|!{METADATA_NAME})\s*="
_WORD = r"(?P<word>[a-z_][a-z_0-9]*+)(?![A-Z:])"
_OPENING = {
    "body": re.compile(rf"\s*+(?:{_ASSIGNMENT}|{LABEL}|\}}|#dbg_|{_WORD})"),
    "entity": re.compile(rf"\s*+(?:{_ASSIGNMENT}|{_WORD})"),
}
_CONTINUING = {"body": KEYWORDS - OPCODES - TAILS - ENTITIES, "entity": KEYWORDS - ENTITIES}
_IN_BODY = re.compile(rf"\s*+(?:%{NAME}\s*=(?!\s*type\b)|{LABEL}|\}}|#dbg_|{_WORD})")
_SIZED_TYPE = re.compile(r"i\d+")
_MARK = re.compile(rf"\s*+(?:(?P<label>{LABEL})|\}})")
_MOST_RETRIES = 32


class Mark(Enum):
    LABEL = auto()
    CLOSING_BRACE = auto()


@dataclass(slots=True, eq=False)
class Cut:
    """A statement in its place. Its line follows edits above it."""

    line: int
    column: int
    """Where the text starts: at the margin, unless another statement precedes it on its line."""
    text: str
    reading: Statement | Failure | Mark

    @property
    def span(self) -> Span:
        return self.span_of(len(self.text) - len(self.text.lstrip()), len(self.text))

    def span_of(self, start: int, end: int) -> Span:
        if "\n" not in self.text:
            return Span(self.line, self.column + start, self.line, self.column + end)
        return Span(*self.position_of(start), *self.position_of(end))

    def position_of(self, offset: int) -> Position:
        line_break = self.text.rfind("\n", 0, offset)
        if line_break < 0:
            return Position(self.line, self.column + offset)
        return Position(self.line + self.text.count("\n", 0, offset), offset - line_break - 1)

    def place(self, start: int, end: int) -> Span:
        """The span of a part of the statement's form."""
        assert isinstance(self.reading, Statement)
        return self.span_of(self.reading.offset(start), self.reading.offset(end))


class Cutter:
    def __init__(
        self,
        lines: Sequence[str],
        line: int = 0,
        column: int = 0,
        known: Mapping[str, Statement] | None = None,
    ) -> None:
        """`known` has statements of a body by their text, from before an edit."""
        self._lines, self._line, self._column = lines, line, column
        self._known = known or {}

    @property
    def position(self) -> Position:
        """Of the next statement."""
        return Position(self._line, self._column)

    def entity(self) -> Cut | None:
        return self._statement("entity", "entity") if self._line < len(self._lines) else None

    def header(self) -> Cut | None:
        """An entity that a function's body follows."""
        return self._statement("entity", "body") if self._line < len(self._lines) else None

    def body(self) -> Cut | None:
        lines, line = self._lines, self._line
        if line >= len(lines):
            return None
        if mark := _MARK.match(lines[line], self._column):
            return self._take(mark[0], Mark.LABEL if mark["label"] else Mark.CLOSING_BRACE)
        if not self._column and self._next_opening(line, "body") == line + 1:  # nearly always so
            reading = self._known.get(lines[line]) or read_statement(lines[line], "body")
            if isinstance(reading, Statement):
                self._line += 1
                return Cut(line, 0, lines[line], reading)
        return self._statement("body", "body")

    def is_at_body(self) -> bool:
        """Whether what comes next belongs in a function."""
        found = self._line < len(self._lines) and _IN_BODY.match(self._lines[self._line], self._column)
        return bool(found and (not found["word"] or found["word"] in OPCODES | TAILS))

    def _statement(self, start: Start, following: Start) -> Cut:
        stop = self._next_opening(self._line, following)
        text = self._text(stop)
        reading = read_statement(text, start)
        if isinstance(reading, Failure):
            repaired = _shorter(text, reading, start) or self._longer(stop, reading, start, following)
            text, reading = repaired or (text, reading)
        return self._take(text, reading)

    def _longer(
        self, stop: int, failure: Failure, start: Start, following: Start
    ) -> tuple[str, Statement | Failure] | None:
        """The statement, if it goes on over lines that look like the start of another."""
        for _ in range(_MOST_RETRIES):
            if not failure.ends_early or stop >= len(self._lines):
                break
            opening = _OPENING[following].match(self._lines[stop])
            is_half_typed = bool(opening and opening["word"] and opening["word"] not in KEYWORDS)
            stop = self._next_opening(stop, following)
            text = self._text(stop)
            reading = read_statement(text, start)
            if isinstance(reading, Statement):
                return text, reading
            if shorter := _shorter(text, reading, start):
                return shorter
            if is_half_typed:
                return text, reading
            failure = reading
        return None

    def _next_opening(self, line: int, start: Start) -> int:
        """The first line after `line` that looks like the start of a statement."""
        lines, opening = self._lines, _OPENING[start]
        while True:
            if '"' in lines[line] and lines[line].count('"') % 2:
                line = string_end(lines, line)
            line += 1
            if line >= len(lines):
                return line
            if found := opening.match(lines[line]):
                word = found["word"]
                if not word or not (word in _CONTINUING[start] or _SIZED_TYPE.fullmatch(word)):
                    return line

    def _text(self, stop: int) -> str:
        return "\n".join(self._lines[self._line : stop])[self._column :]

    def _take(self, text: str, reading: Statement | Failure | Mark) -> Cut:
        cut = Cut(self._line, self._column, text, reading)
        self._column += len(text)
        if "\n" in text:
            self._line, self._column = cut.position_of(len(text))
        if self._column >= len(self._lines[self._line]):
            self._line, self._column = self._line + 1, 0
        return cut


def _shorter(text: str, failure: Failure, start: Start) -> tuple[str, Statement] | None:
    """The statement, if it ends before the failure: where another starts, or with an earlier line."""
    for end in (failure.next_statement, text.rfind("\n", 0, failure.start)):
        if end > 0 and (head := text[:end].rstrip()):
            reading = read_statement(head, start)
            if isinstance(reading, Statement):
                return head, reading
    return None
