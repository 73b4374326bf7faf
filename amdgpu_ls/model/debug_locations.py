"""Where in the original source a line of IR or MIR came from, by its debug location."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source
from amdgpu_ls.text.span import Position

_ATTACHMENT = re.compile(r"(?:!dbg|debug-location)\s+(?:(?P<node>![0-9]+)|(?=!DILocation\())")
_DEFINITION = re.compile(r"\s*![0-9]+\s*=\s*(?:distinct\s+)?!DILocation\(")
_PRINTED = re.compile(r"(?:;|@\[) ([^;@]+?):([0-9]{1,9})(?::([0-9]{1,9}))?(?= @\[| \]|$)")
_FIELD = re.compile(r'(\w+):\s*("[^"]*"|![0-9]+|[0-9]{1,9}\b)')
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
    code = section.code.lines[position.line]
    if attachment := _ATTACHMENT.search(code):
        code = _node(attachment["node"], module) if attachment["node"] else code[attachment.end() :]
    elif not _DEFINITION.match(code):
        return []
    return _ends(list(islice(_frames(code, module), _DEEPEST)))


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
