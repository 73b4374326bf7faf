"""Giving a name to a numbered virtual register, which the YAML fields know only by number."""

import re
from collections.abc import Iterator

from amdgpu_ls.ide.names.mir import BODY, field_at, field_keys
from amdgpu_ls.ide.names.symbol import Found, Role
from amdgpu_ls.ide.rename.spelling import RenameError, respelt
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.syntax.mir.fields import Node
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Edit, Span

_AFTER_NAME = re.compile(r"(?P<subregister>\.\w+)?(?P<has_class>\s*:)?")


def name_register(function: MirFunction, found: list[Found], name: str) -> Iterator[Edit]:
    """Its `registers:` entry goes, and its class moves to its definition."""
    section, symbol = found[0].section, found[0].occurrence.symbol
    in_body = []
    entry = None
    for each in found:
        key = field_at(section, each.occurrence.span.line)
        if key == BODY:
            in_body.append(each)
        elif each.occurrence.role is Role.DECLARATION:
            entry = _removable_entry(function, symbol.name)
        else:
            raise RenameError(f"`{key}:` refers to `{symbol}`, and LLVM reads only a number there.")
    if not in_body:
        raise RenameError(f"No instruction has `{symbol}`, and `registers:` takes only numbers.")
    yield from (respelt(each, name) for each in in_body)
    if entry:
        yield from _remove(section, function, entry)
        yield from _add_class(in_body, entry.text_of("class"))


def _removable_entry(function: MirFunction, number: str) -> Node:
    entry = next((each for each in function.items("registers") if each.text_of("id") == number), None)
    if entry is None or not function.lines[_line_of(function, entry)].lstrip().startswith("-"):
        raise RenameError("`registers:` must be a valid list, with each entry on a line of its own.")
    flags = entry.get("flags")
    if entry.text_of("preferred-register") or (flags and flags.children):
        raise RenameError(
            f"`registers:` gives `%{number}` a preferred register or flags, which a named one cannot have."
        )
    return entry


def _line_of(function: MirFunction, entry: Node) -> int:
    return function.fields["registers"].line + entry.span.line


def _remove(section: Section, function: MirFunction, entry: Node) -> Iterator[Edit]:
    first = _line_of(function, entry)
    starts = [_line_of(function, each) for each in function.items("registers")]
    starts += [line for line, _ in field_keys(section)]
    stop = min((line for line in starts if line > first), default=first + 1)
    for line in map(section.file_line, range(first, stop)):
        yield Edit(Span(line, 0, line + 1, 0), "")


def _add_class(in_body: list[Found], class_name: str) -> Iterator[Edit]:
    """To each definition that lacks it, as llc prints them. With no definition, to each use."""
    definitions = [each for each in in_body if each.occurrence.role is Role.DEFINITION]
    for section, occurrence in definitions or in_body:
        line = occurrence.span.line
        after = _AFTER_NAME.match(section.code.lines[line], occurrence.span.end_column)
        if after and not after["has_class"]:
            yield Edit(section.to_file(Span.on_line(line, after.end(), after.end())), f":{class_name}")
