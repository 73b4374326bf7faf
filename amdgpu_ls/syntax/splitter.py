"""Cuts a file into sections by the first words of its lines, so one error never hides the next function."""

import re
from collections.abc import Iterator
from itertools import takewhile

from amdgpu_ls.syntax.asm.listing import HEADING_LINES
from amdgpu_ls.syntax.asm.sections import is_plain_assembly, split_assembly
from amdgpu_ls.syntax.comments import YAML_KEY, ir_code, leaves_open, strip_ir_line, yaml_margin
from amdgpu_ls.syntax.dump.sections import DumpSection, split_dump
from amdgpu_ls.syntax.names import GLOBAL_NAME, IR_NAME, unquoted
from amdgpu_ls.syntax.section import HEADER_LINES, Kind, Language, Section

_IR_ENTITY = re.compile(
    rf"""\s*+(?:(?P<function>define)(?![-\w$.:])
        | (?:declare|attributes|target\s+(?:triple|datalayout)|source_filename|module\s+asm)(?![-\w$.:])
        | uselistorder_bb\b | [@!$^](?>{IR_NAME})\s*= | %(?>{IR_NAME})\s*+=\s*+type\b)""",
    re.VERBOSE,
)
_IR_BODY = re.compile(rf"\s*(?:%(?:{IR_NAME})\s*=|(?:{IR_NAME}):|(?:tail|call|store|ret|br)\b)")
_DOCUMENT = re.compile(r"---(?:\s+(?P<ir>\|)|\s|$)")
_FIRST_KEY = re.compile(r"(?:\w++| ++name)\s*:")
_MIR_NAME = re.compile(r"""name\s*:\s*(?:'((?:[^']|'')*)'|"([^"]*)"|((?:\S++|\s++(?=[^#]))*+))""")


def split(lines: list[str], language: Language, start: int = 0, in_ir: bool = False) -> Iterator[Section]:
    """The sections from line `start`, which begins one. `in_ir` says that it is in a MIR file's IR."""
    if language is Language.DUMP:
        yield from split_dump(lines, start)
        return
    if language is Language.ASM:
        yield from split_assembly(lines)
        return
    if language is Language.FOREIGN:
        yield Section(Kind.FRAME, start, lines[start:])
        return
    embedded = language is Language.MIR
    while start < len(lines):
        if not embedded or (in_ir and not _leaves_block(lines[start])):
            section = _ir_section(lines, start, embedded)
        else:
            section = _yaml_section(lines, start)
            in_ir = _opens_ir(section.lines[-1])
        yield section
        start = section.stop


def edited_alone(section: Section, old: range, new: list[str]) -> Section | None:
    """The section once its rows `old` are replaced, if that plainly concerns no other line."""
    if isinstance(section, DumpSection) or not (body := section.body_rows):
        return None
    if section.kind is Kind.ASM_FUNCTION and section.start + old.start < HEADING_LINES:
        return None  # it may make a listing of the file
    is_plain = _IS_PLAIN[section.kind]
    is_inside = body.start <= old.start and old.stop <= body.stop
    if is_inside and all(map(is_plain, section.lines[old.start : old.stop] + new)):
        return section.with_body_edited(old, new)
    return None


def _is_plain_ir(line: str) -> bool:
    return not (_IR_ENTITY.match(line) or _leaves_block(line) or leaves_open(line))


def _is_plain_mir(line: str) -> bool:
    return not line[:1].strip()


_IS_PLAIN = {
    Kind.IR_FUNCTION: _is_plain_ir,
    Kind.MIR_FUNCTION: _is_plain_mir,
    Kind.ASM_FUNCTION: is_plain_assembly,
}


def continues_in_ir(previous: Section) -> bool:
    """The splitter's one piece of state, as it stands after `previous`."""
    return previous.is_ir or _opens_ir(previous.lines[-1])


def _opens_ir(line: str) -> bool:
    marker = _DOCUMENT.match(line)
    return bool(marker and marker["ir"])


def _leaves_block(line: str) -> bool:
    """A YAML block ends at the margin. LLVM also takes IR that is not indented at all."""
    return line.startswith(("...", "---", "#"))


def _ir_section(lines: list[str], start: int, embedded: bool) -> Section:
    first = _IR_ENTITY.match(lines[start])
    is_function = bool(first and first["function"])
    stop, in_comment = start, False
    while stop < len(lines):
        line = lines[stop]
        if stop > start and embedded and _leaves_block(line):
            break
        entity = None if in_comment or stop == start else _IR_ENTITY.match(line)
        if entity and (is_function or entity["function"]):
            break
        if in_comment or "/*" in line:
            in_comment = strip_ir_line(line, "*/" if in_comment else "")[1] == "*/"
        stop += 1
    if not is_function:
        return Section(Kind.IR_GLOBALS, start, lines[start:stop])
    return Section(Kind.IR_FUNCTION, start, lines[start:stop], _ir_name(lines[start:stop]))


def _ir_name(lines: list[str]) -> str:
    for count in (1, HEADER_LINES):
        header = takewhile(lambda line: not _IR_BODY.match(line), ir_code(lines[:count]).lines)
        if name := GLOBAL_NAME.search(" ".join(header)):
            return unquoted(name[1])
    return ""


def _yaml_section(lines: list[str], start: int) -> Section:
    if _opens_ir(lines[start]):
        return Section(Kind.FRAME, start, lines[start : start + 1])
    # The first document, or one after `...`, needs no `---`.
    is_open = is_document = bool(_DOCUMENT.match(lines[start]) or _FIRST_KEY.match(lines[start]))
    reach = yaml_margin(_document_at(lines, start)) + 1 if is_open else 1
    stop, name, has_keys = start, "", False
    while stop < len(lines):
        line = lines[stop]
        if not is_open and stop > start and _FIRST_KEY.match(line):
            break
        if not line[:reach].isspace():
            if stop > start and _DOCUMENT.match(line):
                break
            is_open = is_open and not line.startswith("...")
            has_keys |= bool(YAML_KEY.match(line))
            name = name or _mir_name(line.lstrip(" "))
        stop += 1
    return Section(
        Kind.MIR_FUNCTION if is_document and has_keys else Kind.FRAME, start, lines[start:stop], name
    )


def _document_at(lines: list[str], start: int) -> Iterator[str]:
    yield lines[start]
    yield from takewhile(
        lambda line: not _DOCUMENT.match(line), (lines[i] for i in range(start + 1, len(lines)))
    )


def _mir_name(line: str) -> str:
    found = _MIR_NAME.match(line)
    if not found:
        return ""
    return found[1].replace("''", "'") if found[1] else found[2] or found[3] or ""
