"""A test's RUN lines, as lit reads them. They are only ever read."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.memo import remembered
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.syntax.shell_words import Command, commands_in

# Like lit, this finds a keyword anywhere on a line, whatever stands before it.
_DIRECTIVE = re.compile(r"(RUN:|XFAIL:|REDEFINE:|DEFINE:|END\.(?=\s*$))(.*)")
_DEFINITION = re.compile(r"(%\{[-\w:]+\})\s*=(.*)")
_CONDITION_MARK = re.compile(r"(?P<open>%if\s[^%]*%\{)|(?P<otherwise>%\}\s*%else\s*%\{)|%\}")
_LONGEST_EXPANSION = 100_000
_MOST_DEFINITIONS = 200


class Directive(NamedTuple):
    row: int
    """The line within its section."""
    keyword: str
    """`RUN`, `XFAIL`, `DEFINE`, `REDEFINE` or `END`."""
    text: str


class RunLine(NamedTuple):
    line: int
    end_line: int
    """The last of its continued lines."""
    commands: tuple[Command, ...]
    """In order. lit's `%s` and `%t` stay as written. Both arms of an `%if` are there."""


class Script(NamedTuple):
    runs: tuple[RunLine, ...] = ()
    expected_to_fail: bool = False
    """The test has an XFAIL line."""


@remembered
def lit_directives(section: Section) -> tuple[Directive, ...]:
    text = "\n".join(section.lines)
    if not any(keyword in text for keyword in ("RUN:", "XFAIL:", "DEFINE:", "END.")):
        return ()
    found = ((row, _DIRECTIVE.search(line)) for row, line in enumerate(section.lines))
    return tuple(Directive(row, match[1][:-1], match[2].strip()) for row, match in found if match)


def read_script(sections: Iterable[Section]) -> Script:
    runs: list[RunLine] = []
    definitions: dict[str, str] = {}
    expected_to_fail = False
    for line, end_line, keyword, text in _statements(sections):
        if keyword == "RUN":
            runs.append(RunLine(line, end_line, _commands(_substituted(text, definitions))))
        elif keyword == "XFAIL":
            expected_to_fail |= bool(text)
        elif (definition := _DEFINITION.match(text)) and len(definitions) < _MOST_DEFINITIONS:
            definitions[definition[1]] = definition[2].strip()
    return Script(tuple(runs), expected_to_fail)


def _statements(sections: Iterable[Section]) -> Iterator[tuple[int, int, str, str]]:
    """The first line, last line, keyword and text of each directive, joined with its continuations."""
    first, last, open_keyword = 0, 0, ""
    parts: list[str] = []
    for line, keyword, text in _until_end(sections):
        if parts and keyword != open_keyword:
            yield first, last, open_keyword, " ".join(parts)
            parts = []
        first, last, open_keyword = first if parts else line, line, keyword
        parts.append(text.removesuffix("\\"))
        if not text.endswith("\\"):
            yield first, last, keyword, " ".join(parts)
            parts = []
    if parts:
        yield first, last, open_keyword, " ".join(parts)


def _until_end(sections: Iterable[Section]) -> Iterator[tuple[int, str, str]]:
    for section in sections:
        for row, keyword, text in lit_directives(section):
            if keyword == "END":
                return
            yield section.start + row, keyword, text


def _substituted(text: str, definitions: dict[str, str]) -> str:
    """lit expands the latest definition first, so that it may use the earlier ones."""
    for name, value in reversed(definitions.items()):
        if len(text) + text.count(name) * len(value) <= _LONGEST_EXPANSION:
            text = text.replace(name, value)
    return text


@lru_cache(maxsize=1024)
def _commands(text: str) -> tuple[Command, ...]:
    """Which features lit will have is unknown, so a line counts both with all of them and with none."""
    readings = dict.fromkeys(tuple(commands_in(_decided(text, holds))) for holds in (True, False))
    return tuple(command for reading in readings for command in reading)


def _decided(text: str, holds: bool) -> str:
    """`text` with every `%if` taken as true, or as false."""
    kept: list[str] = []
    live = [True]
    position = 0
    for mark in _CONDITION_MARK.finditer(text):
        if live[-1]:
            kept.append(text[position : mark.start()])
        position = mark.end()
        if not mark["open"] and len(live) > 1:
            live.pop()
        if mark["open"] or mark["otherwise"]:
            live.append(live[-1] and holds == bool(mark["open"]))
    return "".join(kept) + text[position:]
