"""Semantic tokens: what each name is, and the opcodes, classes and types around them."""

import re
from collections.abc import Iterator
from enum import Flag, StrEnum, auto
from operator import itemgetter
from typing import NamedTuple

from amdgpu_ls.ide.names.assembly import MNEMONIC, assembly_names
from amdgpu_ls.ide.names.ir import header_end, scannable_lines
from amdgpu_ls.ide.names.mir import BODY, field_at
from amdgpu_ls.ide.names.search import names_on
from amdgpu_ls.ide.names.symbol import Occurrence, Role, Space, Spelling
from amdgpu_ls.ide.outline import blocks_of
from amdgpu_ls.isa.mnemonics import is_mnemonic
from amdgpu_ls.isa.opcodes import opcode
from amdgpu_ls.isa.registers import register
from amdgpu_ls.model.ir.mentions import local_name_from
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.asm.boundaries import branch_destination
from amdgpu_ls.syntax.asm.lines import statement_on
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.ir.keywords import OPCODES, TYPES
from amdgpu_ls.syntax.section import Section


class Meaning(StrEnum):
    """The values are the names that editors' themes know."""

    VARIABLE = "variable"
    PARAMETER = "parameter"
    FUNCTION = "function"
    LABEL = "label"
    TYPE = "type"
    STRUCT = "struct"
    PROPERTY = "property"
    DECORATOR = "decorator"
    NAMESPACE = "namespace"
    KEYWORD = "keyword"


class Trait(Flag):
    DEFINITION = auto()
    MODIFICATION = auto()
    STATIC = auto()
    DEFAULT_LIBRARY = auto()
    SGPR = auto()
    VGPR = auto()
    AGPR = auto()


class Token(NamedTuple):
    column: int
    end_column: int
    meaning: Meaning
    traits: Trait = Trait(0)


_MEANINGS = {
    Space.TYPE: Meaning.STRUCT,
    Space.GROUP: Meaning.DECORATOR,
    Space.METADATA: Meaning.DECORATOR,
    Space.COMDAT: Meaning.NAMESPACE,
    Space.VIRTUAL: Meaning.VARIABLE,
    Space.BLOCK: Meaning.LABEL,
}
_IR_WORD = re.compile(r'(?<![-\w$.%@!#])([a-z][a-z_0-9]*+)(?![-\w$.:])|"[^"]*"?')
_INTEGER_TYPE = re.compile(r"i[0-9]+")
_MIR_WORD = re.compile(
    r"""%[-\w$]+(?:\.(?P<subregister>(?:sub|lo|hi)[0-9]\w*))?(?::(?P<class>\w+))?
        | (?<![-\w$.@&])(?P<opcode>[A-Z]\w*) | "[^"]*"? | /\*.*?\*/""",
    re.VERBOSE,
)


def tokens(section: Section, lines: range, module: Module) -> Iterator[tuple[int, list[Token]]]:
    """Each of these code lines with its tokens, from left to right."""
    if isinstance(section, AsmSection):
        yield from (
            (line, _apart(sorted(_assembly_tokens(section, line), key=itemgetter(0)))) for line in lines
        )
        return
    if not section.is_ir and not section.is_function:
        return
    locals_ = _local_meanings(section, module) if section.is_ir and section.is_function else {}
    for line in lines:
        found = list(_ir_words(section, line) if section.is_ir else _mir_words(section, line))
        text = section.code.lines[line]
        for name in names_on(section, line, module):
            if name.spelling is not Spelling.IMPLIED:
                found.append(_name_token(name, text, locals_))
        yield line, _apart(sorted(found, key=lambda token: token.column))


def _apart(found: list[Token]) -> list[Token]:
    """Tokens may not overlap, and on a garbled line a word and a name can."""
    kept: list[Token] = []
    for token in found:
        if not kept or kept[-1].end_column <= token.column:
            kept.append(token)
    return kept


