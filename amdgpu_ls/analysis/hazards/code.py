"""A function as the steps that the hardware takes."""

from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.analysis.hazards.assembly import assembly_steps
from amdgpu_ls.analysis.hazards.kinds import SDWA, kinds_of
from amdgpu_ls.analysis.hazards.registers import VECTORS, registers_of
from amdgpu_ls.analysis.hazards.step import Step, implied, unreadable
from amdgpu_ls.analysis.inline_asm import read_assembly
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import is_wait
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.readers.mir.reader import decode_line


class Place(NamedTuple):
    block: MachineBlock
    position: int
    """Among the block's steps."""


class Code(NamedTuple):
    steps: dict[MachineBlock, list[Step]]
    owners: dict[MachineBlock, list[MachineInstr]]
    """The instruction of each step. The one step of a damaged block has none."""
    entries: dict[MachineBlock, list[Place]]
    """Where each predecessor leaves for the block."""

    def step(self, place: Place) -> Step:
        return self.steps[place.block][place.position]

    def instruction(self, place: Place) -> MachineInstr:
        return self.owners[place.block][place.position]


@analysis
def machine_code(context: MirContext) -> Code:
    code, target = Code({}, {}, {}), context.target
    for block in context.function.blocks:
        steps, owners = code.steps.setdefault(block, []), code.owners.setdefault(block, [])
        if block.has_parse_error:
            steps.append(unreadable(target))
            continue
        for instruction in block.instructions:
            for step in steps_of(instruction.decoded):
                steps.append(step)
                owners.append(instruction)
    for block in context.function.blocks:
        code.entries[block] = [_exit(code, predecessor, block) for predecessor in block.predecessors]
    return code


def _exit(code: Code, block: MachineBlock, successor: MachineBlock) -> Place:
    """What stands below a branch that is taken does not run, and so gives no wait states."""
    owners, end = code.owners[block], len(code.steps[block])
    for position in range(len(owners) - 1, -1, -1):
        if not owners[position].opcode.is_terminator:
            break
        if any(operand.name == successor.name for operand in owners[position].operands):
            end = position + 1
    return Place(block, end)


def steps_of_text(statement: str, target: Target) -> tuple[Step, ...]:
    return tuple(
        step for _, decoded in decode_line(statement, target) if decoded for step in steps_of(decoded)
    )


@lru_cache(maxsize=1 << 14)
def steps_of(instruction: DecodedInstr) -> tuple[Step, ...]:
    """There are none for what emits no code."""
    target = instruction.target
    if assembly := read_assembly(instruction):
        return assembly_steps(assembly, target)
    if instruction.opcode.is_meta or instruction.name == "BUNDLE":
        return ()
    return (_step(instruction, target),)


def _step(instruction: DecodedInstr, target: Target) -> Step:
    opcode, explicit = instruction.opcode, instruction.explicit
    is_half_typed = len(explicit) < len(opcode.operands) and not opcode.is_variadic
    if not instruction.is_known or is_half_typed:
        return unreadable(target)
    operands, numbers = {}, {}
    step = Step(instruction.name, opcode, target, kinds_of(opcode))
    for slot, operand in zip(opcode.operands, explicit, strict=False):
        if operand.kind is OperandKind.IMMEDIATE and operand.value is not None:
            numbers[slot.name] = operand.value
        elif operand.is_def:
            operands[slot.name] = registers_of(operand.registers)
            step.results |= operands[slot.name]
        elif operand.registers:
            operands[slot.name] = 0 if operand.is_undef else registers_of(operand.registers)
            step.sources |= operands[slot.name]
    step.operands, step.numbers = operands, numbers
    step.reads = step.sources | implied(opcode.implicit_uses, target.wave_size)
    step.writes = step.results | implied(opcode.implicit_defs, target.wave_size)
    if step.kinds & SDWA:  # it names the register whose other bytes it keeps in an implicit operand
        step.reads |= VECTORS & registers_of(part for use in instruction.uses for part in use.registers)
    if instruction.name == "S_NOP":
        step.states = max(step.number("simm16"), 0) + 1
    elif is_wait(instruction.name) and explicit:
        if (wait := wait_of(instruction, target)) is None:
            return unreadable(target)
        step.wait = wait
    return step
