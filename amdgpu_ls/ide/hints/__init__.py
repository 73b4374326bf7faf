"""One module per group of inlay hints. Each has a `GROUP`, which the user can switch by name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from amdgpu_ls.discovery import collect
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.text.span import Position


class Worth(IntEnum):
    """Where a line has no room for all its hints, the least worth go first."""

    NAME_OF_DECODED = auto()
    ADDRESS_SPACE = auto()
    NAME = auto()
    VALUE = auto()
    STATE = auto()
    """What an analysis says of the whole instruction."""


class Hint(NamedTuple):
    position: Position
    """In code lines."""
    label: str
    worth: Worth
    tooltip: str = ""
    brief: str = ""
    """A shorter label that says the same, for a crowded line."""

    @property
    def names_operand(self) -> bool:
        """It stands before what it names. Any other hint follows what it describes."""
        return self.worth in (Worth.NAME, Worth.NAME_OF_DECODED)


class Group(NamedTuple):
    name: str
    hints: Callable[[AnyContext, range], Iterable[Hint]]
    """For the code lines in the range."""
    is_on: bool = True
    """Unless the settings say otherwise."""


def hints(context: AnyContext, lines: range, switches: Mapping[str, bool]) -> Iterator[Hint]:
    for group in collect(__name__, "GROUP"):
        if switches.get(group.name, group.is_on):
            yield from group.hints(context, lines)
