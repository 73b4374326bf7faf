"""Waits that stand among a block's terminators, and the terminators that they wait for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.analysis.cfg import instructions_before
from amdgpu_ls.analysis.exec_writes import is_exec
from amdgpu_ls.isa.waits import Counter, hard_wait_name, is_wait
from amdgpu_ls.machine.banks import is_physical_sgpr
from amdgpu_ls.machine.function import MachineBlock, first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import MirContext, is_entry_point

_MASK_READERS = ("V_CNDMASK", "V_DUAL_CNDMASK", "V_ADDC", "V_SUBB", "V_DIV_FMAS")
_VALU_FIELDS = (Counter.VA_VDST, Counter.VA_SDST, Counter.VA_VCC, Counter.VA_SSRC)


class StrayWaits(NamedTuple):
    first_terminator: MachineInstr
    """Or the head of its bundle."""
    waits: list[MachineInstr]


def stray_waits(block: MachineBlock) -> StrayWaits | None:
    """LLVM takes a bundle as one instruction, so a wait inside one is not out of place by itself."""
    terminator = first_terminator(block)
    if terminator is None:
        return None
    rest = block.instructions[terminator.index + 1 :]
    heads = {each.bundle for each in rest}
    waits = [each for each in rest if is_wait(each.name) and each.bundle is None and each not in heads]
    return StrayWaits(terminator, waits) if waits else None


def guarded_terminators(context: MirContext, wait: MachineInstr) -> list[MachineInstr]:
    """The terminators above the wait that it waits for, so that it cannot move above them."""
    if hard_wait_name(wait.name) != "S_WAITCNT_DEPCTR":
        return []  # no terminator starts a memory operation
    fields = wait_of(wait, context.target) or {}
    return [
        terminator
        for terminator in wait.block.instructions[: wait.index]
        if terminator.opcode.is_terminator
        and (
            any(field in fields for field in _VALU_FIELDS)
            if terminator.opcode.is_valu and not terminator.opcode.is_branch
            else Counter.SA_SDST in fields and _starts_scalar_hazard(context, terminator)
        )
    ]


def is_needed_before_leaving(wait: MachineInstr, writers: Sequence[MachineInstr]) -> bool:
    """Whether a successor would be too late: a later terminator reads what is guarded, or returns."""
    written = RegisterSet(part for writer in writers for operand in writer.defs for part in operand.registers)
    returns = any(
        later.opcode.is_return and not later.name.startswith("S_ENDPGM")
        for later in wait.block.instructions[wait.index + 1 :]
    )
    return bool(writers) and (returns or any(use.overlaps(written) for use in scalar_reads_after(wait)))


def scalar_reads_after(wait: MachineInstr) -> Iterator[Operand]:
    for later in wait.block.instructions[wait.index + 1 :]:
        if later.opcode.is_terminator and not later.name.startswith("S_ENDPGM"):
            yield from (use for use in later.uses if is_physical_sgpr(use) and not is_exec(use))


def _starts_scalar_hazard(context: MirContext, terminator: MachineInstr) -> bool:
    """Whether it writes an SGPR that a VALU may still be reading, or reads exec ahead of a `V_CMPX`."""
    target = context.target
    if target.has("vcmpx-exec-war-hazard"):
        return any(map(is_exec, terminator.uses))
    written = [operand for operand in terminator.defs if operand.is_virtual or is_physical_sgpr(operand)]
    if not written:
        return False
    by_pairs = target.generation != 11
    keys = {_pair_of(key) if by_pairs else key for operand in written for key, _ in operand.registers}
    return any(
        (_pair_of(key) if by_pairs else key) in keys
        for reader in instructions_before(terminator)
        if reader.opcode.is_valu and (by_pairs or reader.name.startswith(_MASK_READERS))
        for operand in reader.uses
        if not (operand.is_implicit and is_exec(operand))
        for key, _ in operand.registers
    ) or (target.generation == 12 and _may_inherit_reads(context, written))


def _may_inherit_reads(context: MirContext, written: Sequence[Operand]) -> bool:
    """On gfx12 a caller or callee may have had a VALU read any SGPR."""
    makes_calls = any(instruction.opcode.is_call for instruction in context.function.instructions)
    shares_reads = makes_calls or not is_entry_point(context)
    return shares_reads and not all(map(is_exec, written))


def _pair_of(key: str) -> str:
    number = key.removeprefix("$sgpr")
    return f"$sgpr{int(number) & ~1}" if number.isdigit() else key.removesuffix("_lo").removesuffix("_hi")
