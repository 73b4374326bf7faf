"""Scalars that outlive a divergent loop in MIR.

A scalar register has one value for the wave. A lane that left the loop early finds in it, afterwards, the
value of an iteration that it never ran.

Lattice: a def in a loop either changes between iterations or does not. Transfer: change passes from a def
to its uses, but not into a mask that keeps the bits of the lanes that have left. Meet: changing wins.
"""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.temporal_divergence.links import RELOADS, ScalarLinks
from amdgpu_ls.analysis.temporal_divergence.loop import LoopScalars
from amdgpu_ls.analysis.uniformity import uniformity
from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.values.lasting import value_analysis
from amdgpu_ls.isa import families
from amdgpu_ls.machine.banks import Banks, banks_of
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import new_exec, obeys_exec, sets_exec_by
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.machine.registers import EXEC_LO
from amdgpu_ls.model.context import MachineContext, is_assembly, is_hand_written

_LANE_BRANCH = families.Family(families.STRUCTURED_BRANCH, families.EXEC_BRANCH)


class StaleRead(NamedTuple):
    reader: MachineInstr
    operand: Operand
    writer: MachineInstr
    """In the loop. Scalar instructions after the loop may stand between it and the reader."""
    exit: MachineInstr
    is_mask: bool
    """The writer does not keep the bits of the lanes that have left."""


_Exits = tuple[tuple[Cycle[MachineInstr], MachineInstr], ...]
"""The divergent loops, each with a branch by which lanes leave it."""


def stale_reads(context: MachineContext) -> Iterator[StaleRead]:
    if not (exits := _divergent_exits(context)):
        return
    function, cycles = context.function, cycles_of(context.function)
    damaged = {cycle for block in function.blocks if block.has_parse_error for cycle in cycles.around(block)}
    for cycle, read in _in_loops(function, exits):
        if cycle not in damaged and not _stands_for_undef(context, read.reader, read.operand, read.writer):
            yield read


def _minds(_: object, patch: Patch) -> bool:
    """All the reloads are looked at, and all the scalar defs of a loop."""
    is_in_loop, banks = patch.block in cycles_of(patch.function).innermost, banks_of(patch.function)
    defines_scalar = not all(banks.is_vector(result) for each in patch.changed for result in each.defs)
    return (is_in_loop and defines_scalar) or any(each.name in RELOADS for each in patch.changed)


@value_analysis(_minds)
def _in_loops(function: MachineFunction, exits: _Exits) -> list[tuple[Cycle[MachineInstr], StaleRead]]:
    links, cycles, found = ScalarLinks(function), cycles_of(function), []
    for cycle, branch in exits:
        loop = LoopScalars(links, cycles.blocks(cycle))
        if any(_reads_after(links, loop, loop.maybe_used_after())):
            writers = [each for each in loop.changing() if _is_live_after(function, cycle, each)]
            for reader, operand, writer in _reads_after(links, loop, writers):
                found.append((cycle, StaleRead(reader, operand, writer, branch, writer in loop.masks)))
    return found


def _divergent_exits(context: MachineContext) -> _Exits:
    function = context.function
    if families.GENERIC_BRANCH.is_among(function.opcodes) and "sgpr" in function.register_classes.values():
        return tuple(uniformity(context).left_apart.items()) if cycles_of(function).all else ()
    return _lane_exits(function) if _LANE_BRANCH.is_among(function.opcodes) else ()


@value_analysis()
def _lane_exits(function: MachineFunction) -> _Exits:
    found = {
        cycle: branch
        for cycle in cycles_of(function).all
        for block, _ in cycle.exits
        for branch in block.instructions[-3:]
        if branch.name in families.STRUCTURED_BRANCH
        or (branch.name in families.EXEC_BRANCH and _drops_lanes(function, cycle, branch))
    }
    return tuple(found.items())


def _drops_lanes(function: MachineFunction, cycle: Cycle[MachineInstr], branch: MachineInstr) -> bool:
    """A branch on exec parts lanes only if the loop turns some off."""
    writes = value_graph(function).defs_at(branch.block, branch.index, EXEC_LO)
    inside = (each for each in writes if each and cycles_of(function).contains(cycle, each.block))
    return any(new_exec(each) and not sets_exec_by(each, Op.OR, Op.WQM) for each in inside)


def _is_live_after(function: MachineFunction, cycle: Cycle[MachineInstr], writer: MachineInstr) -> bool:
    """For the undefined part of a tuple, the allocator lets code read whatever the loop left there."""
    if function.live_ins is None or any(result.is_virtual for result in writer.defs):
        return True
    live = (each for _, target in cycle.exits for each in function.live_ins[target])
    return any(result.overlaps(each) for each in live for result in writer.defs)


def _stands_for_undef(
    context: MachineContext, reader: MachineInstr, operand: Operand, writer: MachineInstr
) -> bool:
    """Assembly has no `undef` flag, and llc gives such an operand any register.

    No program of llc's computes with the exec that it saved.
    """
    if not is_assembly(context) or is_hand_written(context):
        return False
    slots = zip(reader.opcode.operands, reader.explicit, strict=False)
    slot = next((slot for slot, each in slots if each is operand), None)
    is_direct = any(result.overlaps(operand.registers) for result in writer.defs)
    return bool(slot and is_direct and slot.value_type and writer.writes_exec)


def _reads_after(
    links: ScalarLinks, loop: LoopScalars, writers: list[MachineInstr]
) -> Iterator[tuple[MachineInstr, Operand, MachineInstr]]:
    """The per-lane reads of their results outside the loop, also by way of scalar instructions."""
    work, seen = [(writer, writer) for writer in writers], set()
    for current, writer in work:
        for reader, operand in links.uses(current):
            if reader not in loop and (reader, operand) not in seen and not reader.opcode.is_call:
                seen.add((reader, operand))
                if _works_per_lane(reader, links.banks):
                    if not _is_read_on_exit(reader, operand, loop):
                        yield reader, operand, writer
                elif not reader.writes_exec and not reader.is_inline_asm:
                    work.append((reader, writer))


def _is_read_on_exit(reader: MachineInstr, operand: Operand, loop: LoopScalars) -> bool:
    """A vector phi becomes a copy at the end of the block that the value comes from."""
    pairs = reader.incoming if reader.is_phi else ()
    sources = {source.name for value, source in pairs if value is operand}
    return bool(sources) and sources <= {block.name for block in loop.blocks}


def _works_per_lane(instruction: MachineInstr, banks: Banks) -> bool:
    opcode = instruction.opcode
    if opcode.is_spill or opcode.is_meta or instruction.name in families.IGNORES_EXEC:
        return False
    if obeys_exec(instruction) or instruction.name in families.PICKS_LANES:
        return True
    return any(map(banks.is_vector, instruction.operands if opcode.is_generic else instruction.defs))
