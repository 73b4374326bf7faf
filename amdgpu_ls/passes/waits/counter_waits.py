"""Giving instructions the counter waits that they lack."""

from collections.abc import Sequence

from amdgpu_ls.analysis.waitcnt import MissingWait, checked_code
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Wait
from amdgpu_ls.machine.function import first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.wait_events import events_of, expert_events_of
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.pc_offsets import offsets_across, sequence_start
from amdgpu_ls.passes.waits.wait_site import WaitSite

_LONGEST_CLAUSE = 64


def add_waits(context: MachineContext, missing_waits: Sequence[MissingWait]) -> Rewrite | None:
    """None if one of them has no place for its wait."""
    sites: dict[MachineInstr, WaitSite] = {}
    for missing in missing_waits:
        anchor = _place_for(checked_code(context).owner(missing.place))
        if (wait := _moved_up(context, missing, anchor)) is None:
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
        each.name in families.CLAUSE or each.name in families.GET_PC
        for each in code[head.index : instruction.index]
    ):
        place = head
    elif not instruction.bundle and (clause := _clause_around(instruction)):
        place = clause
    elif offsets_across(instruction):
        place = sequence_start(instruction)
    # The message that frees the VGPRs must keep its `S_NOP`.
    elif (
        instruction.name in families.SEND_MESSAGE
        and place.index
        and code[place.index - 1].name in families.NOP
    ):
        place = code[place.index - 1]
    while place.index and code[place.index - 1].name in families.DELAY:
        place = code[place.index - 1]
    return place


def _clause_around(instruction: MachineInstr) -> MachineInstr | None:
    """Assembly has no bundles, so only the length that an `S_CLAUSE` gives shows where it ends."""
    above = instruction.block.instructions[max(0, instruction.index - _LONGEST_CLAUSE) : instruction.index]
    clause = next((each for each in reversed(above) if each.name in families.CLAUSE), None)
    length = (clause.decoded.immediate("simm16") or 0) % _LONGEST_CLAUSE + 1 if clause else 0
    return clause if clause and instruction.index - clause.index <= length else None


def _moved_up(context: MachineContext, missing: MissingWait, anchor: MachineInstr) -> Wait | None:
    """The same wait, at a place where fewer events have been issued."""
    code, (block, position), wait = checked_code(context), missing.place, dict(missing.wait)
    while position and code.owners[block][position - 1].index >= anchor.index:
        position -= 1
        passed = code.instructions[block][position]
        for event in events_of(passed) + expert_events_of(passed):
            if event.counter in wait:
                wait[event.counter] -= 1
    return wait if min(wait.values()) >= 0 else None
