"""A function as the hardware gets it: no meta instructions or bundle headers, and assembly spelt out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import DecodedInstr, decode
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, branch_targets
from amdgpu_ls.machine.inline_asm import AsmStatement
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.memo import analysis

ASM_START, ASM_END = (Opcode(name, (), 0, (), (), (), {}, {}) for name in ("ASMSTART", "ASMEND"))
"""They stand around inline assembly, and hold those of its declared operands that its text does not touch."""


class Place(NamedTuple):
    block: MachineBlock
    position: int
    """Among what the block emits."""

    @property
    def text_order(self) -> tuple[int, int]:
        return self.block.index, self.position


class EmittedCode(NamedTuple):
    instructions: dict[MachineBlock, list[DecodedInstr]]
    owners: dict[MachineBlock, list[MachineInstr]]
    """What emits each of them."""

    def at(self, place: Place) -> DecodedInstr:
        return self.instructions[place.block][place.position]

    def owner(self, place: Place) -> MachineInstr:
        return self.owners[place.block][place.position]

    def spelling(self, place: Place) -> str:
        """Its opcode as the source has it."""
        instruction, assembly = self.at(place), self.owner(place).decoded.assembly
        statements = assembly.statements if assembly else ()
        return next((each.mnemonic for each in statements if each.decoded is instruction), instruction.name)

    def exit(self, block: MachineBlock, successor: MachineBlock) -> Place:
        """Below the last instruction that runs on the way to the successor."""
        owners, end = self.owners[block], len(self.instructions[block])
        for position in range(len(owners) - 1, -1, -1):
            if not owners[position].opcode.is_terminator:
                break
            if successor.name in branch_targets(owners[position]):
                end = position + 1
        return Place(block, end)

    def without(self, blocks: Iterable[MachineBlock], target: Target) -> "EmittedCode":
        """Each of them becomes one unknown instruction, which has no owner."""
        lost = {block: [unknown(target)] for block in blocks}
        return EmittedCode(self.instructions | lost, self.owners | {block: [] for block in lost})


@analysis
def emitted_code(function: MachineFunction) -> EmittedCode:
    code = EmittedCode({}, {})
    for block in function.blocks:
        code.instructions[block], code.owners[block] = emitted_in(block)
    return code


@analysis
def emitted_in(block: MachineBlock) -> tuple[list[DecodedInstr], list[MachineInstr]]:
    """With what emits each of them."""
    pairs = [(each, owner) for owner in block.instructions for each in emitted_by(owner.decoded)]
    return [each for each, _ in pairs], [owner for _, owner in pairs]


def emitted_by(instruction: DecodedInstr) -> Sequence[DecodedInstr]:
    if instruction.is_inline_asm:
        return _spelt_out(instruction)
    return () if instruction.opcode.is_meta or instruction.is_bundle_header else (instruction,)


@cache
def unknown(target: Target) -> DecodedInstr:
    """It may be any number of instructions."""
    return decode("", UNKNOWN, (), target)


@analysis
def _spelt_out(asm: DecodedInstr) -> Sequence[DecodedInstr]:
    statements = asm.assembly.statements if asm.assembly else ()
    body = [each.decoded if _is_followed(each) else unknown(asm.target) for each in statements]
    read = RegisterSet.union(each.reads for each in body).bits
    written = RegisterSet.union(each.writes for each in body).bits
    untouched = tuple(
        replace(operand, registers=RegisterSet.unpack(bits), is_implicit=False)
        for operand in asm.defs + asm.uses
        if (bits := operand.registers.bits & ~(written if operand.is_def else read))
    )
    start, end = (decode(marker.name, marker, untouched, asm.target) for marker in (ASM_START, ASM_END))
    return start, *body, end


def _is_followed(statement: AsmStatement) -> bool:
    """The way on from a conditional branch is one real path. Where a jump leads is not known."""
    return statement.is_certain and not (statement.opcode.is_barrier or statement.opcode.is_call)
