"""A machine instruction as far as it can be made out: half typed, or in a CHECK line among patterns."""

import re
from typing import NamedTuple

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.mir import BODY, field_at
from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, opcode
from amdgpu_ls.syntax.comments import strip_mir_line
from amdgpu_ls.syntax.mir.statement import INSTRUCTION_FLAGS
from amdgpu_ls.syntax.section import Kind

_CHECK = re.compile(
    r"\s*[;#]+\s*(?!RUN:)(?P<prefix>[A-Z][-\w]*?)(?:-(?:NEXT|SAME|NOT|DAG|LABEL|COUNT-[0-9]+))?(?:\{LITERAL\})?:"
)
_OPAQUE = re.compile(r'\[\[.{0,200}?\]\](?!\])|\{\{.{0,200}?\}\}(?!\})|"[^"]*"|`[^`]*`')
_COMMENT = re.compile(r"/\*.*?\*/|\{\{\$\}\}")
_HEAD = re.compile(
    rf"""\s*+(?:(?P<results>[^=&]*)=)?\s*(?:(?:{"|".join(INSTRUCTION_FLAGS)})\s+)*
        (?P<name>[A-Za-z_][-\w.$]*)?""",
    re.VERBOSE,
)
_MARK = re.compile(r"[(),]|::")
_NOT_EXPLICIT = re.compile(r"implicit|debug-")


class Piece(NamedTuple):
    """What stands between two commas, with the spaces around it."""

    start: int
    end: int
    text: str
    """Without those spaces."""
    number: int
    """Its place among the operands, as LLVM counts them."""


class PartialInstruction(NamedTuple):
    name: str
    name_column: int
    results: list[Piece]
    operands: list[Piece]
    """Those after the opcode. There is always one, which may be empty."""

    @property
    def opcode(self) -> Opcode | None:
        return opcode(self.name)

    def is_on_name(self, column: int) -> bool:
        return self.name_column <= column <= self.name_column + len(self.name)

    def piece_at(self, column: int) -> Piece | None:
        """None on the opcode, and after `::`."""
        if self.is_on_name(column):
            return None
        return next(
            (each for each in (*self.results, *self.operands) if each.start <= column <= each.end), None
        )

    def slot_of(self, piece: Piece) -> OperandInfo | None:
        slots = known.operands if (known := self.opcode) else ()
        is_explicit = piece.number < len(slots) and not _NOT_EXPLICIT.match(piece.text)
        return slots[piece.number] if is_explicit else None


def partial(line: str) -> PartialInstruction:
    """The line comes without its `;` comment."""
    line = _OPAQUE.sub(
        lambda found: "?" * len(found[0]), _COMMENT.sub(lambda found: " " * len(found[0]), line)
    )
    head = _HEAD.match(line)
    assert head  # every part of the pattern is optional
    name = head["name"] or ""
    results = [] if head["results"] is None else _pieces(line, *head.span("results"), 0)
    known = opcode(name)
    first = len(results) or (known.def_count if known else 0)
    return PartialInstruction(
        name, head.end() - len(name), results, _pieces(line, head.end(), len(line), first)
    )


def partial_instruction_at(cursor: Cursor) -> PartialInstruction | None:
    """Of the cursor's line, if the cursor is in a machine function's body and not in a comment."""
    line = strip_mir_line(cursor.line_text)
    return partial(line) if is_in_body(cursor) and cursor.position.column <= len(line) else None


def is_in_body(cursor: Cursor) -> bool:
    section = cursor.section
    if section.kind is not Kind.MIR_FUNCTION or cursor.line_text.lstrip().startswith(("body:", "#", "...")):
        return False
    above = section.code_lines_in(range(section.start, cursor.position.line + 1))
    return bool(above) and field_at(section, above[-1]) == BODY and section.code.lines[above[-1]] != "..."


def check_line(line: str) -> tuple[str, str] | None:
    """A FileCheck line's prefix, and its pattern in its own columns."""
    found = _CHECK.match(line)
    return (found["prefix"], " " * found.end() + line[found.end() :]) if found else None


def _pieces(line: str, start: int, stop: int, first_number: int) -> list[Piece]:
    ends, depth = [], 0
    for mark in _MARK.finditer(line, start, stop):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "::":
            stop = mark.start()
            break
        if mark[0] == "," and depth <= 0:
            ends.append(mark.start())
    bounds = zip([start, *(end + 1 for end in ends)], [*ends, stop], strict=True)
    return [Piece(a, b, line[a:b].strip(), number) for number, (a, b) in enumerate(bounds, first_number)]
