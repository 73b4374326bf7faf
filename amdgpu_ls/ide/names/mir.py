"""The names on a line of a machine function, in its body or in its YAML fields."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter

from amdgpu_ls.ide.names.ir import block_owner
from amdgpu_ls.ide.names.symbol import Occurrence, Role, Space, Spelling, Symbol
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.ir.mentions import local_name_from, name_from
from amdgpu_ls.syntax.comments import yaml_keys
from amdgpu_ls.syntax.ir.lexer import NAME
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span

BODY = "body"
ENTRY_SPACES = {
    "registers": Space.VIRTUAL,
    "stack": Space.STACK,
    "fixedStack": Space.FIXED_STACK,
    "constants": Space.CONSTANT,
    "jumpTable": Space.JUMP_TABLE,
}
"""The YAML fields whose entries have an `id`, and what those number."""

_NAMES = rf"""(?P<prefix>%(?:bb|stack|fixed-stack|const|jump-table)\.|bb\.(?<![-\w$.]bb\.))
        (?P<entry>[0-9]+)(?:\.(?P<suffix>[-\w$.]+))?
    | %ir(?:-block)?\.(?P<local>{NAME}) | %(?:bb|ir|ir-block|subreg|stack|fixed-stack)\.\w*
    | %(?P<virtual>[0-9]+|[-\w$]+) | \$(?!noreg\b)(?P<physical>[A-Za-z_]\w*)
    | @(?P<global>{NAME}) | !(?P<metadata>[0-9]+)"""
_IN_BODY = re.compile(
    rf"""{_NAMES} | `(?P<constant>[^`]*)` | "[^"]*"? | /\*.*?\*/ | &[-\w$.]+ | <mcsymbol[^>]*""", re.VERBOSE
)
_IN_FIELD = re.compile(rf'{_NAMES} | !"[^"]*"', re.VERBOSE)
_IN_CONSTANT = re.compile(rf'([@%])({NAME})|"[^"]*"')
_ID = re.compile(r"(?<![-\w])id\s*:\s*([0-9]+)")
_SCALAR = r"""\s*:\s*('(?:[^']|'')+'|"[^"]+"|[^\s'"{end}](?:[^{end}]*[^\s{end}])?)"""
_FUNCTION_NAME = re.compile("^name" + _SCALAR.format(end=r"\n"))
_ENTRY_NAME = re.compile(r"(?<![-\w])(?:name|callee)" + _SCALAR.format(end=",}"))
_YAML_COMMENT = re.compile(r"""(?:[^'"#]|'[^']*'|"[^"]*"|(?<=\S)#|['"])*+""")
_SCAVENGING_SLOT = re.compile(r"(?<![-\w])scavengeFI\s*:\s*['\"]?(%(?:fixed-)?stack\.)([0-9]{1,9})")
_RESULTS = re.compile(r'[^="&`]*+=')
_DEF_FLAG = re.compile(r"(?<![-\w])(?:implicit-)?def\s")
_ENTRIES = {space.sigil: space for space in Space} | {"bb.": Space.BLOCK}


def mir_names(section: Section, line: int) -> Iterator[Occurrence]:
    key, text = field_at(section, line), section.code.lines[line]
    if key == BODY:
        return _names(section, line, _IN_BODY.finditer(text))
    return iter(sorted(_field_names(section, line, key), key=lambda occurrence: occurrence.span))


def field_at(section: Section, line: int) -> str:
    """The top-level key above a code line. Without any, the section is all body."""
    keys = field_keys(section)
    index = bisect_right(keys, line, key=itemgetter(0))
    return keys[index - 1][1] if index else BODY


@analysis
def field_keys(section: Section) -> list[tuple[int, str]]:
    return list(yaml_keys(section.code.lines).items())


def _names(section: Section, line: int, matches: Iterator[re.Match[str]]) -> Iterator[Occurrence]:
    for found in matches:
        kind, span = found.lastgroup, Span(line, found.start(), line, found.end())
        if kind == "virtual" or kind == "physical":
            symbol = Symbol(Space.VIRTUAL if kind == "virtual" else Space.PHYSICAL, name_from(found[kind]))
            yield Occurrence(symbol, span, span.column + 1, _register_role(found))
        elif kind == "entry" or kind == "suffix":
            yield from _entry(section, found, span)
        elif kind == "local":
            owner = block_owner(found.string, span.column) or section.name
            yield Occurrence(
                Symbol(Space.LOCAL, local_name_from(found[kind]), owner), span, found.start(kind)
            )
        elif kind == "constant":
            yield from _constant_names(found.string, line, *found.span(kind))
        elif kind:
            symbol = Symbol(Space[kind.upper()], local_name_from(found[kind]))
            defines = found.string[span.end_column :].lstrip().startswith("=")
            yield Occurrence(symbol, span, span.column + 1, Role.DEFINITION if defines else Role.USE)


