"""The blocks where lanes rejoin, and the instruction that turns them on again."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.exec_writes import EXEC_BRANCHES, MOVES, is_exec, obeys_exec, writes_exec
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.spill_places import slot_read, slot_written
from amdgpu_ls.analysis.words import Read, origins
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.model.context import MachineContext

_SKIPS = EXEC_BRANCHES | {"SI_WATERFALL_LOOP"}


class Join(NamedTuple):
    restore: MachineInstr
    skip: MachineInstr
    """A branch that arrives here with every lane off or, with no such branch, what turns the lanes off."""
    above: list[MachineInstr]
    """What comes before the restore, but for whole-wave code."""


def joins(context: MachineContext) -> Iterator[Join]:
    """Those with any code above the restore."""
    unsure = context.function.opaque_blocks
    for block in context.function.blocks:
        skips = [skip for source in block.predecessors if (skip := _skip_through(source, block))]
        opening = None if skips else _opening_without_skip(block)
        if (skips or opening) and block not in unsure and (top := _top_of(block)):
            restore, above = top
            if not above:
                continue
            if skip := next((skip for skip in skips if _is_closed_by(context, skip, restore)), None):
                yield Join(restore, skip, above)
            elif opening and _saves_for(context, opening, restore):
                # With no branch to show where the body ends, other code here may be a part of it.
                spills = [each for each in above if slot_read(each) or slot_written(each)]
                yield Join(restore, opening, spills)


def _skip_through(source: MachineBlock, block: MachineBlock) -> MachineInstr | None:
    """Also by way of a block that only passes it on, as a split edge or a far branch does."""
    if len(source.successors) == len(source.predecessors) == 1 and not any(
        writes_exec(each) or obeys_exec(each) or each.name == "COPY" or each.opcode.is_call
        for each in source.instructions
    ):
        return _skip_to(source.predecessors[0], source) or _skip_to(source, block)
    return _skip_to(source, block)


def _opening_without_skip(block: MachineBlock) -> MachineInstr | None:
    """LLVM drops the branch around a short `if`, and keeps its three blocks: head, body and join."""
    body = _only_way_into(block)
    head = _only_way_into(body) if body else None
    if not body or not head or any(map(writes_exec, body.instructions)):
        return None
    return next(filter(writes_exec, reversed(head.instructions)), None)


def _only_way_into(block: MachineBlock) -> MachineBlock | None:
    sources = block.predecessors
    return sources[0] if len(sources) == 1 and len(sources[0].successors) == 1 else None


def _saves_for(context: MachineContext, opening: MachineInstr, restore: MachineInstr) -> bool:
    saved = _saved_mask(restore)
    assert saved
    sources = origins(context.function, register_flow(context), Read.by(restore, saved))
    return restore.name.startswith("S_OR_") and all(
        (writer.block if writer else read.block) is opening.block for read, writer in sources
    )


def _skip_to(source: MachineBlock, block: MachineBlock) -> MachineInstr | None:
    for branch in reversed(source.instructions):
        if branch.name in _SKIPS and branch.operands:
            is_taken = branch.operands[0].name == block.name
            is_only_other_way = len(source.successors) == 2 and not is_taken
            return branch if (is_taken if branch.name == "S_CBRANCH_EXECZ" else is_only_other_way) else None
        if not (branch.opcode.is_terminator or branch.is_debug):
            break
    return None


def _top_of(block: MachineBlock) -> tuple[MachineInstr, list[MachineInstr]] | None:
    above, is_whole_wave = [], False
    for instruction in block.instructions:
        if not writes_exec(instruction):
            if not is_whole_wave:
                above.append(instruction)
        elif any(operand.value for operand in instruction.explicit):
            is_whole_wave = True
        elif is_whole_wave:
            is_whole_wave = False
        else:
            is_restore = instruction.name in MOVES or instruction.name.startswith("S_OR_")
            return (instruction, above) if is_restore and _saved_mask(instruction) else None
    return None


def _saved_mask(restore: MachineInstr) -> Operand | None:
    return next((each for each in restore.uses if not each.is_implicit and not is_exec(each)), None)


def _is_closed_by(context: MachineContext, skip: MachineInstr, restore: MachineInstr) -> bool:
    """A kill skips too, but to code that is for the survivors: no restore brings its lanes back."""
    flow, saved = register_flow(context), _saved_mask(restore)
    assert saved
    for narrowing in filter(None, flow.writers_at(skip.block, skip.index, EXEC[:1])):
        if narrowing.name in MOVES or "SAVEEXEC" in narrowing.name or narrowing.name.startswith("S_XOR_"):
            return True
        if any(use.overlaps(saved.registers) for use in narrowing.uses):
            return True
        sources = origins(context.function, flow, Read.by(restore, saved))
        if any((writer.block if writer else read.block) is skip.block for read, writer in sources):
            return True
    return False
