"""A file's text as lines, edited in place."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Edit, Position, Span

BYTE_ORDER_MARK = "\ufeff"
# LSP's three endings. `str.splitlines` also cuts at form feeds and U+2028.
_ENDING = re.compile(r"(\r\n|\n|\r)")


class Splice(NamedTuple):
    """From line `start`, `removed` lines gave way to `added` lines."""

    start: int
    removed: int
    added: int


class Buffer:
    """Lines without their endings or a byte-order mark. `text()` puts both back as they were."""

    def __init__(self, text: str) -> None:
        self._mark = ""
        self._endings = [""]
        self.lines = [""]
        self.size = 0
        """In characters, with the line endings."""
        self._splice(0, 1, text)

    @property
    def newline(self) -> str:
        return self._endings[0] or "\n"

    def text(self) -> str:
        return self._mark + "".join(chain.from_iterable(zip(self.lines, self._endings, strict=True)))

    def apply(self, edit: Edit) -> Splice:
        span = edit.span
        before = self._mark_on(span.line) + self.lines[span.line][: span.column]
        after = self.lines[span.end_line][span.end_column :]
        return self._rewrite(span.line, span.end_line, before + edit.text.replace("\n", self.newline) + after)

    def apply_change(self, start: Position, end: Position, text: str, encoding: Encoding) -> Splice:
        """Apply an editor's change, whose columns are in `encoding` and whose text is taken as it is."""
        first, before, _ = self._cut(start, encoding)
        last, _, after = self._cut(max(start, end), encoding)
        return self._rewrite(first, last, before + text + after)

    def replace_all(self, text: str) -> Splice:
        return self._splice(0, len(self.lines), text)

    def decode(self, position: Position, encoding: Encoding) -> Position:
        line, before, _ = self._cut(position, encoding)
        return Position(line, max(0, len(before) - len(self._mark_on(line))))

    def encode(self, position: Position, encoding: Encoding) -> Position:
        line = min(position.line, len(self.lines) - 1)
        return Position(line, encoding.units(self._mark_on(line) + self.lines[line][: position.column]))

    def encode_span(self, span: Span, encoding: Encoding) -> Span:
        line, column, end_line, end_column = span
        if 0 < line <= end_line < len(self.lines):
            first, last = self.lines[line], self.lines[end_line]
            if first.isascii() and last.isascii() and column <= len(first) and end_column <= len(last):
                return span
        return Span(*self.encode(span.start, encoding), *self.encode(span.end, encoding))

    def _mark_on(self, line: int) -> str:
        return "" if line else self._mark

    def _cut(self, position: Position, encoding: Encoding) -> tuple[int, str, str]:
        line = min(position.line, len(self.lines) - 1)
        text = self._mark_on(line) + self.lines[line]
        column = encoding.column(text, position.column) if line == position.line else len(text)
        return line, text[:column], text[column:]

    def _rewrite(self, first: int, last: int, text: str) -> Splice:
        text += self._endings[last]
        if first and self._endings[first - 1] == "\r":  # it may meet a line feed and become one ending
            first -= 1
            text = self._mark_on(first) + self.lines[first] + "\r" + text
        return self._splice(first, last + 1, text)

    def _splice(self, start: int, stop: int, text: str) -> Splice:
        if start == 0:
            self._mark = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
            text = text.removeprefix(self._mark)
        lines, endings = _lines_and_endings(text)
        if stop < len(self.lines):
            del lines[-1], endings[-1]  # the empty start of the next line
        old = self.lines[start:stop]
        self.size += len(text) - sum(map(len, chain(old, self._endings[start:stop])))
        self.lines[start:stop] = lines
        self._endings[start:stop] = endings
        return _narrowed(start, old, lines)


def _lines_and_endings(text: str) -> tuple[list[str], list[str]]:
    if "\r" not in text:  # several times as fast
        lines = text.split("\n")
        return lines, [*["\n"] * (len(lines) - 1), ""]
    pieces = _ENDING.split(text)
    return pieces[::2], [*pieces[1::2], ""]


def _narrowed(start: int, old: list[str], new: list[str]) -> Splice:
    """Leave out unchanged lines at both ends, so that resending a whole file costs only what changed."""
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[-1 - i] != new[-1 - i]), shorter - head)
    return Splice(start + head, len(old) - head - tail, len(new) - head - tail)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """`text` after edits that do not overlap. Insertions at one place keep their order."""
    buffer = Buffer(text)
    for edit in sorted(edits, key=lambda edit: edit.span)[::-1]:
        buffer.apply(edit)
    return buffer.text()
