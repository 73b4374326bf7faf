"""A machine function with what only MIR has: YAML fields and the headers of blocks."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.function_info import FunctionInfo
from amdgpu_ls.machine.registers import RegisterSet, physical
from amdgpu_ls.readers.mir.function_info import read_function_info
from amdgpu_ls.syntax.mir.fields import Node
from amdgpu_ls.syntax.mir.statement import Statement
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.text.span import Span

Named = tuple[str, Span]
DecodedLine = tuple[tuple[Statement, DecodedInstr | None], ...]


@dataclass(eq=False)
class BlockHeader:
    """What a block says of itself above its instructions."""

    ir_name: str = ""
    """The `entry` of `bb.0.entry`."""
    attributes: tuple[str, ...] = ()
    mentions: list[Named] = field(default_factory=list)
    """The `%ir-block` names among the attributes."""
    successors: list[Named] | None = None
    """None with no `successors:` line; the edges are then inferred as LLVM does."""
    successors_span: Span | None = None
    liveins: list[Named] = field(default_factory=list)
    last_line: int = 0
    memo: dict[object, Any] = field(default_factory=dict)

    @property
    def ir_block(self) -> str:
        """The name or number of the IR block that it comes from, or ""."""
        mentioned = (name.removeprefix("%ir-block.") for name, _ in self.mentions)
        return self.ir_name or unquoted(next(mentioned, ""))

    @property
    def live_names(self) -> list[str]:
        return [name for name, _ in self.liveins]

    def move(self, lines: int) -> None:
        for listed in (self.mentions, self.successors or [], self.liveins):
            listed[:] = [(name, span.shifted(lines)) for name, span in listed]
        self.successors_span = self.successors_span and self.successors_span.shifted(lines)
        self.last_line += lines


class Field(NamedTuple):
    line: int
    """The code line of its key, from which the spans in `value` count."""
    value: Node


@dataclass(eq=False, repr=False, kw_only=True)
class MirFunction(MachineFunction):
    is_dump: bool
    """It is in the form that LLVM prints between passes, which lists every edge and has few fields."""
    headers: dict[MachineBlock, BlockHeader] = field(default_factory=dict)
    fields: dict[str, Field] = field(default_factory=dict)
    body: range = range(0)
    """The code lines below `body:`."""
    unread_lines: list[int] = field(default_factory=list)
    """The body's code lines that did not parse."""
    decoded_lines: dict[str, DecodedLine] = field(default_factory=dict)
    """By their text. After an edit the next reading starts from these, however long the function is."""

    @cached_property
    def info(self) -> FunctionInfo:
        fields = {key: each.value for key, each in self.fields.items()}
        return read_function_info(fields, self.target.generation)

    @cached_property
    def live_ins(self) -> dict[MachineBlock, list[RegisterSet]] | None:
        if not self.tracks_liveness:
            return None
        return {
            block: [physical(name) for name, _ in header.liveins] for block, header in self.headers.items()
        }

    @cached_property
    def ir_blocks(self) -> dict[MachineBlock, str]:
        return {block: header.ir_block for block, header in self.headers.items()}

    @property
    def tracks_liveness(self) -> bool:
        return self.setting("tracksRegLiveness") == "true"

    def setting(self, key: str, *path: str) -> str:
        """A scalar in the YAML fields, or "" when it is absent."""
        node = self.fields[key].value if key in self.fields else None
        for step in path:
            node = node.get(step) if node else None
        return node.text if node else ""

    def items(self, key: str) -> list[Node]:
        """The entries of a list such as `stack` or `registers`."""
        return self.fields[key].value.children if key in self.fields else []

    def header_end(self, block: MachineBlock) -> Span:
        return self.line_span(self.headers[block].last_line)
