"""Cuts a dump, or a log that holds one, into sections. Each line's meaning depends on its section alone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from amdgpu_ls.syntax.comments import Code, ir_code
from amdgpu_ls.syntax.dump.banners import (
    MACHINE_END,
    MACHINE_HEADER,
    SLOT_INDEX,
    Banner,
    read_banner,
    without_margin,
)
from amdgpu_ls.syntax.dump.machine_code import machine_code
from amdgpu_ls.syntax.names import IR_NAME, spelt, unquoted
from amdgpu_ls.syntax.section import Kind, Section
from amdgpu_ls.text.span import Position

_DEFINE = re.compile(rf"define [^@]*@({IR_NAME})\(")
_NAMED = re.compile(
    rf"declare [^@]*@|target \w+ =|source_filename =|module asm |[@$](?:{IR_NAME}) = |%(?:{IR_NAME}) = type "
)
_NUMBERED = re.compile(r"attributes #\d+ = |![-\w.\\]+ = ")
_BLOCK_START = re.compile(
    rf"; (?:Preheader|Loop):|(?:{IR_NAME}):(?:\s+;.*)?$|%(?:{IR_NAME}) = |(?:br|call|store) "
)
_IN_BLOCK = re.compile(rf";|$|(?:{IR_NAME}):(?:\s+;.*)?$")
_FENCE = "```"


@dataclass(eq=False)
class DumpSection(Section):
    """A banner and whatever else is no code have the kind `FRAME`."""

    banner: Banner | None = None
    """On its first line."""
    is_fragment: bool = False
    """The blocks of a loop or a region, printed without their function."""
    is_cut_off: bool = False
    is_numbered: bool = False
    """It holds attribute groups and metadata, whose numbers change from one dump to the next."""

    @cached_property
    def code(self) -> Code:
        if self.kind is Kind.FRAME:
            return Code((), ())
        if self.kind is Kind.MIR_FUNCTION:
            return machine_code(self.lines)
        bare = [_after_banner(self.lines[0], self.banner), *map(without_margin, self.lines[1:])]
        if not self.is_fragment:
            return ir_code(bare)
        code = ir_code([f"define void @{spelt(self.name or 'blocks')}() {{", *bare[1:]])
        return Code((*code.lines, "}"), (*code.rows, code.rows[-1]))

    def to_code(self, position: Position) -> Position | None:
        return None if self.is_fragment and position.line == self.start else super().to_code(position)

    @cached_property
    def plain_text(self) -> str:
        """A function as it is compared with its other dumps: without margin, banner and slot indexes."""
        lines = [_after_banner(self.lines[0], self.banner).lstrip(), *map(without_margin, self.lines[1:])]
        text = "\n".join(lines).strip("\n") + "\n"
        return SLOT_INDEX.sub("", text).replace("\n\t", "\n") if self.kind is Kind.MIR_FUNCTION else text


def split_dump(lines: list[str], start: int) -> Iterator[Section]:
    while start < len(lines):
        section = _section(lines, start)
        yield section
        start = section.stop


def _section(lines: list[str], start: int) -> DumpSection:
    banner = read_banner(lines[start])
    first = _after_banner(lines[start], banner).strip()
    if define := _DEFINE.match(first):
        return _function(lines, start, Kind.IR_FUNCTION, unquoted(define[1]), banner)
    if not banner and (header := MACHINE_HEADER.match(first)):
        return _function(lines, start, Kind.MIR_FUNCTION, header["name"], None)
    for entity in () if banner else (_NAMED, _NUMBERED):
        if entity.match(first):
            return _globals(lines, start, entity)
    stop = _first(lines, start + 1, bool)
    if banner and stop < len(lines) and _starts_blocks(lines[stop]):
        stop = _end_of_blocks(lines, stop + 1)
        return DumpSection(
            Kind.IR_FUNCTION, start, lines[start:stop], banner.function, banner=banner, is_fragment=True
        )
    stop = _first(lines, stop, lambda text: _starts_function_or_dump(text) or _starts_globals(text))
    return DumpSection(Kind.FRAME, start, lines[start:stop], banner=banner)


def _function(lines: list[str], start: int, kind: Kind, name: str, banner: Banner | None) -> DumpSection:
    def closes(text: str) -> bool:
        return text == "}" if kind is Kind.IR_FUNCTION else text.startswith(MACHINE_END)

    stop = _first(lines, start + 1, lambda t: closes(t) or _starts_function_or_dump(t) or t == _FENCE)
    is_closed = stop < len(lines) and closes(without_margin(lines[stop]).strip())
    own = lines[start : stop + is_closed]
    return DumpSection(kind, start, own, name, banner=banner, is_cut_off=not is_closed)


def _globals(lines: list[str], start: int, entity: re.Pattern[str]) -> DumpSection:
    def ends(text: str) -> bool:
        return not (text[:1] in ";" or entity.match(text)) or _starts_function_or_dump(text)

    own = lines[start : _first(lines, start + 1, ends)]
    return DumpSection(Kind.IR_GLOBALS, start, own, is_numbered=entity is _NUMBERED)


def _starts_blocks(line: str) -> bool:
    return bool(_BLOCK_START.match(text := without_margin(line).strip())) and not _starts_globals(text)


def _end_of_blocks(lines: list[str], start: int) -> int:
    """Instructions are indented, and the log that goes on below them is not."""
    for row in range(start, len(lines)):
        bare = without_margin(lines[row])
        text = bare.strip()
        if not (bare.startswith("  ") or _IN_BLOCK.match(text)) or _starts_function_or_dump(text):
            return row
    return len(lines)


def _first(lines: list[str], start: int, is_wanted: Callable[[str], object]) -> int:
    rows = range(start, len(lines))
    return next((row for row in rows if is_wanted(without_margin(lines[row]).strip())), len(lines))


def _starts_function_or_dump(text: str) -> bool:
    return text[:1] in "d#*;" and bool(_DEFINE.match(text) or MACHINE_HEADER.match(text) or read_banner(text))


def _starts_globals(text: str) -> bool:
    return bool(_NAMED.match(text) or _NUMBERED.match(text))


def _after_banner(line: str, banner: Banner | None) -> str:
    """The legacy pass manager prints a call graph pass's function on the banner's own line."""
    bare = without_margin(line)
    return " " * banner.end + bare[banner.end :] if banner else bare
