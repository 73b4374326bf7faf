"""Hazards that LLVM pads and that no rule here finds, with the instructions that they may concern."""

from typing import NamedTuple

from amdgpu_ls.analysis.hazards import kinds as k
from amdgpu_ls.analysis.hazards.roles import Test, one_of
from amdgpu_ls.analysis.hazards.rules import Processors, generations, having
from amdgpu_ls.machine.decoded import DecodedInstr

_MODE = 1  # the whole operand, as LLVM pads no other form


class Unchecked(NamedTuple):
    name: str
    on: Processors
    concerns: Test


def _shifts_by_last_of_block(instr: DecodedInstr) -> bool:
    amount = instr.operand("src0") if instr.name.endswith(("REV_B64_e64", "REV_I64_e64")) else None
    number = amount.name.removeprefix("$vgpr") if amount else ""
    return number.isdecimal() and int(number) % 8 == 7


def _sets_mode(instr: DecodedInstr) -> bool:
    return bool(k.kinds_of(instr) & k.SETREG) and instr.immediate("simm16") == _MODE


def _reads_scratch_base(instr: DecodedInstr) -> bool:
    return any(use.name.startswith("$src_flat_scratch_base") for use in instr.uses)


UNCHECKED = (
    Unchecked("a stale vcc flag after a scalar load", generations(6, 7), one_of(k.VCC_BRANCH)),
    Unchecked(
        "a 64-bit shift by the last VGPR of a block",
        having("gfx90a-insts", but_not="gfx940-insts"),
        _shifts_by_last_of_block,
    ),
    Unchecked("the priority of exports", having("required-export-priority"), one_of(k.EXPORT)),
    Unchecked("a read of the scratch base", having("globally-addressable-scratch"), _reads_scratch_base),
    Unchecked("setting the mode register", having("gfx1250-insts"), _sets_mode),
)
