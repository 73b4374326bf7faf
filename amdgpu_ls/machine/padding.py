"""Making the instructions that only wait: for a fix to print, and for an analysis to go on as if it had."""

from dataclasses import replace

from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Wait, wait_encodings
from amdgpu_ls.machine.decoded import DecodedInstr, decode
from amdgpu_ls.machine.operands import immediate_operand, register_operand


def build(target: Target, name: str, *explicit: str | int, is_undef: bool = False) -> DecodedInstr:
    """Each operand is an integer or a physical register. `is_undef` goes for the registers that it reads."""
    known = opcode(name) or UNKNOWN
    operands = (
        immediate_operand(each)
        if isinstance(each, int)
        else replace(
            register_operand(each, is_def=at < known.def_count), is_undef=is_undef and at >= known.def_count
        )
        for at, each in enumerate(explicit)
    )
    return decode(name, known, tuple(operands), target)


def waits_for(wait: Wait, target: Target) -> list[DecodedInstr]:
    """The instructions that llc would use, on a known processor."""
    return [
        build(
            target,
            name,
            *["$sgpr_null"] * (len((opcode(name) or UNKNOWN).operands) - 1),
            counts,
            is_undef=True,
        )
        for name, counts in wait_encodings(wait, target)
    ]


def nops(wait_states: int, target: Target) -> list[DecodedInstr]:
    most = longest_nop(target)
    return [build(target, "S_NOP", min(left, most) - 1) for left in range(wait_states, 0, -most)]


def longest_nop(target: Target) -> int:
    return 16 if (target.generation or 0) >= 9 else 8
