"""Cuts a line of a MIR body into statements, and an instruction into its operands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.syntax.mir.operand import MirAccess, MirOperand
from amdgpu_ls.syntax.mir.parser import Label, LiveIns, Successors, parse, parse_memory, parse_operand
from amdgpu_ls.syntax.problem import Unreadable

INSTRUCTION_FLAGS = (
    *("frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"),
    *("nuw", "nsw", "nusw", "exact", "nneg", "disjoint", "samesign", "inbounds", "nonnull"),
    *("nofpexcept", "unpredictable", "noconvergent", "lr-split"),
)
_HEAD = re.compile(
    rf"""\s*(?:(?P<results>[^="&`]*)=)?\s*
        (?P<flags>(?:(?:{"|".join(INSTRUCTION_FLAGS)})\s+)*)
        (?P<opcode>[A-Za-z_][-\w.$]*)?""",
    re.VERBOSE,
)
_BLOCK_STATEMENT = re.compile(
    r"\s*(?:(?P<label>bb\.|bb?$)|(?P<successors>successors\b|su[a-z]*$)|(?P<liveins>liveins\b|li[a-z]*$))"
)
_LABEL_AND_MORE = re.compile(r'\s*bb\.(?:[^:"]|"[^"]*")*+:(?=.)')
_STARTS_WITH_REGISTER = re.compile(r"\s*(?:[%$]|(?:dead|undef|renamable|early-clobber)\s)")
_LITERAL = r'"[^"]*"|`[^`]*`'
_COMMENT = re.compile(rf"{_LITERAL}|(/\*.*?\*/)")
_BRACE = re.compile(rf"{_LITERAL}|!\{{[^}}]*\}}|([{{}}])")
_PUNCTUATION = re.compile(rf"{_LITERAL}|!\{{[^}}]*\}}|\([^()\"`]*\)|[(),]|::")


@dataclass(slots=True, eq=False)
class Operation:
    """An instruction as written. Its columns are those of its line."""

    name: str
    flags: tuple[str, ...]
    operands: tuple[MirOperand, ...]
    """Results first, as LLVM numbers them."""
    attachments: tuple[MirOperand, ...]
    columns: tuple[int, ...]
    """Of each operand, then of each attachment."""
    memory: tuple[MirAccess, ...]
    start: int
    name_column: int
    memory_column: int
    """Just past the `::`."""
    end: int
    mentioned: tuple[str, ...] = field(init=False)
    """The names in it other than registers and its opcode."""

    def __post_init__(self) -> None:
        pieces = (self.operands, self.memory, self.attachments)
        self.mentioned = tuple([name.text for piece in pieces for each in piece for name in each.mentions])

    @property
    def extent(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def name_extent(self) -> tuple[int, int]:
        return self.name_column, self.name_column + len(self.name)

    def operand_extent(self, index: int) -> tuple[int, int]:
        return self.columns[index], self.columns[index] + len(self.operands[index].text)


@dataclass(slots=True, frozen=True)
class Brace:
    column: int
    opens: bool


Statement = Operation | Label | Successors | LiveIns | Brace | Unreadable


@lru_cache(maxsize=1 << 14)
def parse_line(line: str) -> tuple[Statement, ...]:
    """Nearly always one statement. The line comes without its `;` comment."""
    if "/*" in line:
        line = _COMMENT.sub(lambda found: " " * len(found[0]) if found[1] else found[0], line).rstrip()
    if "bb." in line and (label := _LABEL_AND_MORE.match(line)):
        return _statement(label[0]), *_statements(" " * label.end() + line[label.end() :])
    return _statements(line)


def _statements(line: str) -> tuple[Statement, ...]:
    if "{" in line or "}" in line:
        return tuple(_bundle_statements(line))
    return (_statement(line),) if line else ()


def _bundle_statements(line: str) -> Iterator[Statement]:
    start = 0
    for brace in [*(found for found in _BRACE.finditer(line) if found[1]), None]:
        if piece := line[start : brace.start() if brace else len(line)].rstrip():
            yield _statement(" " * start + piece)
        if brace:
            yield Brace(brace.start(), opens=brace[1] == "{")
            start = brace.end()


def _statement(text: str) -> Statement:
    if found := _BLOCK_STATEMENT.match(text):
        statement: Statement = parse(text, found.lastgroup or "")
        return statement
    try:
        return _operation(text)
    except _BadPiece as bad:
        return bad.error


class _BadPiece(Exception):  # noqa: N818 - it never leaves this module
    def __init__(self, column: int, error: Unreadable) -> None:
        self.error = Unreadable(column + error.start, column + error.end, error.message)


def _operation(text: str) -> Operation | Unreadable:
    head = _HEAD.match(text)
    assert head  # every part of the pattern is optional
    start, name = len(text) - len(text.lstrip()), head["opcode"]
    operands: list[MirOperand] = []
    columns: list[int] = []
    if head["results"] is not None:
        _read_operands(text, start, head.end("results"), operands, columns, are_results=True)
    elif _STARTS_WITH_REGISTER.match(text):
        return Unreadable(start, len(text), "expected `=` and an opcode after the result")
    if not name:
        column = min(head.end(), len(text) - 1)
        return Unreadable(column, column + len(text[column:].split()[0]), "expected an opcode")
    if name == "CFI_INSTRUCTION":
        stop = len(text)
        column = stop - len(text[head.end() :].lstrip())
        operands.append(_checked(column, parse_operand(text[column:], False, "cfi")))
        columns.append(column)
    else:
        stop = _read_operands(text, head.end(), len(text), operands, columns, are_results=False)
    count = len(operands)
    while count and operands[count - 1].kind is OperandKind.ATTACHMENT:
        count -= 1
    return Operation(
        name,
        tuple(head["flags"].split()),
        tuple(operands[:count]),
        tuple(operands[count:]),
        tuple(columns),
        _read_memory(text, stop) if stop < len(text) else (),
        start,
        head.start("opcode"),
        stop + len("::"),
        len(text),
    )


def _read_operands(
    text: str, column: int, stop: int, operands: list[MirOperand], columns: list[int], *, are_results: bool
) -> int:
    """Add the operands between two columns, and return where they end."""
    pieces = _cut_at_commas(text[column:stop])
    for index, piece in enumerate(pieces, 1):
        if bare := piece.strip():
            at, operand = column + piece.find(bare[0]), parse_operand(bare, are_results)
            operands.append(operand if isinstance(operand, MirOperand) else _checked(at, operand))
            columns.append(at)
        elif are_results or index < len(pieces):  # LLVM allows one comma after the last operand
            raise _BadPiece(column + len(piece), Unreadable(0, 1, "an operand is missing before this"))
        column += len(piece) + 1
    return column - 1


def _cut_at_commas(text: str) -> list[str]:
    """Up to any `::`, and not inside strings or brackets."""
    plain = text.partition("::")[0]
    if "(" not in plain and '"' not in plain and "{" not in plain:
        return plain.split(",")
    pieces: list[str] = []
    start = depth = 0
    for mark in _PUNCTUATION.finditer(text):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "::":
            return [*pieces, text[start : mark.start()]]
        if mark[0] == "," and depth <= 0:
            pieces.append(text[start : mark.start()])
            start = mark.end()
    return [*pieces, text[start:]]


def _checked(column: int, operand: MirOperand | Unreadable) -> MirOperand:
    if isinstance(operand, Unreadable):
        message = operand.message.replace("`,` or ", "").replace("the end of the line", "`,`")
        raise _BadPiece(column, operand._replace(message=message))
    return operand


def _read_memory(text: str, colons: int) -> tuple[MirAccess, ...]:
    column = colons + len("::")
    if column == len(text):  # LLVM allows a `::` with nothing after it
        return ()
    accesses = parse_memory(text[column:])
    if isinstance(accesses, Unreadable):
        raise _BadPiece(column, accesses)
    return accesses
