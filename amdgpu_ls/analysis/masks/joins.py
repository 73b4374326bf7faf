"""The blocks where lanes rejoin, and the instruction that turns them on again."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.scans import exec_writes
from amdgpu_ls.analysis.values.copy_tracing import Read, origins
from amdgpu_ls.analysis.values.graph import ValueGraph, value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Op, is_spill
from amdgpu_ls.machine.exec_mask import (
    constant_exec,
    mask_into_exec,
    obeys_exec,
    restores_exec,
    saved_exec,
    sets_exec_by,
    skip_to,
)
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import EXEC_LO
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext


class Join(NamedTuple):
    restore: MachineInstr
    skip: MachineInstr
    """A branch that arrives here with every lane off or, with no such branch, what turns the lanes off."""
    above: list[MachineInstr]
    """What comes before the restore, but for whole-wave code."""


def joins(context: MachineContext) -> Iterator[Join]:
    """Those with any code above the restore."""
    graph = value_graph(context.function)
    for block in exec_writes(context.function):
        if block in context.function.opaque_blocks or not (top := _top_of(block)):
            continue
        restore, saved, above = top
        skips = [skip for source in block.predecessors if (skip := _skip_through(source, block))]
        opening = None if skips else _opening_without_skip(block)
        if not (skips or opening):
            continue
        saves = [
            value.instruction.block if value else read.block
            for read, value in origins(graph, Read.by(restore, saved))
        ]
        if skip := next(
            (each for each in skips if each.block in saves or _narrows(graph, each, saved)), None
        ):
            yield Join(restore, skip, above)
        elif opening and sets_exec_by(restore, Op.OR) and all(each is opening.block for each in saves):
            # With no branch to show where the body ends, other code here may be a part of it.
            yield Join(restore, opening, [each for each in above if is_spill(each.effect)])


def _skip_through(source: MachineBlock, block: MachineBlock) -> MachineInstr | None:
    """Also by way of a block that only passes it on, as a split edge or a far branch does."""
    if len(source.successors) == len(source.predecessors) == 1 and not any(
        each.writes_exec or obeys_exec(each) or each.name in families.COPY or each.opcode.is_call
        for each in source.instructions
    ):
        return skip_to(source.predecessors[0], source) or skip_to(source, block)
    return skip_to(source, block)


def _opening_without_skip(block: MachineBlock) -> MachineInstr | None:
    """LLVM drops the branch around a short `if`, and keeps its three blocks: head, body and join."""
    body = _only_way_into(block)
    head = _only_way_into(body) if body else None
    if not body or not head or any(each.writes_exec for each in body.instructions):
        return None
    return next((each for each in reversed(head.instructions) if each.writes_exec), None)


def _only_way_into(block: MachineBlock) -> MachineBlock | None:
    sources = block.predecessors
    return sources[0] if len(sources) == 1 and len(sources[0].successors) == 1 else None


@analysis
def _top_of(block: MachineBlock) -> tuple[MachineInstr, Operand, list[MachineInstr]] | None:
    """The restore, the mask that it brings back, and what is above it. None if nothing is."""
    above, is_whole_wave = [], False
    for instruction in block.instructions:
        if not instruction.writes_exec:
            if not is_whole_wave:
                above.append(instruction)
        elif any(operand.value for operand in instruction.explicit) or constant_exec(instruction):
            is_whole_wave = True
        elif is_whole_wave:
            is_whole_wave = False
        elif not above:
            return None
        else:
            is_restore = restores_exec(instruction) or sets_exec_by(instruction, Op.OR)
            saved = (
                mask_into_exec(instruction)
                if is_restore and instruction.name not in families.END_CF
                else None
            )
            return (instruction, saved, above) if saved else None
    return None


def _narrows(graph: ValueGraph, skip: MachineInstr, saved: Operand) -> bool:
    """As control flow does. A kill skips too, but to code that is for the survivors, which has no restore."""
    return any(
        restores_exec(write)
        or saved_exec(write)
        or sets_exec_by(write, Op.XOR)
        or any(use.overlaps(saved.registers) for use in write.uses)
        for write in graph.defs_at(skip.block, skip.index, EXEC_LO)
        if write
    )
