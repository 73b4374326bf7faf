"""What inline assembly holds, in IR and MIR alike: its statements, and what its `$N` operands stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.effects import Effect, in_sequence
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import NOTHING, RegisterSet


class Role(Enum):
    OUTPUT = auto()
    INPUT = auto()
    CLOBBER = auto()


@dataclass(frozen=True, slots=True, eq=False)
class AsmOperand:
    role: Role
    constraint: str
    """In IR the code without `=`, `&`, `*` and `~`: `s`, `{v[0:1]}`, `0`. In MIR the class, or ""."""
    registers: RegisterSet = NOTHING
    """In IR those that the constraint names, and in MIR those of `machine`."""
    tied_to: int | None = None
    """The output that shares this input's register."""
    machine: tuple[Operand, ...] = ()
    """In MIR, the operands after its flag word."""
    argument: int | None = None
    """In IR, which of the call's arguments it takes."""


class AsmStatement(NamedTuple):
    """A line that may put code in the function."""

    text: str
    mnemonic: str
    """As written, in lower case. A directive keeps its dot."""
    decoded: DecodedInstr
    """Unknown for data, for a macro, and for a line that cannot be read."""
    opcode: Opcode
    """That of `decoded`, or where only the operands could not be read, one that the mnemonic may mean."""
    references: Mapping[int, tuple[int, ...]]
    """For each `$N` that it names, the operands of `decoded` that this is."""
    named: RegisterSet
    """The registers that it names, directly or through `$N`, even if it cannot be read."""
    has_label: bool
    is_certain: bool
    """False inside `.if` or `.rept`, where it may be assembled any number of times."""


@dataclass(frozen=True, slots=True, eq=False)
class InlineAssembly:
    statements: tuple[AsmStatement, ...]
    operands: tuple[AsmOperand, ...]
    """`$N` is `operands[N]`."""

    @property
    def effect(self) -> Effect:
        """None is stated unless every statement is known, and runs once."""
        code = self.statements
        if not all(each.is_certain and each.decoded.is_known and not each.opcode.is_branch for each in code):
            return ()
        return in_sequence((each.decoded.effect, each.decoded.defs) for each in code)

    def declares_write(self, registers: RegisterSet) -> bool:
        """Whether an output or a clobber overlaps them."""
        return any(
            each.role is not Role.INPUT and each.registers.overlaps(registers) for each in self.operands
        )
