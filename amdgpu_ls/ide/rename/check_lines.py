"""A test's CHECK lines, and which function's output each is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.syntax.filecheck import SUFFIXES, live_prefixes
from amdgpu_ls.syntax.run_lines import read_script
from amdgpu_ls.syntax.source import Source

_ANY_PREFIX = r"[;#]\s*(?!RUN:|NOTE:|TODO:|FIXME:)[A-Z][-\w]*?"
_AFTER_PREFIX = rf"(?:-(?P<suffix>{'|'.join(SUFFIXES)}|COUNT-[0-9]+))?(?:\{{LITERAL\}})?:\s*"
_WORD = re.compile(r"[-\w$.]+")
# How IR, MIR and assembly start a function, for tests that have no LABEL lines.
_HEADING = re.compile(r"(?:define\b.*?@|@|name:\s+|(?:\{\{\^\}\})?(?=[-\w$.]+:))([-\w$.]+)")


class CheckLine(NamedTuple):
    line: int
    """In the file."""
    column: int
    """Where its pattern starts."""
    pattern: str
    is_label: bool
    functions: tuple[str, ...] = ()
    """The one that it is about, or the two between which it stands."""


def check_lines(source: Source) -> list[CheckLine]:
    """A line that names a function claims those after it. Until one does, their place decides."""
    sections = source.functions()
    names, spans = {section.name for section in sections}, [section.span for section in sections]
    owned: list[CheckLine] = []
    passed, place = 0, (-1, False)
    owners: tuple[str, ...] = ()
    for check in _directives(source):
        while passed < len(spans) and spans[passed].end_line < check.line:
            passed += 1
        is_inside = passed < len(spans) and spans[passed].line <= check.line
        if place != (passed, is_inside):
            place = passed, is_inside
            near = sections[passed if is_inside else max(passed - 1, 0) : passed + 1]
            owners = tuple(section.name for section in near)
        if named := _function_named(check, names):
            owners = (named,)
        owned.append(check._replace(functions=owners))
    return owned


def _directives(source: Source) -> Iterator[CheckLine]:
    live = live_prefixes(read_script(source.sections).runs)
    prefixes = _ANY_PREFIX if live is None else rf"(?<![-\w])(?:{'|'.join(map(re.escape, live))})"
    directive = re.compile(prefixes + _AFTER_PREFIX)
    for line, text in enumerate(source.buffer.lines if live is None or live else ()):
        found = directive.search(text)
        if found and re.search("[;#]", text[: found.start() + 1]):
            yield CheckLine(line, found.end(), text[found.end() :].rstrip(), found["suffix"] == "LABEL")


def _function_named(check: CheckLine, names: set[str]) -> str | None:
    if check.is_label:
        return next((word for word in reversed(_WORD.findall(check.pattern)) if word in names), None)
    heading = _HEADING.match(check.pattern)
    return heading[1] if heading and heading[1] in names else None
