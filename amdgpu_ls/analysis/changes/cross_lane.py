"""Operations that read other lanes, and whether a pass changed which lanes are on when they run."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.analysis.cfg import instructions_before
from amdgpu_ls.analysis.changes.matching import Change, family
from amdgpu_ls.analysis.scans import exec_writes, instructions_of
from amdgpu_ls.analysis.uniformity import controlling_branches, register_divergence
from amdgpu_ls.analysis.values.copy_tracing import Read, origins
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.exec_mask import constant_exec, mask_into_exec, restores_exec
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC_LO
from amdgpu_ls.model.context import MachineContext

_CROSS_LANE_INTRINSIC = re.compile(
    r"\.(permlane|readfirstlane|dpp|ds\.(swizzle|b?permute)|wave\.reduce|s?wmmac?\.|ballot)"
)
_DPP_CONTROL = re.compile(r"\b(?:quad_perm|row_\w+|wave_(?:sh|ro)[lr]|dpp8)\b")
_MAY_CROSS_LANES = families.Family(families.CROSS_LANE, families.GENERIC_INTRINSIC, families.INLINE_ASM)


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
        assembly = instruction.decoded.assembly
        code = assembly.statements if assembly else ()
        return any(each.opcode.name in families.CROSS_LANE or _DPP_CONTROL.search(each.text) for each in code)
    return instruction.name in families.CROSS_LANE or bool(
        _CROSS_LANE_INTRINSIC.search(instruction.intrinsic_name)
    )


def moves(change: Change) -> Iterator[Move]:
    if change.has_parse_error:
        return
    for operation in instructions_of(change.before.function, _MAY_CROSS_LANES):
        if _is_cross_lane(operation):
            is_merged = operation not in change.matching.later
            now = _stand_in(change, operation) if is_merged else change.matching.sure_later(operation)
            crossed = next(_crossings(change, operation, now), None) if now else None
            if (
                now
                and crossed
                and not (
                    _keeps_exec(change, operation, now) or _is_same_in_any_lane(change.before, operation)
                )
            ):
                yield Move(operation, *crossed, is_merged)


def _stand_in(change: Change, gone: MachineInstr) -> MachineInstr | None:
    old_graph, new_graph = value_graph(change.before.function), value_graph(change.after.function)
    for result in gone.defs[:1]:
        for reader in old_graph.users_after(gone, result.registers)[:1]:
            now = change.matching.later.get(reader)
            for old, new in zip(reader.uses, now.uses if now else (), strict=False):
                writer = new_graph.sole_def(now, new) if now and old.overlaps(result.registers) else None
                if writer and family(writer) == family(gone) and _were_alike(change, gone, writer):
                    return writer
    return None


def _were_alike(change: Change, gone: MachineInstr, survivor: MachineInstr) -> bool:
    twin = change.matching.sure_earlier(survivor)
    graph = value_graph(change.before.function)
    return twin is not None and all(
        graph.reaching_defs(gone, mine) == graph.reaching_defs(twin, its)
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
    for write in exec_writes(change.before.function).get(old.block, ()):
        later = matching.sure_later(write)
        is_beside = later and later.block is new.block and later.writes_exec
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


def _kills_before(context: MachineContext, instruction: MachineInstr) -> list[MachineInstr]:
    if not families.DROPS_LANES.is_among(context.function.opcodes):
        return []
    return [each for each in instructions_before(instruction) if each.name in families.DROPS_LANES]


def _keeps_exec(change: Change, old: MachineInstr, new: MachineInstr) -> bool:
    """Whether exec has the same value in both places, as it does on either side of whole-wave code."""
    before, after = _exec_origin(change.before, old), _exec_origin(change.after, new)
    if before is None or after is None:
        return False
    is_constant = constant_exec(before) is not None and constant_exec(before) == constant_exec(after)
    is_same_write = change.matching.sure_later(before) is after and change.matching.is_same_block(
        old.block, new.block
    )
    return is_constant or is_same_write


def _exec_origin(context: MachineContext, below: MachineInstr) -> MachineInstr | None:
    """The one write that made exec what it is there, behind saves and restores."""
    graph, place, seen = value_graph(context.function), (below.block, below.index), set()
    while len(writes := graph.defs_at(*place, EXEC_LO)) == 1 and (write := writes[0]) and write not in seen:
        seen.add(write)
        if not (restores_exec(write) and (saved := mask_into_exec(write))):
            return write
        reads = [read for read, _ in origins(graph, Read.by(write, saved))]
        if len(reads) != 1 or not reads[0].operand.is_exec:
            return write
        place = reads[0].block, reads[0].place
    return None


def _is_same_in_any_lane(context: MachineContext, operation: MachineInstr) -> bool:
    """Which lane is first does not matter to a uniform value."""
    return operation.name in families.READ_FIRST_LANE and not any(
        register_divergence(context, operation, source) for source in operation.explicit[1:]
    )
