"""A machine instruction at its place in a function."""

from collections.abc import Iterator

from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode
from amdgpu_ls.model.blocks import Instruction
from amdgpu_ls.syntax.mir.operand import MemoryAccess, Mention, Operand, OperandKind
from amdgpu_ls.syntax.mir.statement import Operation
from amdgpu_ls.text.span import Span


class MirInstruction(Instruction):
    __slots__ = ("bundle", "defs", "explicit", "name", "opcode", "operands", "syntax", "uses")

    def __init__(self, syntax: Operation, line: int, bundle: "MirInstruction | None") -> None:
        self.syntax = syntax
        self.line = line
        self.name = syntax.name
        self.opcode: Opcode = syntax.opcode or UNKNOWN
        self.operands = syntax.operands
        """Results first, as LLVM numbers them, with the implicit ones that are written."""
        self.explicit, self.defs = syntax.explicit, syntax.defs
        self.uses = syntax.uses
        """The registers that it reads, `undef` ones included. Equal instructions share these lists."""
        self.bundle = bundle
        """For an instruction inside braces, the one before the opening brace."""

    @property
    def is_known(self) -> bool:
        return self.opcode is not UNKNOWN

    @property
    def is_phi(self) -> bool:
        return self.name in ("PHI", "G_PHI")

    @property
    def is_inline_asm(self) -> bool:
        return self.name in ("INLINEASM", "INLINEASM_BR")

    @property
    def is_debug(self) -> bool:
        return self.name[:4] == "DBG_"

    @property
    def is_term_variant(self) -> bool:
        """Such as `S_MOV_B64_term`: a plain instruction that is a terminator only to keep spills above it."""
        return self.name.endswith("_term")

    @property
    def writes_scc(self) -> bool:
        return any(result.name == "$scc" for result in self.defs)

    @property
    def intrinsic_name(self) -> str:
        """Of a generic call, or ""."""
        return next((each.name for each in self.operands if each.kind is OperandKind.INTRINSIC), "")

    @property
    def incoming(self) -> Iterator[tuple[Operand, Operand]]:
        """For a phi, each value with its block."""
        return zip(self.operands[1::2], self.operands[2::2], strict=False)

    @property
    def memory(self) -> tuple[MemoryAccess, ...]:
        return self.syntax.memory

    def operand(self, name: str) -> Operand | None:
        """By its name in LLVM's tables, such as `src0` or `vdata`."""
        index = self.opcode.index_of(name)
        if index is None or index >= len(self.operands) or self.operands[index].is_implicit:
            return None
        return self.operands[index]

    def attachment(self, key: str) -> Operand | None:
        return next((attached for attached in self.syntax.attachments if attached.name == key), None)

    @property
    def span(self) -> Span:
        return Span.on_line(self.line, self.syntax.start, self.syntax.end)

    @property
    def name_span(self) -> Span:
        return Span.on_line(self.line, self.syntax.name_column, self.syntax.name_column + len(self.name))

    def operand_span(self, index: int) -> Span:
        column = self.syntax.columns[index]
        return Span.on_line(self.line, column, column + len(self.operands[index].text))

    def register_span(self, index: int) -> Span:
        """The operand's register alone, without flags, sub-register or class."""
        operand = self.operands[index]
        column = self.syntax.columns[index] + operand.name_offset
        end = self.syntax.columns[index] + len(operand.text)
        return Span.on_line(self.line, column, min(column + len(operand.name), end))

    def span_of(self, operand: Operand) -> Span:
        """Equal operands share one object, so this is the first of them."""
        return self.operand_span(self.operands.index(operand))

    def mentions(self) -> Iterator[tuple[str, Span]]:
        """Every name in it but registers and the opcode: blocks, stack objects, globals, IR values."""
        syntax = self.syntax
        for operand, column in zip((*syntax.operands, *syntax.attachments), syntax.columns, strict=True):
            for mention in operand.mentions:
                yield placed(mention, self.line, column)
        for access in syntax.memory:
            for mention in access.mentions:
                yield placed(mention, self.line, syntax.memory_column)

    def __repr__(self) -> str:
        return f"<{self.name} on code line {self.line}>"


def placed(mention: Mention, line: int, column: int = 0) -> tuple[str, Span]:
    start = column + mention.offset
    return mention.text, Span(line, start, line, start + len(mention.text))
