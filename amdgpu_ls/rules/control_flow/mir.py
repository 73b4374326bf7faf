"""Control-flow faults in MIR."""

from collections.abc import Callable, Iterator, Sequence

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.isa.families import PHI
from amdgpu_ls.isa.waits import is_wait
from amdgpu_ls.machine.function import MachineBlock, opcodes_in
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.memo import block_analysis
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.passes.instruction_edits import drop_kill
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.readers.mir.source_map import syntax_of
from amdgpu_ls.rules.control_flow.phis import Entry, late_phi, mismatches
from amdgpu_ls.rules.control_flow.successors import possible_ends, successor_faults
from amdgpu_ls.rules.finding import Finding, Fix

_IsCertain = Callable[[MachineBlock], bool]


def check_mir(context: MirContext) -> Iterator[Finding]:
    """Only AMDGPU's tables say which opcodes are terminators."""
    function = context.function
    if not context.target.is_amdgcn or len(function.blocks_by_name) < len(function.blocks):
        return
    sound = set()
    for block in function.blocks:
        if block.has_parse_error:
            continue
        if _ends_well(function, block):
            sound.add(block)
        elif misplaced := list(_after_terminator(block)):
            yield from misplaced
        elif not function.problems:
            yield from successor_faults(function, block)
    for block in () if function.problems else function.blocks:
        if not _has_sound_phis(function, block):
            yield from _phis(function, block, lambda each: each in sound and _edges_are_known(function, each))


@block_analysis
def _ends_well(function: MirFunction, block: MachineBlock) -> bool:
    return not any(_after_terminator(block)) and not any(successor_faults(function, block))


@block_analysis
def _has_sound_phis(function: MirFunction, block: MachineBlock) -> bool:
    """However certain its edges are."""
    return not any(_phis(function, block, lambda _: True))


def _phis(function: MirFunction, block: MachineBlock, is_certain: _IsCertain) -> Iterator[Finding]:
    first_other = None
    for each in block.instructions if PHI.is_among(opcodes_in(block)) else ():
        if not each.is_phi:
            first_other = first_other or (each if each.is_known else None)
        elif first_other:
            yield late_phi(each, first_other)
        else:
            yield from _phi(function, each, is_certain)


def _edges_are_known(function: MirFunction, block: MachineBlock) -> bool:
    listed = function.headers[block].successors
    if listed is not None:
        return len(listed) == len(block.successors)
    return all(each.is_known and _is_resolved(function, each) for each in block.instructions[-4:])


def _is_resolved(function: MirFunction, instruction: MachineInstr) -> bool:
    return not syntax_of(instruction).mentioned or all(
        each.name in function.blocks_by_name
        for each in instruction.operands
        if each.kind is OperandKind.BLOCK
    )


def _after_terminator(block: MachineBlock) -> Iterator[Finding]:
    """One finding for each run of instructions, as one misplaced terminator puts them all in the wrong."""
    instructions = block.instructions
    ends = {each.bundle or each for each in possible_ends(block) if each.opcode.is_terminator}
    first = min(ends, key=lambda each: each.index, default=None)
    if first is None or first.name == "G_INVOKE_REGION_START":
        return
    is_reported = False
    for instruction in instructions[first.index :]:
        if instruction in ends:
            is_reported = False
        elif instruction.is_known and not (is_reported or instruction.bundle or is_wait(instruction.name)):
            is_reported = True
            yield Finding(
                instruction,
                f"only terminators may follow `{first.name}`, the block's first terminator",
                related=[(first, "the first terminator")],
                fix=_hoisting(instruction, instructions[first.index : instruction.index]),
            )


def _hoisting(late: MachineInstr, passed: Sequence[MachineInstr]) -> Fix | None:
    """Only if it passes no conditional branch, and shares no written register with what it passes."""
    if late.decoded.is_bundle_header or late.opcode.has_side_effects or late.opcode.is_call:
        return None
    for other in passed:
        is_on_every_path = other.name in ("S_BRANCH", "G_BR") or other.is_term_variant
        if not is_on_every_path or _conflict(late, other) or _conflict(other, late):
            return None
    rewrite = Rewrite()
    for index, operand in enumerate(late.operands):
        if operand.is_killed and any(
            use.overlaps(operand.registers) for other in passed for use in other.uses
        ):
            drop_kill(rewrite, late, index)
    rewrite.move(late, passed[0])
    return Fix("Move it above the first terminator", rewrite)


def _conflict(writer: MachineInstr, other: MachineInstr) -> bool:
    return any(operand.overlaps(written.registers) for written in writer.defs for operand in other.operands)


def _phi(function: MirFunction, phi: MachineInstr, is_certain: _IsCertain) -> Iterator[Finding]:
    operands = phi.explicit
    labels = [operand.name for operand in operands[2::2]]
    if set(labels) == {block.name for block in phi.block.predecessors}:
        return
    if len(operands) % 2 and all(label in function.blocks_by_name for label in labels):
        entries = [
            Entry(
                function.blocks_by_name[label], phi.operand_span(2 * pair + 1), phi.operand_span(2 * pair + 2)
            )
            for pair, label in enumerate(labels)
        ]
        is_reached = phi.block in control_flow(function).rank
        yield from mismatches(phi, entries, is_certain, needs_every_entry=is_reached)
