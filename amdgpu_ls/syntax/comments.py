"""Separates code from comments, so that editing a comment invalidates nothing."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_STRING_END = re.compile(r'[^"]*+"(?![-\w$.%])(?:[^";]++|"[^"]*+")*+(?:$|;[^"]*$)')
_IR_MARK = re.compile(r'"|;|/\*')
_MIR_CODE = re.compile(r'(?:[^";]+|"[^"]*"?)*+')
YAML_KEY = re.compile(r" *+(\w++)\s*:")
_NO_CONTENT = re.compile(r"---|\s*+(?:#|$)")


class Code(NamedTuple):
    """The lines of a section that hold code, without their comments and in their own columns.

    An index into `lines` is a *code line*. Every span in the model counts code lines.
    """

    lines: tuple[str, ...]
    rows: tuple[int, ...]
    """For each code line, its line within the section."""

    def replacing(self, old: range, count: int, new: "Code") -> "Code":
        """Once the rows `old` have given way to `count` others, whose own code is `new`."""
        start, stop = bisect_left(self.rows, old.start), bisect_left(self.rows, old.stop)
        shift, below = count - len(old), self.rows[stop:]
        rows = [old.start + row for row in new.rows]
        return Code(
            self.lines[:start] + new.lines + self.lines[stop:],
            self.rows[:start] + tuple(rows) + (tuple([row + shift for row in below]) if shift else below),
        )


def ir_code(lines: Sequence[str]) -> Code:
    return without_blanks(_ir_lines(lines))


def mir_code(lines: Sequence[str]) -> Code:
    """YAML's comments start with `#`, and those in the body with `;`."""
    return without_blanks(_mir_lines(lines))


def yaml_margin(lines: Iterable[str]) -> int:
    """The column of a document's own keys. LLVM writes them at 0, and also reads them further in."""
    first = next((line for line in lines if not _NO_CONTENT.match(line)), "")
    return key.start(1) if (key := YAML_KEY.match(first)) else 0


def yaml_keys(lines: Sequence[str]) -> dict[int, str]:
    """A document's own keys, by their index in `lines`."""
    reach = yaml_margin(lines) + 1
    return {
        index: key[1]
        for index, line in enumerate(lines)
        if not line[:reach].isspace() and (key := YAML_KEY.match(line))
    }


def strip_ir_line(line: str, closer: str) -> tuple[str, str]:
    """The line's code, and what must close a string or a comment that it leaves open.

    `closer` is that same answer for the line before. A block comment becomes spaces, to keep columns.
    """
    pieces: list[str] = []
    start = position = 0
    while True:
        if closer:
            found = line.find(closer, position)
            position = len(line) if found < 0 else found + len(closer)
            pieces.append(" " * (position - start) if closer == "*/" else line[start:position])
            if found < 0:
                return "".join(pieces), closer
        mark = _IR_MARK.search(line, position)
        pieces.append(line[position : mark.start() if mark else None])
        if mark is None or mark[0] == ";":
            return "".join(pieces), ""
        closer, (start, position) = '"' if mark[0] == '"' else "*/", mark.span()


def leaves_open(line: str) -> bool:
    """Whether a string or a comment that starts on a line of IR goes on past it."""
    return ('"' in line or "/*" in line) and bool(strip_ir_line(line, "")[1])


def string_end(lines: Sequence[str], row: int) -> int:
    """The line that closes a string that line `row` leaves open, or `row` if it is only half typed.

    Inline assembly does run over lines. But a quote that has a partner on its own line closes nothing.
    """
    for later in range(row + 1, len(lines)):
        if '"' in lines[later]:
            return later if _STRING_END.match(lines[later]) else row
    return row


def _ir_lines(lines: Sequence[str]) -> Iterator[str]:
    closer = ""
    for row, line in enumerate(lines):
        if closer or '"' in line or "/*" in line:
            was_in_string = closer == '"' and '"' not in line
            line, closer = strip_ir_line(line, closer)
            if closer == '"' and not was_in_string and string_end(lines, row) == row:
                closer = ""
            yield line
        else:
            yield line.partition(";")[0]


def _mir_lines(lines: Sequence[str]) -> Iterator[str]:
    in_body, reach = False, yaml_margin(lines) + 1
    for line in lines:
        edge = line[:reach].strip()
        if edge and (key := YAML_KEY.match(line)):
            in_body = key[1] == "body"
            yield line
        elif not in_body or edge.startswith("#"):
            yield "" if line.lstrip().startswith("#") else line
        else:
            yield strip_mir_line(line)


def strip_mir_line(line: str) -> str:
    if '"' in line and (code := _MIR_CODE.match(line)):
        return code[0]
    return line.partition(";")[0]


def without_blanks(lines: Iterable[str]) -> Code:
    kept = {row: code for row, line in enumerate(lines) if (code := line.rstrip())}
    return Code(tuple(kept.values()), tuple(kept))
