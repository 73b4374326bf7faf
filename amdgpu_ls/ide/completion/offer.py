"""What can be written at a place, before it is narrowed to what the user has typed."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.quoting import ir_spelling
from amdgpu_ls.ide.reference import intrinsic_signature
from amdgpu_ls.isa.intrinsics import intrinsic, intrinsic_names

_WORD = re.compile(r"[%@!#]?[-\w$.]*")


class Category(Enum):
    OPCODE = auto()
    VALUE = auto()
    BLOCK = auto()
    FUNCTION = auto()
    TYPE = auto()
    KEY = auto()
    KEYWORD = auto()
    CHOICE = auto()


class Blank(NamedTuple):
    """A part of the inserted text that the user goes on to fill in."""

    text: str


Text = Sequence[str | Blank]


class Offer(NamedTuple):
    """Details and text are worked out only for the few names that are shown."""

    category: Category
    names: Sequence[str]
    detail: Callable[[str], str] | None = None
    text: Callable[[str], Text] | None = None


class Place(NamedTuple):
    """The offers, best first, replace the line from `start` to the end of the word under the cursor."""

    start: int
    offers: list[Offer]
    end: int | None = None
    """Where they replace less or more than that."""


def word_end(cursor: Cursor, start: int) -> int:
    """Of the word that starts at that column, if the cursor is not past it."""
    word = _WORD.match(cursor.line_text, start)
    return max(word.end() if word else start, cursor.position.column)


def words(category: Category, names: str | frozenset[str]) -> Offer:
    return Offer(category, names.split() if isinstance(names, str) else sorted(names))


def module_symbols(cursor: Cursor, sigil: str, category: Category) -> Offer:
    spelt = {
        sigil + ir_spelling(name[1:]): name
        for name in sorted(cursor.module.symbols(), key=len)
        if name[0] == sigil and name[1:]
    }

    def definition(name: str) -> str:
        declaration = cursor.module.declaration(spelt[name])
        return " ".join(declaration.text[:200].split()) if declaration else ""

    return Offer(category, list(spelt), definition)


def intrinsics() -> Offer:
    def signature(name: str) -> str:
        known = intrinsic(name[1:])
        return intrinsic_signature(known) if known else ""

    return Offer(Category.FUNCTION, _intrinsics_by_use(), signature)


@cache
def _intrinsics_by_use() -> list[str]:
    """AMD's first. Then the shortest, which puts those of no target before those of others."""
    names = sorted(intrinsic_names(), key=lambda name: (not name.startswith("llvm.amdgcn."), name.count(".")))
    return [f"@{name}" for name in names]
