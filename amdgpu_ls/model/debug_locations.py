"""Where in the original source a line of IR, MIR or assembly came from, by its debug location."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.syntax.source import Source
from amdgpu_ls.text.span import Position

_ATTACHMENT = re.compile(r"(?:!dbg|debug-location)\s+(?:(?P<node>![0-9]+)|(?=!DILocation\())")
_DEFINITION = re.compile(r"\s*![0-9]+\s*=\s*(?:distinct\s+)?!DILocation\(")
_PRINTED = re.compile(r"(?:;|@\[) ([^;@]+?):([0-9]{1,9})(?::([0-9]{1,9}))?(?= @\[| \]|$)")
_FIELD = re.compile(r'(\w+):\s*("[^"]*"|![0-9]+|[0-9]{1,9}\b)')
_LOC = re.compile(r"\s*+\.loc\s++(\d+)\s++(\d{1,9})\b(?:\s++(\d{1,9})\b)?")
_FILE = re.compile(r'\s*+\.file\s++(\d+)\s++"([^"]*)"(?:\s++"([^"]*)")?')
_PLACE = ("line", "column")
_DEEPEST = 64


class SourceLocation(NamedTuple):
    directory: str
    filename: str
    line: int
    column: int
    """Both count from 1. Column 0 is the whole line."""

    @property
    def file(self) -> str:
        return PurePath(self.directory, self.filename).as_posix()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")

    def found_from(self, folder: Path) -> Path | None:
        """The file, if it is on this machine. It is never read: the IR may name any file at all."""
        for name in (self.file, self.filename, PurePath(self.filename).name):
            is_on_another_host = name.replace("\\", "/").startswith("//")
            if not is_on_another_host and os.path.isfile(folder / name):  # noqa: PTH113 - it never raises
                return folder / name
        return None


def source_locations(source: Source, module: Module, line: int) -> list[SourceLocation]:
    """Of a line of the file: its own place and, if it was inlined, the call in the function's own source."""
    section = source.section_at(line)
    if (position := section.to_code(Position(line, 0))) is None:
        return []
    if source.language is Language.DUMP:  # its metadata may be that of another pass, with other numbers
        printed = _PRINTED.findall(source.buffer.lines[line].partition("debug-location")[2])
        return _ends([SourceLocation("", file, int(row), int(column or 0)) for file, row, column in printed])
    if source.language is Language.ASM:
        return _ends(_in_assembly(source, section, position.line))
    code = section.code.lines[position.line]
    if attachment := _ATTACHMENT.search(code):
        code = _node(attachment["node"], module) if attachment["node"] else code[attachment.end() :]
    elif not _DEFINITION.match(code):
        return []
    return _ends(list(islice(_frames(code, module), _DEEPEST)))


def _in_assembly(source: Source, section: Section, line: int) -> list[SourceLocation]:
    """By the last `.loc` above. Only llc's comment on that tells where it was inlined."""
    lines = _location_lines(section)
    if not (above := bisect_right(lines, line)) or not (
        found := _LOC.match(section.code.lines[lines[above - 1]])
    ):
        return []
    if not (file := next(filter(None, (_files(each).get(found[1]) for each in source.sections)), None)):
        return []
    comment = source.buffer.lines[section.file_line(lines[above - 1])].partition("@[")[2]
    callers = [
        SourceLocation(_directory_of(name, source), name, int(row), int(column or 0))
        for name, row, column in _PRINTED.findall(f"@[{comment}")
    ]
    return [SourceLocation(*file, int(found[2]), int(found[3] or 0)), *callers] if int(found[2]) else []


def _directory_of(name: str, source: Source) -> str:
    files = (file for section in source.sections for file in _files(section).values())
    return next((directory for directory, filename in files if filename == name), "")


@analysis
def _location_lines(section: Section) -> list[int]:
    return [line for line, text in enumerate(section.code.lines) if ".loc" in text and _LOC.match(text)]


@analysis
def _files(section: Section) -> dict[str, tuple[str, str]]:
    named = (_FILE.match(text) for text in section.code.lines if ".file" in text)
    return {each[1]: (each[2], each[3]) if each[3] else ("", each[2]) for each in named if each}


def _ends(frames: Sequence[SourceLocation | None]) -> list[SourceLocation]:
    return list(dict.fromkeys(frame for frame in (*frames[:1], *frames[-1:]) if frame and frame.line))


def _frames(node: str, module: Module) -> Iterator[SourceLocation | None]:
    while node:
        own, opening, nested = node.partition("inlinedAt: !DILocation")  # MIR writes them in place
        fields = dict(_FIELD.findall(own))
        line, column = (int(text) if text.isdigit() else 0 for text in map(fields.get, _PLACE, ("", "")))
        file = _file(fields, module)
        yield SourceLocation(*file, line, column) if file else None
        node = nested if opening else _node(fields.get("inlinedAt", ""), module)


def _file(fields: dict[str, str], module: Module) -> tuple[str, str] | None:
    """Every scope of a location names its file."""
    if "file" not in fields:
        fields = _fields(fields.get("scope", ""), module)
    fields = _fields(fields.get("file", ""), module)
    directory, filename = (unquoted(fields.get(key, "")) for key in ("directory", "filename"))
    return (directory, filename) if filename else None


def _fields(reference: str, module: Module) -> dict[str, str]:
    return dict(_FIELD.findall(_node(reference, module)))


def _node(reference: str, module: Module) -> str:
    declaration = module.declaration(reference) if reference else None
    return declaration.text if declaration else ""