def _register_role(found: re.Match[str]) -> Role:
    text, column = found.string, found.start()
    results = _RESULTS.match(text)
    if (results and column < results.end()) or _DEF_FLAG.search(text, text.rfind(",", 0, column) + 1, column):
        return Role.DEFINITION
    return Role.USE


def _entry(section: Section, found: re.Match[str], span: Span) -> Iterator[Occurrence]:
    symbol = Symbol(_ENTRIES[found["prefix"]], name_from(found["entry"]))
    role = Role.DEFINITION if found["prefix"] == "bb." else Role.USE
    yield Occurrence(symbol, span._replace(end_column=found.end("entry")), found.start("entry"), role)
    if suffix := found["suffix"]:
        column = found.start("suffix")
        local = Symbol(Space.LOCAL, _as_name(suffix), section.name)
        yield Occurrence(local, span._replace(column=column), column, spelling=Spelling.SUFFIX)


def _constant_names(text: str, line: int, start: int, end: int) -> Iterator[Occurrence]:
    """In a constant that is written as IR."""
    for found in _IN_CONSTANT.finditer(text, start, end):
        if found[1]:
            symbol = Symbol(Space.GLOBAL if found[1] == "@" else Space.TYPE, local_name_from(found[2]))
            if (owner := block_owner(text, found.start())) is not None:
                symbol = Symbol(Space.LOCAL, symbol.name, owner)
            yield Occurrence(symbol, Span.on_line(line, *found.span()), found.start(2))


def _field_names(section: Section, line: int, key: str) -> Iterator[Occurrence]:
    code = _YAML_COMMENT.match(section.code.lines[line])
    text = code[0] if code else ""
    if key in ENTRY_SPACES:
        role = Role.DECLARATION if key == "registers" else Role.DEFINITION
        for found in _ID.finditer(text):
            symbol = Symbol(ENTRY_SPACES[key], name_from(found[1]))
            yield Occurrence(symbol, Span.on_line(line, *found.span(1)), found.start(1), role)
    if key in ("name", "stack", "calledGlobals"):
        for found in (_FUNCTION_NAME if key == "name" else _ENTRY_NAME).finditer(text):
            yield _yaml_name(section, line, key, found)
            text = text[: found.start(1)].ljust(found.end(1)) + text[found.end(1) :]
    if slot := _SCAVENGING_SLOT.search(text):
        yield from _scavenging_slot(section, line, slot)
        text = text[: slot.start(1)].ljust(slot.end()) + text[slot.end() :]
    if key == "constants":
        yield from _constant_names(text, line, 0, len(text))
    else:
        yield from _names(section, line, _IN_FIELD.finditer(text))


def _scavenging_slot(section: Section, line: int, slot: re.Match[str]) -> Iterator[Occurrence]:
    space, place = _ENTRIES[slot[1]], int(slot[2])
    listing = (
        text for at, text in enumerate(section.code.lines) if ENTRY_SPACES.get(field_at(section, at)) is space
    )
    for number in _ID.findall("\n".join(listing))[place : place + 1]:
        span = Span.on_line(line, slot.start(1), slot.end())
        yield Occurrence(Symbol(space, name_from(number)), span, slot.start(2), spelling=Spelling.PLACE)


def _yaml_name(section: Section, line: int, key: str, found: re.Match[str]) -> Occurrence:
    name = found[1][1:-1].replace("''", "'") if found[1][0] in "'\"" else found[1]
    if key == "stack":
        symbol = Symbol(Space.LOCAL, _as_name(name), section.name)
    else:
        symbol = Symbol(Space.GLOBAL, _as_name(name))
    role = Role.DECLARATION if key == "name" else Role.USE
    return Occurrence(symbol, Span.on_line(line, *found.span(1)), found.start(1), role, Spelling.YAML)


def _as_name(text: str) -> str:
    """Here digits are a name too, and never a value's number."""
    return f'"{text}"' if text.isdigit() else text
