"""A function's lines of assembly, each read as an instruction, and the labels between them."""

from collections.abc import Sequence
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.lines import Statement, statement_on
from amdgpu_ls.syntax.asm.scanner import FOR_DEBUGGERS, Scanner, Unexpanded
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.asm.surroundings import Surroundings
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.span import Span

_UNCERTAIN = "it is not known how often this is assembled, as `.if` and `.rept` are not expanded"

KnownLines = dict[str, tuple[int, str, AsmInstruction] | None]
"""The column, text and reading of each line that means the same anywhere. None for one with no code."""


class AsmText(NamedTuple):
    """What assembly needs besides a function's code lines."""

    surroundings: Surroundings
    addresses: tuple[int | None, ...]
    asm_comments: tuple[tuple[int, str], ...]

    @classmethod
    def of(cls, section: AsmSection) -> "AsmText":
        return cls(section.surroundings, section.addresses, section.asm_comments)


class CodeLine(NamedTuple):
    line: int
    column: int
    text: str
    reading: AsmInstruction | Unreadable


class PlacedLabel(NamedTuple):
    name: str
    span: Span
    position: int
    """Of the instruction that follows it."""


class Body(NamedTuple):
    name: str
    span: Span
    code: list[CodeLine]
    labels: list[PlacedLabel]
    addresses: Sequence[int | None]
    """In a listing, by line."""
    surroundings: Surroundings
    known_lines: KnownLines

    @property
    def faults(self) -> int:
        return sum(type(each.reading) is Unreadable for each in self.code)


def read_body(name: str, lines: Sequence[str], text: AsmText, target: Target, earlier: KnownLines) -> Body:
    around = text.surroundings
    scanner, is_plain = Scanner(state=around.scanner), around.file.is_plain
    code: list[CodeLine] = []
    labels: list[PlacedLabel] = []
    known: KnownLines = {}
    is_direct = scanner.reads_lines_alone
    for number, line in enumerate(lines):
        if is_direct and line in earlier:
            if found := known.setdefault(line, earlier[line]):
                code.append(CodeLine(number, *found))
            continue
        statement = statement_on(line, number)
        for label in statement.labels if statement.labels and scanner.is_in_code else ():
            span = Span.on_line(statement.line, label.column, label.column + len(label.name))
            labels.append(PlacedLabel(label.name, span, len(code)))
        reading, is_direct = scanner.read(statement, target), scanner.reads_lines_alone
        if is_direct and not statement.labels and statement.text != "s_code_end":
            if isinstance(reading, AsmInstruction):
                known[line] = statement.column, statement.text, reading
            elif statement.text.startswith(FOR_DEBUGGERS):
                known[line] = None
        if reading is None or _is_padding(statement, code, labels):
            continue
        if not scanner.is_certain:
            reading = Unexpanded(0, len(statement.text), _UNCERTAIN)
        elif isinstance(reading, Unreadable) and (not is_plain or _is_disassembled(statement, text)):
            reading = Unexpanded(*reading)
        code.append(CodeLine(statement.line, statement.column, statement.text, reading))
    span = next(
        (each.span for each in labels if each.name == name), Span(0, 0, 0, len(lines[0]) if lines else 0)
    )
    return Body(name, span, code, labels, text.addresses, around, known)


def ends_flow(reading: AsmInstruction | Unreadable) -> bool:
    return isinstance(reading, AsmInstruction) and reading.opcode.is_barrier


def _is_disassembled(statement: Statement, text: AsmText) -> bool:
    """Then it is an instruction, if only to another LLVM or processor than ours."""
    return bool(text.addresses) and text.addresses[statement.line] is not None


def _is_padding(statement: Statement, code: Sequence[CodeLine], labels: Sequence[PlacedLabel]) -> bool:
    """Data and filler that no code runs into."""
    if statement.text[0] != "." and statement.text != "s_code_end":
        return False
    is_labelled = bool(labels) and labels[-1].position == len(code) and "_end" not in labels[-1].name
    return bool(code) and ends_flow(code[-1].reading) and not is_labelled
