"""How the tables pick an instruction out, and the registers by which it takes part in a hazard."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.kinds import Kinds, kinds_of
from amdgpu_ls.isa.waits import Counter
from amdgpu_ls.machine import registers
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis

Bits = int
"""The `bits` of a `RegisterSet`, and above them any marks."""
Test = Callable[[DecodedInstr], object]

VCC, EXEC, M0 = registers.VCC.bits, registers.EXEC.bits, registers.M0.bits
SGPRS, AGPRS, VGPRS = registers.SGPRS.bits, registers.AGPRS.bits, registers.VGPRS.bits
LDS_DIRECT = registers.physical("$lds_direct").bits
SCALARS = SGPRS | VCC | EXEC | M0
VECTORS = AGPRS | VGPRS
ALL = SCALARS | VECTORS | LDS_DIRECT


def mark(number: int) -> Bits:
    """It stands for no register, so that a rule can match instructions by something else."""
    return 1 << ALL.bit_length() + number % 64


ITSELF = mark(0)


class Role(NamedTuple):
    """Rules that share one share the search for its instructions."""

    kinds: Kinds
    registers: Callable[[DecodedInstr], Bits]
    unless: Kinds = 0

    def suits(self, kinds: Kinds) -> bool:
        return bool(kinds & self.kinds and not kinds & self.unless)

    def of(self, instruction: DecodedInstr) -> Bits:
        return self.registers(instruction) if self.suits(kinds_of(instruction)) else 0


@cache
def writes(kinds: Kinds, among: Bits = ALL, *, unless: Kinds = 0) -> Role:
    return Role(kinds, lambda instr: instr.writes.bits & among, unless)


@cache
def reads(kinds: Kinds, among: Bits = ALL, *, unless: Kinds = 0) -> Role:
    return Role(kinds, lambda instr: instr.reads.bits & among, unless)


def touches(kinds: Kinds, among: Bits = ALL) -> Role:
    return Role(kinds, lambda instr: (instr.reads.bits | instr.writes.bits) & among)


def operand(kinds: Kinds, name: str, *, unless: Kinds = 0) -> Role:
    return Role(kinds, lambda instr: instr.registers(name).bits & ALL, unless)


def runs(kinds: Kinds, needing: Bits = ITSELF, *, unless: Kinds = 0, when: Test = bool) -> Role:
    """For an instruction that plays its part whatever its operands are."""
    return Role(kinds, lambda instr: needing if when(instr) else 0, unless)


def one_of(kinds: Kinds, *, or_wait: Counter | None = None) -> Test:
    return lambda instr: kinds_of(instr) & kinds or (or_wait and drains(instr, or_wait))


def drains(instruction: DecodedInstr, *counters: Counter) -> bool:
    wait = wait_of(instruction, instruction.target) if instruction.opcode.is_salu else None
    return wait is not None and all(wait.get(counter) == 0 for counter in counters)


@analysis
def sources(instruction: DecodedInstr) -> Bits:
    """Its explicit reads."""
    found = 0
    for each in instruction.explicit:
        if not (each.is_def or each.is_undef):
            found |= each.registers.bits
    return found & ALL


@analysis
def wait_states(instruction: DecodedInstr) -> int:
    """Those that it gives to the instructions around it."""
    kinds = kinds_of(instruction)
    return max(instruction.immediate("simm16") or 0, 0) + 1 if kinds & k.NOP else 1 if kinds & k.ANY else 0


def valus(instruction: DecodedInstr) -> int:
    return 1 if instruction.opcode.is_valu else 0
