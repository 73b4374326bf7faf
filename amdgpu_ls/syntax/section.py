"""The unit of incremental work: one function, or the text between two."""

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any

from amdgpu_ls.syntax.comments import (
    Code,
    ir_code,
    leaves_open,
    mir_code,
    strip_mir_line,
    without_blanks,
    yaml_keys,
    yaml_margin,
)
from amdgpu_ls.text.span import Position, Span

HEADER_LINES = 8
"""An IR function's name is looked for in so many."""


class Language(StrEnum):
    IR = "llvm"
    MIR = "llvm-mir"
    DUMP = "llvm-dump"
    ASM = "amdgpu-asm"
    FOREIGN = "asm"
    """Another target's assembly, which is left alone."""


class Kind(Enum):
    IR_GLOBALS = auto()
    """IR outside functions: declarations, variables, types, attribute groups and metadata."""
    IR_FUNCTION = auto()
    MIR_FUNCTION = auto()
    """One YAML document."""
    ASM_FUNCTION = auto()
    FRAME = auto()
    """What surrounds the documents of a MIR file, such as `--- |`, or the functions of assembly."""


@dataclass(eq=False)
class Section:
    """A run of lines. It reaches to the next section, so it holds the comments that follow its code.

    An edit replaces the sections that it touches. The others only have `start` moved.
    """

    kind: Kind
    start: int
    lines: list[str]
    name: str = ""
    """A function's name, without `@` or quotes."""
    memo: dict[object, Any] = field(default_factory=dict, repr=False)
    _lacks: frozenset[str] = field(default=frozenset(), init=False, repr=False)

    @property
    def stop(self) -> int:
        return self.start + len(self.lines)

    @property
    def is_function(self) -> bool:
        return self.kind in (Kind.IR_FUNCTION, Kind.MIR_FUNCTION, Kind.ASM_FUNCTION)

    @property
    def is_ir(self) -> bool:
        return self.kind in (Kind.IR_FUNCTION, Kind.IR_GLOBALS)

    @cached_property
    def code(self) -> Code:
        return ir_code(self.lines) if self.is_ir else mir_code(self.lines)

    def has_any(self, *words: str) -> bool:
        """Whether one of them is on some line. After an edit to a body, only the new lines are searched."""
        if self._lacks.issuperset(words):
            return False
        text = "\n".join(self.lines)
        if any(word in text for word in words):
            return True
        self._lacks = self._lacks.union(words)
        return False

    @cached_property
    def body_rows(self) -> range:
        """Those of a function in which an instruction means nothing to any other line."""
        lines = self.lines
        if self.kind is Kind.IR_FUNCTION and not any(map(leaves_open, lines)):
            return range(HEADER_LINES, len(lines))
        if self.kind is Kind.MIR_FUNCTION and not yaml_margin(lines):
            start, key = max(yaml_keys(lines).items(), default=(0, ""))
            ends = (row for row in range(start, len(lines)) if lines[row].startswith("..."))
            return range(start + 1, next(ends, len(lines))) if key == "body" else range(0)
        return range(0)

    def with_body_edited(self, old: range, new: list[str]) -> "Section":
        """`old` is among `body_rows`, and the new lines are such as may stand there."""
        lines, body = self.lines.copy(), self.body_rows
        lines[old.start : old.stop] = new
        edited = replace(self, lines=lines, memo={})
        if (code := self._code_in_body(new)) is not None:
            edited.code = self.code.replacing(old, len(new), code)
        edited.body_rows = range(body.start, body.stop + len(new) - len(old))
        edited._lacks = frozenset(word for word in self._lacks if not any(word in line for line in new))
        return edited

    def _code_in_body(self, lines: list[str]) -> Code | None:
        """None if that depends on the lines around them."""
        return ir_code(lines) if self.is_ir else without_blanks(map(strip_mir_line, lines))

    @property
    def meaning(self) -> Hashable:
        """Equal for sections that differ in comments alone."""
        return self.kind, self.code.lines

    @property
    def span(self) -> Span:
        """In the file, from the first line of code to the last."""
        last = len(self.code.lines) - 1
        return self.to_file(Span(0, 0, last, len(self.code.lines[last]) if last >= 0 else 0))

    def file_line(self, code_line: int) -> int:
        rows = self.code.rows
        return self.start + (rows[code_line] if rows else 0)

    def to_file(self, span: Span) -> Span:
        return Span(self.file_line(span.line), span.column, self.file_line(span.end_line), span.end_column)

    def code_lines_in(self, file_lines: range) -> range:
        rows = self.code.rows
        return range(
            bisect_left(rows, file_lines.start - self.start), bisect_left(rows, file_lines.stop - self.start)
        )

    def to_code(self, position: Position) -> Position | None:
        """A position in the file, in code lines. None on a line that holds no code."""
        rows, row = self.code.rows, position.line - self.start
        index = bisect_left(rows, row)
        return Position(index, position.column) if rows[index : index + 1] == (row,) else None
