"""Operations that read other lanes, and whether a pass changed which lanes are on when they run."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from amdgpu_ls.analysis.cfg import instructions_before
from amdgpu_ls.analysis.changes.matching import Change, family
from amdgpu_ls.analysis.exec_writes import writes_exec
from amdgpu_ls.analysis.inline_asm import read_assembly
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.uniformity import controlling_branches, register_divergence
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

# `V_READLANE` is not among them, as it ignores exec.
_CROSS_LANE = re.compile(
    r"permlane|readfirstlane|[._]dpp|ds[._](?:swizzle|b?permute)|wave[._]reduce|[._]s?wmmac?[._]|\.ballot",
    re.IGNORECASE,
)
_DPP_CONTROL = re.compile(r"\b(?:quad_perm|row_\w+|wave_(?:sh|ro)[lr]|dpp8)\b")
_KILLS = ("SI_KILL_", "SI_DEMOTE_")


class Crossing(Enum):
    INTO_BRANCH = auto()
    OUT_OF_BRANCH = auto()
    BELOW = auto()
    ABOVE = auto()


class Move(NamedTuple):
    """Its instructions are those from before the pass."""

    operation: MachineInstr
    crossing: Crossing
    boundary: MachineInstr
    """The divergent branch, the kill or the write of exec that it crossed."""
    is_merged: bool
    """It is gone, and its readers take the result of a like operation elsewhere."""


def _is_cross_lane(instruction: MachineInstr) -> bool:
    if instruction.is_inline_asm:
        assembly = read_assembly(instruction)
        lines = [each.text for each in assembly.instructions] if assembly else []
        return any(_CROSS_LANE.search(line) or _DPP_CONTROL.search(line) for line in lines)
    if instruction.name.startswith("G_INTRINSIC"):
        return any(
            _CROSS_LANE.search(operand.name) for operand in instruction.operands if not operand.is_register
        )
    return bool(_CROSS_LANE.search(instruction.name))


def moves(change: Change) -> Iterator[Move]:
    if change.has_parse_error:
        return
    candidates = {
        name
        for name in change.before.function.opcodes
        if _CROSS_LANE.search(name) or name.startswith(("INLINEASM", "G_INTRINSIC"))
    }
    for operation in change.before.function.instructions if candidates else ():
        if operation.name in candidates and _is_cross_lane(operation):
            is_merged = operation not in change.matching.later
            now = _stand_in(change, operation) if is_merged else change.matching.sure_later(operation)
            crossed = next(_crossings(change, operation, now), None) if now else None
            if crossed and not _is_same_in_any_lane(change.before, operation):
                yield Move(operation, *crossed, is_merged)


def _stand_in(change: Change, gone: MachineInstr) -> MachineInstr | None:
    old_flow, new_flow = register_flow(change.before), register_flow(change.after)
    for result in gone.defs[:1]:
        for reader in islice(old_flow.readers_from(gone.block, gone.index + 1, result.registers), 1):
            now = change.matching.later.get(reader)
            for old, new in zip(reader.uses, now.uses if now else (), strict=False):
                writer = new_flow.sole_writer(now, new) if now and old.overlaps(result.registers) else None
                if writer and family(writer) == family(gone) and _were_alike(change, gone, writer):
                    return writer
    return None


def _were_alike(change: Change, gone: MachineInstr, survivor: MachineInstr) -> bool:
    twin = change.matching.sure_earlier(survivor)
    flow = register_flow(change.before)
    return twin is not None and all(
        flow.writers(gone, mine) == flow.writers(twin, its)
        if mine.is_virtual
        else mine.spelling == its.spelling
        for mine, its in zip(gone.explicit[1:], twin.explicit[1:], strict=False)
    )


def _crossings(
    change: Change, old: MachineInstr, new: MachineInstr
) -> Iterator[tuple[Crossing, MachineInstr]]:
    """Only a boundary that is on both sides of the change is evidence."""
    matching = change.matching
    if not matching.is_same_block(old.block, new.block):
        yield from _across_blocks(change, old, new)
    for write in _exec_writes(change.before).get(old.block, ()):
        later = matching.sure_later(write)
        is_beside = later and later.block is new.block and writes_exec(later)
        if later and is_beside and (write.index < old.index) != (later.index < new.index):
            yield Crossing.BELOW if later.index < new.index else Crossing.ABOVE, write


def _across_blocks(
    change: Change, old: MachineInstr, new: MachineInstr
) -> Iterator[tuple[Crossing, MachineInstr]]:
    matching = change.matching
    was_under = controlling_branches(change.before, old.block)
    is_under = [matching.sure_earlier(each) for each in controlling_branches(change.after, new.block)]
    if None not in is_under and all(map(matching.sure_later, was_under)):
        yield from ((Crossing.INTO_BRANCH, each) for each in is_under if each and each not in was_under)
        yield from ((Crossing.OUT_OF_BRANCH, each) for each in was_under if each not in is_under)
    was_after, is_after = _kills_before(change.before, old), _kills_before(change.after, new)
    for kill in is_after:
        if (earlier := matching.sure_earlier(kill)) and earlier not in was_after:
            yield Crossing.BELOW, earlier
    for kill in was_after:
        if (later := matching.sure_later(kill)) and later not in is_after:
            yield Crossing.ABOVE, kill


@analysis
def _exec_writes(context: MachineContext) -> dict[MachineBlock, list[MachineInstr]]:
    return {block: list(filter(writes_exec, block.instructions)) for block in context.function.blocks}


def _kills_before(context: MachineContext, instruction: MachineInstr) -> list[MachineInstr]:
    if not any(name.startswith(_KILLS) for name in context.function.opcodes):
        return []
    return [each for each in instructions_before(instruction) if each.name.startswith(_KILLS)]


def _is_same_in_any_lane(context: MachineContext, operation: MachineInstr) -> bool:
    """Which lane is first does not matter to a uniform value."""
    return operation.name == "V_READFIRSTLANE_B32" and not any(
        register_divergence(context, operation, source) for source in operation.explicit[1:]
    )
