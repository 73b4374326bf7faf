"""Finds the keys in YAML as llc lays it out, without parsing it."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, count
from typing import NamedTuple

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|(?<![^\s{,])(?P<key>[A-Za-z][\w-]*):(?=\s|$)|(?P<brace>[{}])""")
_BODY = re.compile(r" *+body *+:")


class Key(NamedTuple):
    path: str
    """Such as `frameInfo.stackSize`. A list's items add nothing: `registers.class`."""
    line: int
    column: int
    is_in_braces: bool


def before_body(lines: tuple[str, ...]) -> tuple[str, ...]:
    return lines[: next(compress(count(), map(_BODY.match, lines)), len(lines))]


def keys_in(lines: Sequence[str]) -> Iterator[Key]:
    outer: list[tuple[int, str]] = []
    """The open keys outside braces, each with its column."""
    inner: list[str] = []
    """For each open brace, its latest key."""
    for number, line in enumerate(lines):
        for token in _TOKEN.finditer(line):
            if token["brace"]:
                inner = [*inner, ""] if token["brace"] == "{" else inner[:-1]
            elif token["key"]:
                if inner:
                    inner[-1] = token["key"]
                else:
                    outer = [
                        *(each for each in outer if each[0] < token.start()),
                        (token.start(), token["key"]),
                    ]
                yield Key(
                    ".".join([*(name for _, name in outer), *inner]), number, token.start(), bool(inner)
                )
