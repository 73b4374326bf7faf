"""One module per group of inlay hints. Each has a `GROUP`, which the user can turn off by name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from amdgpu_ls.discovery import collect
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.text.span import Position


class Hint(NamedTuple):
    position: Position
    """In code lines."""
    label: str
    names_operand: bool = False
    """It stands before what it names. Any other hint follows what it describes."""
    tooltip: str = ""


class Group(NamedTuple):
    name: str
    hints: Callable[[AnyContext, range], Iterable[Hint]]
    """For the code lines in the range."""


def hints(context: AnyContext, lines: range, switches: Mapping[str, bool]) -> Iterator[Hint]:
    for group in collect(__name__, "GROUP"):
        if switches.get(group.name, True):
            yield from group.hints(context, lines)
