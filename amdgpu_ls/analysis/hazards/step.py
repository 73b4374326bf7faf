"""One instruction as the hardware sees it, whether it is written in MIR or in inline assembly."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from amdgpu_ls.analysis.hazards.kinds import UNREADABLE, Kinds
from amdgpu_ls.analysis.hazards.registers import ALL, HIGH_LANES, Registers, registers_of
from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode
from amdgpu_ls.isa.registers import register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, Wait

# Among the modifiers of a source.
SELECTS_SOURCE_HALF, SELECTS_RESULT_HALF = 4, 8


@dataclass(slots=True, eq=False)
class Step:
    """It has no position, so equal instructions share one."""

    name: str
    opcode: Opcode
    target: Target
    kinds: Kinds
    states: int = 1
    """The wait states that it gives to those around it."""
    sources: Registers = 0
    results: Registers = 0
    reads: Registers = 0
    """`sources`, and what the opcode reads without naming it, but no operand that only serves liveness."""
    writes: Registers = 0
    operands: Mapping[str, Registers] = field(default_factory=dict)
    """Those that are registers, by name. An `undef` one is there, and empty."""
    numbers: Mapping[str, int] = field(default_factory=dict)
    wait: Wait = field(default_factory=dict)
    memo: dict[object, Any] = field(default_factory=dict)

    def operand(self, name: str) -> Registers:
        return self.operands.get(name, 0)

    def number(self, name: str) -> int:
        return self.numbers.get(name, 0)

    def drains(self, counter: Counter) -> bool:
        return self.wait.get(counter) == 0


@cache
def unreadable(target: Target) -> Step:
    return Step("", UNKNOWN, target, UNREADABLE)


@cache
def implied(names: tuple[str, ...], wave_size: int | None) -> Registers:
    """The registers in an opcode's list of implicit ones. In wave32, vcc and exec mean their low halves."""
    found = registers_of(part for name in names if (named := register(name)) for part in named.parts)
    return found & (ALL ^ HIGH_LANES) if wave_size == 32 else found
