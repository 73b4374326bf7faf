"""Chooses where a new barrier would come between the two accesses of a race."""

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Flags
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.simulator.workgroup.races import Race
from amdgpu_ls.simulator.workgroup.trace import Trace


def place_for_barrier(trace: Trace, race: Race) -> Instruction | None:
    """The instruction to put it before, as near to the second access as may be."""
    steps: dict[Instruction, list[int]] = {}
    for step, at in enumerate(trace.path):
        steps.setdefault(at, []).append(step)
    for at in filter(_may_follow_barrier, dict.fromkeys(trace.path[race.second.event.step :: -1])):
        ran = np.array([trace.path_waves[step] for step in steps[at]])
        is_common = at not in trace.partial or _all_pass_in_turn(trace, race, ran)
        if is_common and _parts(trace, race, np.array(steps[at]), ran):
            return at
    return None


def _may_follow_barrier(at: Instruction) -> bool:
    if isinstance(at, IrInstruction):
        return at.opcode != "phi"
    return isinstance(at, MachineInstr) and not (at.is_phi or at.opcode.is_terminator or at.is_annotation)


def _all_pass_in_turn(trace: Trace, race: Race, ran: Flags) -> bool:
    """That is enough in machine code, where a barrier takes no notice of lanes."""
    launch, totals = trace.run.launch, ran.sum(axis=0)
    trials = {race.trial, *filter(trace.is_finished, range(launch.trials))}
    return not trace.program.is_ir and not any(np.ptp(totals[launch.trial == each]) for each in trials)


def _parts(trace: Trace, race: Race, steps: Array, ran: Flags) -> bool:
    """Whether the two waves would meet there, one after its access and the other before."""
    _, first, second, _ = race
    ours, theirs = steps[ran[:, first.wave]], steps[ran[:, second.wave]]
    visit = int((theirs <= second.event.step).sum()) - 1
    if not 0 <= visit < len(ours) or ours[visit] <= first.event.step:
        return False
    return _barriers(trace, first.wave, ours[visit]) == _barriers(trace, second.wave, theirs[visit])


def _barriers(trace: Trace, wave: int, step: int) -> int:
    return sum(bool(each.waves[wave]) for each in trace.waits if each.step < step)
