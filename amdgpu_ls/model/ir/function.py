"""An IR function: its header, its blocks and the names that it defines."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from amdgpu_ls.blocks import Block, Function
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.model.ir.mentions import Mention, mentions_in
from amdgpu_ls.syntax.ir.cutter import Cut
from amdgpu_ls.syntax.ir.forms import Attributes, ValueKind
from amdgpu_ls.text.span import Position, Span

IrBlock = Block[IrInstruction]

_LINE = attrgetter("line")


@dataclass(frozen=True, eq=False, slots=True)
class Argument:
    name: str
    """Without `%`. One with no name has its number."""
    index: int
    type: str
    attributes: Attributes
    span: Span
    """Its name, or else its type."""


@dataclass(eq=False, repr=False)
class IrFunction(Function[IrInstruction]):
    calling_convention: str = "ccc"
    result_type: str = ""
    arguments: list[Argument] = field(default_factory=list)
    attributes: Attributes = field(default_factory=dict)
    """Those on the header, where a group is a key such as `#0`. `Module` resolves the groups."""
    has_damaged_header: bool = False
    values: dict[str, IrInstruction | Argument] = field(default_factory=dict)
    """In no order."""
    labels: dict[str, IrBlock] = field(default_factory=dict)
    """In the order of the text."""
    redefinitions: list[tuple[str, Span, Span]] = field(default_factory=list)
    """Each name that is defined again, with that place and the first."""
    damaged_names: set[str] = field(default_factory=set)
    """The results of lines that did not parse."""
    unfinished_names: tuple[str, ...] = ()
    """Lines that hold only the start of a result's or a label's name."""
    cuts: list[Cut] = field(default_factory=list)
    """All its statements, with labels, debug records and those that did not parse."""
    other_cuts: list[Cut] = field(default_factory=list)
    """Those that are no instruction, label or `}`: its header, debug records and failures, in no order."""
    next_numbers: list[int] = field(default_factory=list)
    """The number that is due at the top of each block, and at the end."""
    has_clashing_names: bool = False
    """A name repeats or a number falls, even if only after a line that did not parse."""

    def definition(self, value: str | Operand) -> IrInstruction | Argument | None:
        """Of a local, given as an operand or by its name without `%`."""
        if isinstance(value, str):
            return self.values.get(value)
        return self.values.get(value.name) if value.kind is ValueKind.LOCAL else None

    def users(self, name: str) -> list[IrInstruction]:
        return self._users.get(name, [])

    def may_define(self, name: str) -> bool:
        """Whether there is such a value or block, or may be on a line that did not parse."""
        return (
            name in self.values
            or name in self.labels
            or name in self.damaged_names
            or name.startswith(self.unfinished_names)
            or self.has_damaged_header
            or (name.isdigit() and self.has_parse_error)
        )

    @cached_property
    def mentions(self) -> list[Mention]:
        """Every name that is written in the statements that parse, in order."""
        return list(mentions_in(self.cuts))

    def mention_at(self, position: Position) -> Mention | None:
        first, stop = (find(self.cuts, position.line, key=_LINE) for find in (bisect_left, bisect_right))
        near = mentions_in(self.cuts[max(first - 1, 0) : stop])  # the one before may reach into the line
        return next((mention for mention in near if mention.span.touches(position)), None)

    @cached_property
    def _users(self) -> dict[str, list[IrInstruction]]:
        users: dict[str, list[IrInstruction]] = {}
        for instruction in self.instructions:
            for operand in instruction.operands:
                if operand.kind is ValueKind.LOCAL:
                    known = users.setdefault(operand.name, [])
                    if not known or known[-1] is not instruction:
                        known.append(instruction)
        return users


def has_label(block: IrBlock) -> bool:
    """LLVM starts a block without one at the entry, and after any terminator."""
    return not block.instructions or block.instructions[0].span != block.span
