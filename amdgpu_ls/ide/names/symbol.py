"""What a name stands for, and one place where it is written."""

from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.memo import analysis
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Span


class Space(Enum):
    """A namespace."""

    LOCAL = auto()
    """An IR function's values and labels."""
    GLOBAL = auto()
    TYPE = auto()
    GROUP = auto()
    METADATA = auto()
    COMDAT = auto()
    VIRTUAL = auto()
    PHYSICAL = auto()
    BLOCK = auto()
    STACK = auto()
    FIXED_STACK = auto()
    CONSTANT = auto()
    JUMP_TABLE = auto()
    SYMBOL = auto()
    """A label, constant or macro of assembly."""

    @property
    def sigil(self) -> str:
        return _SIGILS.get(self.name, "%")


_SIGILS = {
    "SYMBOL": "",
    "GLOBAL": "@",
    "GROUP": "#",
    "METADATA": "!",
    "COMDAT": "$",
    "PHYSICAL": "$",
    "BLOCK": "%bb.",
    "STACK": "%stack.",
    "FIXED_STACK": "%fixed-stack.",
    "CONSTANT": "%const.",
    "JUMP_TABLE": "%jump-table.",
}
IN_MODULE = (Space.GLOBAL, Space.TYPE, Space.GROUP, Space.METADATA, Space.COMDAT)


class Symbol(NamedTuple):
    space: Space
    name: str
    """Without sigil or quotes, but `%"0"` is not `%0` and keeps them."""
    function: str = ""
    """The IR function that a local belongs to."""

    def __str__(self) -> str:
        return self.space.sigil + self.name

    @property
    def is_numbered(self) -> bool:
        return self.name.isascii() and self.name.isdigit()


class Role(Enum):
    USE = auto()
    DEFINITION = auto()
    """Also a write to a register."""
    DECLARATION = auto()
    """What stands for the definition where there is none: a `registers:` entry, or a `name:`."""


class Spelling(Enum):
    PLAIN = auto()
    """Quoted as in IR, where the name needs it."""
    SUFFIX = auto()
    """The `x` of `bb.0.x` or `%stack.0.x`, which cannot be quoted."""
    YAML = auto()
    STRING = auto()
    """Always quoted, as in a summary entry."""
    IMPLIED = auto()
    """A bare `comdat`, which means the one that is named like its global."""
    PLACE = auto()
    """The number in `scavengeFI`, which llc takes for a place in the list and not for an id."""


class Occurrence(NamedTuple):
    symbol: Symbol
    span: Span
    """With its sigil, in code lines."""
    name_column: int
    role: Role = Role.USE
    spelling: Spelling = Spelling.PLAIN

    @property
    def name_span(self) -> Span:
        return self.span._replace(column=self.name_column)


class Found(NamedTuple):
    section: Section
    occurrence: Occurrence

    @property
    def span(self) -> Span:
        """In the file."""
        return self.section.to_file(self.occurrence.span)


@analysis
def code_text(section: Section) -> str:
    return "\n".join(section.code.lines)
