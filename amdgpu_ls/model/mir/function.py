"""A machine function: its blocks, its virtual registers and its YAML fields."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from amdgpu_ls.model.blocks import Block, Function
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.syntax.mir.fields import Node
from amdgpu_ls.syntax.mir.operand import Operand
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.text.span import Span

MirBlock = Block[MirInstruction]
Named = tuple[str, Span]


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

    @property
    def ir_block(self) -> str:
        """The name or number of the IR block that it comes from, or ""."""
        mentioned = (name.removeprefix("%ir-block.") for name, _ in self.mentions)
        return self.ir_name or unquoted(next(mentioned, ""))


class Field(NamedTuple):
    line: int
    """The code line of its key, from which the spans in `value` count."""
    value: Node


@dataclass(eq=False, repr=False)
class MirFunction(Function[MirInstruction]):
    headers: dict[MirBlock, BlockHeader]
    fields: dict[str, Field]
    unread_lines: list[int]
    """The body's code lines that did not parse."""
    is_dump: bool = False
    """It is in the form that LLVM prints between passes, which lists every edge and has few fields."""
    is_from_llc: bool = False
    """llc made it, so it leaves out nothing that people do, such as `dead` and `killed`."""

    @cached_property
    def blocks_by_name(self) -> dict[str, MirBlock]:
        return {block.name: block for block in reversed(self.blocks)}

    @cached_property
    def opcodes(self) -> frozenset[str]:
        """The names that occur, so that an analysis with nothing to do can leave at once."""
        return frozenset([instruction.name for instruction in self.instructions])

    @cached_property
    def operands(self) -> list[Operand]:
        """Each spelling once, in the order of their last occurrences. Most operands repeat."""
        written = [*chain.from_iterable([instruction.operands for instruction in self.instructions])]
        return [*dict.fromkeys(reversed(written))][::-1]

    @cached_property
    def register_classes(self) -> dict[str, str]:
        """The class or bank of each virtual register that has one. `_` is a generic one's."""
        listed = {f"%{item.text_of('id')}": item.text_of("class") for item in self.items("registers")}
        return listed | {operand.name: operand.class_name for operand in self.operands if operand.class_name}

    @cached_property
    def virtual_registers(self) -> frozenset[str]:
        """Those that instructions name."""
        return frozenset([operand.name for operand in self.operands if operand.is_virtual])

    @property
    def tracks_liveness(self) -> bool:
        return self.setting("tracksRegLiveness") == "true"

    @property
    def is_entry_function(self) -> bool:
        return self.setting("machineFunctionInfo", "isEntryFunction") == "true"

    def setting(self, key: str, *path: str) -> str:
        """A scalar in the YAML fields, or "" when it is absent."""
        node = self.fields[key].value if key in self.fields else None
        for step in path:
            node = node.get(step) if node else None
        return node.text if node else ""

    def items(self, key: str) -> list[Node]:
        """The entries of a list such as `stack` or `registers`."""
        return self.fields[key].value.children if key in self.fields else []

    def header_end(self, block: MirBlock) -> Span:
        """The last line above the block's instructions."""
        return self.line_span(self.headers[block].last_line)

    def line_span(self, line: int) -> Span:
        return Span.on_line(line, 0, len(self.lines[line]))

    def fresh_register(self, stem: str, taken: set[str]) -> str:
        """A virtual register's name that is in no use yet. It is added to `taken`."""
        name, count = f"%{stem}", 1
        while name in taken or name in self.virtual_registers:
            count += 1
            name = f"%{stem}{count}"
        taken.add(name)
        return name


def first_terminator(block: MirBlock) -> MirInstruction | None:
    """Or the head of its bundle, which LLVM takes as one instruction."""
    return next((each.bundle or each for each in block.instructions if each.opcode.is_terminator), None)