def _local_meanings(section: Section, module: Module) -> dict[str, Meaning]:
    header = (
        name for line in range(header_end(section).line + 1) for name in names_on(section, line, module)
    )
    parameters = {
        name.symbol.name: Meaning.PARAMETER
        for name in header
        if name.symbol.space is Space.LOCAL and name.span.start < header_end(section)
    }
    return parameters | {local_name_from(block.name): Meaning.LABEL for block in blocks_of(section)}


def _name_token(name: Occurrence, text: str, locals_: dict[str, Meaning]) -> Token:
    symbol, (_, column, _, end) = name.symbol, name.span
    traits = Trait(0) if name.role is Role.USE else Trait.DEFINITION
    if symbol.space is Space.LOCAL:
        meaning = locals_.get(symbol.name) or _other_local(name, text)
    elif symbol.space is Space.GLOBAL:
        is_intrinsic = symbol.name.startswith("llvm.")
        is_function = is_intrinsic or text.startswith("(", end) or name.spelling is Spelling.YAML
        meaning = Meaning.FUNCTION if is_function else Meaning.VARIABLE
        traits |= Trait.DEFAULT_LIBRARY if is_intrinsic else Trait(0) if is_function else Trait.STATIC
    elif symbol.space is Space.PHYSICAL:
        meaning, traits = Meaning.VARIABLE, _register_traits(name)
    else:
        meaning = _MEANINGS.get(symbol.space, Meaning.PROPERTY)
    return Token(column, end, meaning, traits)


def _other_local(name: Occurrence, text: str) -> Meaning:
    column = name.span.column
    if name.spelling is Spelling.SUFFIX:
        is_label = text[: column - 1].rstrip("0123456789").endswith("bb.")
    else:
        is_label = text.startswith("%ir-block", column) or text.endswith("label ", 0, column)
    return Meaning.LABEL if is_label else Meaning.VARIABLE


def _register_traits(name: Occurrence) -> Trait:
    known = register(name.symbol.name)
    bank = Trait.__members__.get(known.bank.name, Trait(0)) if known else Trait(0)
    return Trait.DEFAULT_LIBRARY | bank | (Trait(0) if name.role is Role.USE else Trait.MODIFICATION)


def _assembly_tokens(section: AsmSection, line: int) -> Iterator[Token]:
    """Whether any other word is a symbol or one of the assembler's own is left to the grammar."""
    statement = statement_on(section.code.lines[line], line)
    for found in MNEMONIC.finditer(statement.text):
        if is_mnemonic(found[1].lower()):
            yield Token(statement.column + found.start(1), statement.column + found.end(), Meaning.KEYWORD)
    for name in assembly_names(section, line):
        _, column, _, end = name.span
        traits = Trait(0) if name.role is Role.USE else Trait.DEFINITION
        if name.symbol.space is Space.PHYSICAL:
            yield Token(column, end, Meaning.VARIABLE, _register_traits(name))
        elif name.symbol.name == section.name:
            yield Token(column, end, Meaning.FUNCTION, traits)
        elif column < statement.column or branch_destination(statement.text) == name.symbol.name:
            yield Token(column, end, Meaning.LABEL, traits)


def _ir_words(section: Section, line: int) -> Iterator[Token]:
    for found in _IR_WORD.finditer(scannable_lines(section)[line]):
        if found[1] in OPCODES:
            yield Token(*found.span(), Meaning.KEYWORD)
        elif found[1] in TYPES or _INTEGER_TYPE.fullmatch(found[0]):
            yield Token(*found.span(), Meaning.TYPE)


def _mir_words(section: Section, line: int) -> Iterator[Token]:
    if field_at(section, line) != BODY:
        return
    for found in _MIR_WORD.finditer(section.code.lines[line]):
        if found["opcode"] and opcode(found["opcode"]):
            yield Token(*found.span(), Meaning.KEYWORD)
        if found["subregister"]:
            yield Token(*found.span("subregister"), Meaning.PROPERTY)
        if found["class"]:
            yield Token(*found.span("class"), Meaning.TYPE)
