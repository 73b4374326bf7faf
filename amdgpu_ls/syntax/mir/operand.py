"""Operands as MIR writes them: with the places of the names in them."""

from dataclasses import dataclass
from typing import NamedTuple

from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.machine.operands import Operand


class Mention(NamedTuple):
    """A name with its sigil, such as `%bb.1`, `%stack.0.x`, `%ir.p`, `@f` or `!3`, and where it starts."""

    text: str
    offset: int


@dataclass(slots=True, eq=False, repr=False)
class MirOperand(Operand):
    mentions: tuple[Mention, ...] = ()
    """The names in it other than a register's."""
    name_offset: int = 0
    """Where a register's name starts, after its flags."""


@dataclass(slots=True, eq=False)
class MirAccess(MemoryAccess):
    mentions: tuple[Mention, ...]
    """Their offsets count from the `::`."""
