"""Places in a text. Lines and columns count from 0, and a column counts code points."""

from typing import NamedTuple, Protocol

Columns = tuple[int, int]
"""Where something starts and ends on its line."""


class Position(NamedTuple):
    line: int
    column: int


class Span(NamedTuple):
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def on_line(cls, line: int, column: int, end_column: int) -> "Span":
        return cls(line, column, line, end_column)

    @property
    def span(self) -> "Span":
        """A span is `Located` too, so callers may pass an instruction or a part of one."""
        return self

    @property
    def start(self) -> Position:
        return Position(self.line, self.column)

    @property
    def end(self) -> Position:
        return Position(self.end_line, self.end_column)

    def shifted(self, lines: int) -> "Span":
        return Span(self.line + lines, self.column, self.end_line + lines, self.end_column)

    def touches(self, position: Position) -> bool:
        """Whether a cursor there is on the span. One just past its end still is."""
        return self.start <= position <= self.end


class Located(Protocol):
    @property
    def span(self) -> Span: ...


class Edit(NamedTuple):
    """New text for a span. Its lines end in a plain line feed, whatever the file uses."""

    span: Span
    text: str
