"""A function's lines of assembly, each read as an instruction, and the labels between them."""

from collections.abc import Sequence
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.lines import Statement, statements_in
from amdgpu_ls.syntax.asm.scanner import Scanner, Unexpanded
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.asm.surroundings import Surroundings
from amdgpu_ls.syntax.problem import Unreadable
from amdgpu_ls.text.span import Span

_UNCERTAIN = "it is not known how often this is assembled, as `.if` and `.rept` are not expanded"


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

    @property
    def faults(self) -> int:
        return sum(type(each.reading) is Unreadable for each in self.code)


def read_body(name: str, lines: Sequence[str], text: AsmText, target: Target) -> Body:
    around = text.surroundings
    scanner, is_plain = Scanner(state=around.scanner), around.file.is_plain
    code: list[CodeLine] = []
    labels: list[PlacedLabel] = []
    for statement in statements_in(lines):
        for label in statement.labels if statement.labels and scanner.is_in_code else ():
            span = Span.on_line(statement.line, label.column, label.column + len(label.name))
            labels.append(PlacedLabel(label.name, span, len(code)))
        if (reading := scanner.read(statement, target)) is None or _is_padding(statement, code, labels):
            continue
        if not scanner.is_certain:
            reading = Unexpanded(0, len(statement.text), _UNCERTAIN)
        elif isinstance(reading, Unreadable) and (not is_plain or _is_disassembled(statement, text)):
            reading = Unexpanded(*reading)
        code.append(CodeLine(statement.line, statement.column, statement.text, reading))
    span = next(
        (each.span for each in labels if each.name == name), Span(0, 0, 0, len(lines[0]) if lines else 0)
    )
    return Body(name, span, code, labels, text.addresses, around)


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
