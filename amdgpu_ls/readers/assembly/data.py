"""The contents of a variable in assembly."""

from collections.abc import Iterable
from itertools import dropwhile
from typing import NamedTuple

from amdgpu_ls.syntax.asm.expressions import evaluate
from amdgpu_ls.syntax.asm.lines import statements_in
from amdgpu_ls.syntax.asm.values import MisfitError

_SIZES = {".byte": 1, ".short": 2, ".long": 4, ".int": 4, ".quad": 8}
_MOST_BYTES = 1 << 22


class Datum(NamedTuple):
    size: int
    number: int
    symbol: str = ""
    """Whose address is added."""


def read_data(lines: Iterable[str], name: str) -> tuple[Datum, ...] | None:
    """From its label to its `.size`. None if it is not there, or holds what is not read."""
    data: list[Datum] = []
    for statement in dropwhile(
        lambda each: all(label.name != name for label in each.labels), statements_in([*lines])
    ):
        directive, rest = statement.directive or (statement.text, "")
        if directive == ".size":
            return tuple(data) if sum(each.size for each in data) <= _MOST_BYTES else None
        if directive and directive != ".zero" and directive not in _SIZES:
            return None
        try:
            values = [evaluate(each) for each in rest.split(",") if directive]
        except MisfitError:
            return None
        for value in values:
            if isinstance(value, int):
                data.append(
                    Datum(_SIZES[directive], value) if directive in _SIZES else Datum(max(value, 0), 0)
                )
            elif directive in _SIZES and value.name and not value.relocation:
                data.append(Datum(_SIZES[directive], value.offset, value.name))
            else:
                return None
    return None
