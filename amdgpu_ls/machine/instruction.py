"""A decoded instruction at its place in a function."""

from collections.abc import Hashable, Iterator
from typing import Protocol

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.effects import Effect
from amdgpu_ls.machine.memory import MemoryAccess
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.registers import EXEC, SCC
from amdgpu_ls.text.span import Columns, Span


class SourceMap(Hashable, Protocol):
    """Where an instruction's pieces are on its line. Each reader has its own."""

    @property
    def extent(self) -> Columns: ...

    @property
    def name_extent(self) -> Columns: ...

    def operand_extent(self, index: int) -> Columns: ...


class MachineInstr(Instruction):
    """It repeats the fields of `decoded` that analyses read in their inner loops."""

    __slots__ = ("bundle", "decoded", "defs", "explicit", "name", "opcode", "operands", "source", "uses")

    def __init__(
        self, decoded: DecodedInstr, source: SourceMap, line: int, bundle: "MachineInstr | None" = None
    ) -> None:
        self.decoded, self.source, self.line = decoded, source, line
        self.name, self.opcode = decoded.name, decoded.opcode
        self.operands, self.explicit = decoded.operands, decoded.explicit
        self.defs, self.uses = decoded.defs, decoded.uses
        self.bundle = bundle
        """For an instruction inside a bundle, the one that heads it."""

    @property
    def is_known(self) -> bool:
        return self.decoded.is_known

    @property
    def is_phi(self) -> bool:
        return self.decoded.is_phi

    @property
    def is_inline_asm(self) -> bool:
        return self.decoded.is_inline_asm

    @property
    def is_debug(self) -> bool:
        return self.decoded.is_debug

    @property
    def is_annotation(self) -> bool:
        return self.decoded.is_annotation

    @property
    def is_term_variant(self) -> bool:
        """Such as `S_MOV_B64_term`: a plain instruction that is a terminator only to keep spills above it."""
        return self.name.endswith("_term")

    @property
    def writes_scc(self) -> bool:
        return any(result.overlaps(SCC) for result in self.defs)

    @property
    def writes_exec(self) -> bool:
        return bool(self.decoded.def_bits & EXEC.bits)

    @property
    def effect(self) -> Effect:
        return self.decoded.effect

    @property
    def memory(self) -> tuple[MemoryAccess, ...]:
        return self.decoded.memory

    @property
    def intrinsic_name(self) -> str:
        """Of a generic call, or ""."""
        return next((each.name for each in self.operands if each.kind is OperandKind.INTRINSIC), "")

    @property
    def incoming(self) -> Iterator[tuple[Operand, Operand]]:
        """For a phi, each value with its block."""
        return zip(self.operands[1::2], self.operands[2::2], strict=False)

    def operand(self, name: str) -> Operand | None:
        return self.decoded.operand(name)

    @property
    def span(self) -> Span:
        return Span.on_line(self.line, *self.source.extent)

    @property
    def name_span(self) -> Span:
        return Span.on_line(self.line, *self.source.name_extent)

    def operand_span(self, index: int) -> Span:
        return Span.on_line(self.line, *self.source.operand_extent(index))

    def span_of(self, operand: Operand) -> Span:
        """Equal operands share one object, so this is the first of them. One not written has the opcode's."""
        is_written = operand in self.operands
        return self.operand_span(self.operands.index(operand)) if is_written else self.name_span

    def __repr__(self) -> str:
        return f"<{self.name} on code line {self.line}>"
