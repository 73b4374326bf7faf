"""Giving instructions the counter waits that they lack."""

from collections.abc import Sequence

from amdgpu_ls.analysis.waitcnt import MissingWait
from amdgpu_ls.analysis.waitcnt.operations import is_counted, operations_of
from amdgpu_ls.isa.waits import Wait
from amdgpu_ls.machine.function import first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.pc_offsets import offsets_across, sequence_start
from amdgpu_ls.passes.waits.wait_site import WaitSite


def add_waits(context: MirContext, shortfalls: Sequence[MissingWait]) -> Rewrite | None:
    """None if one of them has no place for its wait."""
    sites: dict[MachineInstr, WaitSite] = {}
    for shortfall in shortfalls:
        anchor = _place_for(shortfall.instruction)
        if (wait := _moved_up(context, shortfall, anchor)) is None:
            return None
        sites.setdefault(anchor, WaitSite.above(context.function, context.target, anchor)).require(wait)
    rewrite = Rewrite()
    for site in sites.values():
        site.write(rewrite)
    return rewrite


def _place_for(instruction: MachineInstr) -> MachineInstr:
    """The nearest instruction, itself or an earlier one, above which a wait may stand."""
    code, place = instruction.block.instructions, instruction
    if instruction.opcode.is_terminator:
        place = first_terminator(instruction.block) or instruction
    # A wait would break a hard clause, or shift the offsets that count from `S_GETPC`.
    elif (head := instruction.bundle) and any(
        each.name.startswith(("S_CLAUSE", "S_GETPC")) for each in code[head.index : instruction.index]
    ):
        place = head
    elif offsets_across(instruction):
        place = sequence_start(instruction)
    # The message that frees the VGPRs must keep its `S_NOP`.
    elif instruction.name == "S_SENDMSG" and place.index and code[place.index - 1].name == "S_NOP":
        place = code[place.index - 1]
    while place.index and code[place.index - 1].name == "S_DELAY_ALU":
        place = code[place.index - 1]
    return place


def _moved_up(context: MirContext, shortfall: MissingWait, anchor: MachineInstr) -> Wait | None:
    """The same wait, at a place where fewer operations have been issued."""
    if shortfall.is_inside_assembly:
        return None
    wait = dict(shortfall.wait)
    for passed in anchor.block.instructions[anchor.index : shortfall.instruction.index]:
        for operation in operations_of(passed, context.target) if is_counted(passed.opcode) else ():
            if operation.counter in wait:
                wait[operation.counter] -= 1
    return wait if min(wait.values()) >= 0 else None
