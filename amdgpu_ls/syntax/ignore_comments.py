"""Comments that turn codes off: `amdgpu-ls: ignore[a, b]` for a line, and `ignore-file[a, b]`."""

import re
from collections.abc import Iterator, Sequence

from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.comments import yaml_keys, yaml_margin
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Edit, Span

_MARK = "amdgpu-ls:"
_DIRECTIVE = re.compile(rf"(?:[;#]|//)\s*+{_MARK}\s*+(ignore|ignore-file)\s*+\[([-\w,\s]*+)\]")
_BEFORE_COMMENT = re.compile(r'(?:[^";#/]++|/(?!/)|#\d|"[^"]*+"?)*+')  # `#0` is an attribute group
_CODE = re.compile(r"[-\w]+")
_LEADERS = (";", "#", "//")
_MOST_STACKED = 32


def ignored_in_file(section: Section) -> frozenset[str]:
    if not section.has_any(_MARK):
        return frozenset()
    return frozenset(code for line in section.lines for code in _codes(line, "ignore-file"))


def ignored_on(lines: Sequence[str], line: int) -> Iterator[str]:
    """By its own comment, and by those that stand alone directly above it."""
    yield from _codes(lines[line], "ignore")
    for above in reversed(lines[max(0, line - _MOST_STACKED) : line]):
        if _MARK not in above or not above.lstrip().startswith(_LEADERS):
            break
        yield from _codes(above, "ignore")


def named_codes(section: Section) -> Iterator[tuple[str, Span]]:
    """With their places in the section's own lines."""
    for row, line in enumerate(section.lines if section.has_any(_MARK) else ()):
        for directive in _directives(line):
            for code in _CODE.finditer(line, *directive.span(2)):
                yield code[0], Span.on_line(row, *code.span())


def ignoring(code: str, section: Section, line: int) -> Edit:
    """Adds the comment above a line of the file."""
    text = section.lines[line - section.start]
    indentation = text[: len(text) - len(text.lstrip(" \t"))]
    comment = f"{indentation}{_leader(section, line - section.start)} {_MARK} ignore[{code}]\n"
    return Edit(Span(line, 0, line, 0), comment)


def _codes(line: str, word: str) -> Iterator[str]:
    return (code for found in _directives(line) if found[1] == word for code in _CODE.findall(found[2]))


def _directives(line: str) -> Iterator[re.Match[str]]:
    if _MARK in line and (code := _BEFORE_COMMENT.match(line)):
        yield from _DIRECTIVE.finditer(line, code.end())


def _leader(section: Section, row: int) -> str:
    """YAML's comments start with `#`, and those in IR, in a body and in assembly with `;`."""
    if section.is_ir or isinstance(section, AsmSection):
        return ";"
    keys = yaml_keys(section.lines[: row + 1])
    is_at_margin = not section.lines[row][: yaml_margin(section.lines) + 1].isspace()
    return ";" if [*keys.values()][-1:] == ["body"] and not is_at_margin else "#"
