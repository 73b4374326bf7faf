"""What IR and MIR share: functions, blocks and the edges between them. Spans count code lines."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, count
from operator import attrgetter, ne
from typing import Any, Generic, Self, TypeVar

from amdgpu_ls.text.problem import Problem
from amdgpu_ls.text.span import Span

_LINE = attrgetter("line")
_FIRST_LINE = attrgetter("span.line")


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
    memo: dict[object, Any] = field(default_factory=dict)
    """A block outlives edits to other blocks, so this holds no position, and nothing of their code."""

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
        return [*chain.from_iterable(map(attrgetter("instructions"), self.blocks))]

    @property
    def has_parse_error(self) -> bool:
        return any(map(attrgetter("has_parse_error"), self.blocks))

    def instructions_in(self, lines: range) -> list[Inst]:
        first, stop = (bisect_left(self.instructions, line, key=_LINE) for line in (lines.start, lines.stop))
        return self.instructions[first:stop]

    def instruction_at(self, line: int) -> Inst | None:
        after = bisect_right(self.instructions, line, key=_LINE)
        if after and self.instructions[after - 1].span.end_line >= line:
            return self.instructions[after - 1]
        return None

    def edited_block(self, lines: tuple[str, ...], end: int) -> "BlockEdit[Inst] | None":
        """The one block that `lines` change. The last one reaches to line `end`.

        None if its first line has changed, or if there is a syntax error anywhere else.
        """
        changed = next(compress(count(), map(ne, lines, self.lines)), 0)
        if not (after := bisect_left(self.blocks, changed, key=_FIRST_LINE)):
            return None
        block, shift = self.blocks[after - 1], len(lines) - len(self.lines)
        own = range(block.span.line, self.blocks[after].span.line if after < len(self.blocks) else end)
        if not block.span.end_line < changed <= min(own.stop, own.stop + shift):
            return None
        if lines[own.stop + shift :] != self.lines[own.stop :]:
            return None
        return BlockEdit(self, block, own, shift) if all(p.span.line in own for p in self.problems) else None


@dataclass(frozen=True)
class BlockEdit(Generic[Inst]):
    """An edit within one block. Only that is read again, and all pass to the new function, edges and all."""

    function: Function[Inst]
    block: Block[Inst]
    lines: range
    """The block's, before the edit."""
    shift: int
    """How far down the lines below it have moved."""

    @property
    def new_lines(self) -> range:
        return range(self.lines.start, self.lines.stop + self.shift)

    def blocks_with(self, new: Block[Inst]) -> list[Block[Inst]]:
        """The block takes the code of `new`. All are changed in place, so `function` is then spent."""
        block, blocks = self.block, self.function.blocks
        block.span, block.has_parse_error = new.span, new.has_parse_error
        block.instructions, block.memo = [], {}
        for instruction in new.instructions:
            block.append(instruction)
        for below in blocks[block.index + 1 :] if self.shift else ():
            below.span = below.span.shifted(self.shift)
            for instruction in below.instructions:
                instruction.line += self.shift
        return blocks
