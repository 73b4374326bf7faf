"""Cuts assembly into statements: comments go, and labels are set apart."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_COMMENT = re.compile(r'"(?:[^"\\\n]|\\[^\n])*+"?|/\*.*?(?:\*/|\Z)|;[^\n]*+|//[^\n]*+', re.DOTALL)
_NOT_NEWLINE = re.compile(r"[^\n]")
_LABEL = re.compile(r'\s*+((?:\$\{:\w+\}|[\w.$])++|"[^"]*+")[ \t]*+:(?!:)')
_ASSIGNMENT = re.compile(r"([\w.$]++)\s*+=(?!=)(.*)")


class Label(NamedTuple):
    name: str
    column: int


class Statement(NamedTuple):
    line: int
    column: int
    text: str
    """An instruction, a directive or an assignment. Empty if the line has only labels."""
    labels: tuple[Label, ...]

    @property
    def directive(self) -> tuple[str, str] | None:
        """Its name and the rest. `x = 1` is `.set x, 1`."""
        if "=" in self.text and (found := _ASSIGNMENT.fullmatch(self.text)):
            return ".set", f"{found[1]},{found[2]}"
        if not self.text.startswith("."):
            return None
        name, *rest = self.text.split(None, 1)
        return name.lower(), "".join(rest)


def without_comments(text: str) -> str:
    """The code keeps its lines and columns. Lines end in a line feed."""
    return _COMMENT.sub(_blanked, text)


def statements(text: str) -> Iterator[Statement]:
    return statements_in(without_comments(text).split("\n"))


def statements_in(code: Iterable[str]) -> Iterator[Statement]:
    """One to a line, as `;` starts a comment in AMDGPU assembly."""
    found = (statement_on(line, number) for number, line in enumerate(code) if line)
    return (each for each in found if each.text or each.labels)


def statement_on(line: str, number: int) -> Statement:
    """The line has no comment."""
    labels, start = [], 0
    while ":" in line and (found := _LABEL.match(line, start)):
        labels.append(Label(found[1].strip('"'), found.start(1) + found[1].startswith('"')))
        start = found.end()
    code = line[start:].lstrip()
    return Statement(number, len(line) - len(code), "" if code[:1] == "#" else code.rstrip(), tuple(labels))


def _blanked(found: re.Match[str]) -> str:
    text = found[0]
    return text if text[0] == '"' else _NOT_NEWLINE.sub(" ", text) if text.startswith("/*") else ""
