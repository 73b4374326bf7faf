"""Finds the few instructions of a long function that an analysis is about."""

from amdgpu_ls.isa.families import Family
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, opcodes_in
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.memo import analysis


@analysis
def exec_writes(function: MachineFunction) -> dict[MachineBlock, list[MachineInstr]]:
    """Only of the blocks that have any."""
    return {block: writes for block in function.blocks if (writes := exec_writes_in(block))}


@analysis
def exec_writes_in(block: MachineBlock) -> list[MachineInstr]:
    return [each for each in block.instructions if each.decoded.def_bits & EXEC.bits]


def instructions_of(function: MachineFunction, family: Family | set[str]) -> list[MachineInstr]:
    """Those with one of these opcodes, in text order."""
    names = {name for name in function.opcodes if name in family}
    blocks = (block for block in function.blocks if not names.isdisjoint(opcodes_in(block)))
    return [each for block in blocks for each in block.instructions if each.name in names] if names else []
