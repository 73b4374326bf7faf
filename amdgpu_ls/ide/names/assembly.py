"""The names on a line of assembly: registers, and symbols, which labels, `.set` and `.macro` define."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from amdgpu_ls.ide.names.symbol import Occurrence, Role, Space, Symbol
from amdgpu_ls.isa.registers import Register
from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.memo import analysis
from amdgpu_ls.syntax.asm.expressions import NAME
from amdgpu_ls.syntax.asm.instruction import LONGEST_INSTRUCTION, AsmInstruction, read_instruction
from amdgpu_ls.syntax.asm.lines import Statement, statement_on, statements_in
from amdgpu_ls.syntax.asm.modifiers import is_modifier
from amdgpu_ls.syntax.asm.registers import looks_like_register, registers_named
from amdgpu_ls.syntax.asm.scanner import SETS, Scanner
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.asm.values import MisfitError
from amdgpu_ls.text.span import Span

MNEMONIC = re.compile(r"(?:^|(?<=::))\s*+([A-Za-z_]\w*+)(?![\w.$]|\s*+=)")
_WORD = re.compile(
    rf"""(?<![\w.$@\\])(?:
        (?P<register>(?:[vsa]|acc|ttmp)(?:\d++|(?=(?P<index>\[[^\[\]]*+\])))(?:\.[lh])?+(?![\w.$]))
        | (?P<name>{NAME})(?![(:]\S)) | "[^"]*+"?""",
    re.VERBOSE,
)


def assembly_names(section: AsmSection, line: int) -> Iterator[Occurrence]:
    """A register comes before the symbols in its brackets."""
    statement = statement_on(section.code.lines[line], line)
    for name, column in statement.labels:
        span = Span.on_line(line, column, column + len(name))
        yield Occurrence(Symbol(Space.SYMBOL, name), span, column, Role.DEFINITION)
    file = section.surroundings.file
    if len(statement.text) <= LONGEST_INSTRUCTION:
        is_direct = not file.has_symbols or line not in _readings(section)
        reading = _reading(statement.text, file.cpu) if is_direct else _readings(section)[line]
        for symbol, start, end, role in _names_in(statement.text, reading):
            span = Span.on_line(line, statement.column + start, statement.column + end)
            yield Occurrence(symbol, span, span.column, role)


@lru_cache(maxsize=1 << 15)
def _names_in(text: str, reading: AsmInstruction | None) -> list[tuple[Symbol, int, int, Role]]:
    directive = Statement(0, 0, text, ()).directive
    defines = directive is not None and directive[0] in (*SETS, ".macro")
    unnamed = {found.start(1) for found in MNEMONIC.finditer(text)} if reading else set()
    if directive and text.lower().startswith(directive[0]):
        unnamed.add(0)
    columns = reading.columns() if reading else []
    names = []
    for word in _WORD.finditer(text):
        start, end = word.start(), max(word.end(), word.end("index"))
        if text.startswith((".l", ".h"), end) and word["index"]:
            end += 2
        if word["register"] or looks_like_register(word[0]):
            places = [n for n, at in enumerate(columns) if at and at[0] <= start and end <= at[1]]
            if found := _register(text[start:end], reading, places):
                names.append((Symbol(Space.PHYSICAL, found[0].name), start, end, found[1]))
        elif word["name"] and start not in unnamed and (directive or not is_modifier(word[0])):
            role, defines = Role.DEFINITION if defines else Role.USE, False
            names.append((Symbol(Space.SYMBOL, word[0]), start, end, role))
    return names


def _register(word: str, reading: AsmInstruction | None, places: list[int]) -> tuple[Register, Role] | None:
    for index in places if reading else ():
        if reading and isinstance(value := reading.operands[index], Register):
            return value, Role.DEFINITION if index < reading.opcode.def_count else Role.USE
    with suppress(MisfitError):
        return next(((each, Role.USE) for each in registers_named(word)), None)
    return None


def _targets(cpu: str | None) -> list[Target]:
    """What an operand is hardly depends on which of these it is."""
    return [
        make_target("amdgcn", cpu),
        make_target("amdgcn", cpu, "+wavefrontsize64"),
        make_target("amdgcn", None),
    ]


def _reading(text: str, cpu: str | None) -> AsmInstruction | None:
    readings = (read_instruction(text, each) for each in _targets(cpu) if MNEMONIC.match(text))
    return next((each for each in readings if isinstance(each, AsmInstruction)), None)


@analysis
def _readings(section: AsmSection) -> dict[int, AsmInstruction]:
    """With the values that symbols have at each line."""
    scanner, target = Scanner(state=section.surroundings.scanner), _targets(section.surroundings.file.cpu)[0]
    readings = ((each.line, scanner.read(each, target)) for each in statements_in(section.code.lines))
    return {line: reading for line, reading in readings if isinstance(reading, AsmInstruction)}
