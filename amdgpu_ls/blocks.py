"""What IR and MIR share: functions, blocks and the edges between them. Spans count code lines."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, Generic, Self, TypeVar

from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_LINE = attrgetter("line")


class Instruction:
    """Equal only to itself, so that analyses can key their facts by it."""

    __slots__ = ("block", "index", "line")

    block: "Block[Self]"
    index: int
    """Its place in `block.instructions`."""
    line: int

    @property
    def span(self) -> Span:
        raise NotImplementedError


Inst = TypeVar("Inst", bound=Instruction)


@dataclass(eq=False, repr=False)
class Block(Generic[Inst]):
    name: str
    """As a branch spells it, without `%`: `entry`, `3`, `bb.2`."""
    index: int
    """Its place in the text."""
    span: Span
    """Its label, or its first instruction when it has none."""
    instructions: list[Inst] = field(default_factory=list)
    successors: list["Block[Inst]"] = field(default_factory=list)
    predecessors: list["Block[Inst]"] = field(default_factory=list)
    has_parse_error: bool = False
    """A line of it did not parse, so what it defines, does and branches to is not fully known."""

    def append(self, instruction: Inst) -> None:
        instruction.block, instruction.index = self, len(self.instructions)
        self.instructions.append(instruction)

    def link_to(self, successor: "Block[Inst]") -> None:
        if successor not in self.successors:
            self.successors.append(successor)
            successor.predecessors.append(self)

    def __repr__(self) -> str:
        return f"<block {self.name}>"


@dataclass(eq=False, repr=False)
class Function(Generic[Inst]):
    """Built from a section's code alone: it knows neither its place in the file nor its target."""

    name: str
    span: Span
    """Its name."""
    lines: tuple[str, ...]
    blocks: list[Block[Inst]]
    problems: list[Problem]
    memo: dict[object, Any] = field(default_factory=dict, kw_only=True)

    @cached_property
    def instructions(self) -> list[Inst]:
        return [instruction for block in self.blocks for instruction in block.instructions]

    @property
    def has_parse_error(self) -> bool:
        return any(block.has_parse_error for block in self.blocks)

    def instructions_in(self, lines: range) -> list[Inst]:
        first, stop = (bisect_left(self.instructions, line, key=_LINE) for line in (lines.start, lines.stop))
        return self.instructions[first:stop]

    def instruction_at(self, line: int) -> Inst | None:
        after = bisect_right(self.instructions, line, key=_LINE)
        if after and self.instructions[after - 1].span.end_line >= line:
            return self.instructions[after - 1]
        return None
