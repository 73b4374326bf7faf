"""Scalars that outlive a divergent loop in MIR.

A scalar register has one value for the wave. A lane that left the loop early finds in it, afterwards, the
value of an iteration that it never ran.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.exec_writes import EXEC_BRANCHES, is_exec
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.temporal_divergence.links import ScalarLinks
from amdgpu_ls.analysis.temporal_divergence.loop import LoopScalars
from amdgpu_ls.analysis.uniformity import uniformity
from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.machine.banks import Banks
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.model.context import MachineContext

_LANE_BRANCHES = {"SI_LOOP", "SI_IF", "SI_ELSE", "SI_WATERFALL_LOOP"}
_MAY_DROP_LANES = re.compile(r"S_(ANDN[12]|AND|XOR|MOV)_|V_CMPX_|COPY")
_PICKS_LANES = re.compile(r"SI_IF|SI_KILL_I1|SI_DEMOTE_I1|S_AND_SAVEEXEC")
_ONE_LANE = re.compile(r"V_(READ|WRITE)LANE")


class StaleRead(NamedTuple):
    reader: MachineInstr
    operand: Operand
    writer: MachineInstr
    """In the loop. Scalar instructions after the loop may stand between it and the reader."""
    exit: MachineInstr
    is_mask: bool
    """The writer does not keep the bits of the lanes that have left."""


def stale_reads(context: MachineContext) -> Iterator[StaleRead]:
    exits = _divergent_exits(context)
    if not exits:
        return
    links, cycles = ScalarLinks(context), cycles_of(context.function)
    for cycle, branch in exits.items():
        loop = LoopScalars(links, cycles.blocks(cycle))
        if loop.is_readable and any(_reads_after(links, loop, loop.maybe_read_after())):
            writers = [each for each in loop.changing() if _is_live_after(context.function, cycle, each)]
            for reader, operand, writer in _reads_after(links, loop, writers):
                yield StaleRead(reader, operand, writer, branch, writer in loop.masks)


def _divergent_exits(context: MachineContext) -> dict[Cycle[MachineInstr], MachineInstr]:
    function = context.function
    if "G_BRCOND" in function.opcodes and "sgpr" in function.register_classes.values():
        return uniformity(context).left_apart if cycles_of(function).all else {}
    if function.opcodes.isdisjoint(_LANE_BRANCHES | EXEC_BRANCHES):
        return {}
    return {
        cycle: branch
        for cycle in cycles_of(function).all
        for block, _ in cycle.exits
        for branch in block.instructions[-3:]
        if branch.name in _LANE_BRANCHES
        or (branch.name in EXEC_BRANCHES and _drops_lanes(context, cycle, branch))
    }


def _drops_lanes(context: MachineContext, cycle: Cycle[MachineInstr], branch: MachineInstr) -> bool:
    """Tests use a branch on exec for any condition at all, so look for the write that it answers to."""
    writers = register_flow(context).writers_at(branch.block, branch.index, EXEC[:1])
    cycles = cycles_of(context.function)
    return any(
        each and cycles.contains(cycle, each.block) and _MAY_DROP_LANES.match(each.name) for each in writers
    )


def _is_live_after(function: MachineFunction, cycle: Cycle[MachineInstr], writer: MachineInstr) -> bool:
    """For the undefined part of a tuple, the allocator lets code read whatever the loop left there."""
    if function.live_ins is None or any(result.is_virtual for result in writer.defs):
        return True
    live = (each for _, target in cycle.exits for each in function.live_ins[target])
    return any(result.overlaps(each) for each in live for result in writer.defs)


def _reads_after(
    links: ScalarLinks, loop: LoopScalars, writers: list[MachineInstr]
) -> Iterator[tuple[MachineInstr, Operand, MachineInstr]]:
    """The per-lane reads of their results outside the loop, also by way of scalar instructions."""
    work, seen = [(writer, writer) for writer in writers], set()
    for current, writer in work:
        for reader, operand in links.readers(current):
            if reader not in loop and (reader, operand) not in seen and not reader.opcode.is_call:
                seen.add((reader, operand))
                if _works_per_lane(reader, links.banks):
                    if not _is_read_on_exit(reader, operand, loop):
                        yield reader, operand, writer
                elif not any(map(is_exec, reader.defs)) and not reader.is_inline_asm:
                    work.append((reader, writer))


def _is_read_on_exit(reader: MachineInstr, operand: Operand, loop: LoopScalars) -> bool:
    """A vector phi becomes a copy at the end of the block that the value comes from."""
    pairs = reader.incoming if reader.is_phi else ()
    sources = {source.name for value, source in pairs if value is operand}
    return bool(sources) and sources <= {block.name for block in loop.blocks}


def _works_per_lane(instruction: MachineInstr, banks: Banks) -> bool:
    opcode = instruction.opcode
    if opcode.is_spill or opcode.is_meta or _ONE_LANE.match(instruction.name):
        return False
    if opcode.is_valu or opcode.is_vmem or opcode.is_ds or _PICKS_LANES.match(instruction.name):
        return True
    return any(map(banks.is_vector, instruction.operands if opcode.is_generic else instruction.defs))
