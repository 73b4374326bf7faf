"""`undefined-lane`: finds the reads of absent lanes, and keeps those whose results are used."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from amdgpu_ls.analysis.uniformity.workgroup import launch_size
from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.analysis.wqm.lane_reads import LaneRead, lane_read, restores_sgpr
from amdgpu_ls.analysis.wqm.mir_code import is_lowered
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.address_spaces import LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, in_quads
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import enters_wqm, is_machine
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Finding
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.rules.undefined_lane import RULE
from amdgpu_ls.simulator.absent_lanes.in_ir import IrProbe
from amdgpu_ls.simulator.absent_lanes.in_machine_code import MachineProbe
from amdgpu_ls.simulator.absent_lanes.launches import MOST_STEPS, launch_of, with_inputs_only_in
from amdgpu_ls.simulator.absent_lanes.probe import Cause, Key, Probe, Suspect
from amdgpu_ls.simulator.absent_lanes.wording import finding_for
from amdgpu_ls.simulator.comparison.events import EventComparison
from amdgpu_ls.simulator.inputs.workgroups import is_kernel
from amdgpu_ls.simulator.lanes.widths import Width, widths_of
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Event, Run
from amdgpu_ls.simulator.sides import Sides

_MOST_REPORTED = 16


class _Runs:
    def __init__(self, program: Program) -> None:
        self._sides = sides = Sides(program, program)
        self.has_quads = program.context.calling_convention == "amdgpu_ps"
        self.is_lowered = is_machine(program.context) and is_lowered(program.context)
        launch = launch_of(sides, has_quads=self.has_quads)
        launch = with_inputs_only_in(
            sides, launch, in_quads(launch.lanes) if self.has_quads else launch.lanes
        )
        self._launch = replace(launch, other_choices=_lucky_reads(program))

    def run(self, replaced: Collection[Key] = (), changed: Collection[Key] = ()) -> tuple[Run, Probe]:
        kind = IrProbe if self._sides.after.is_ir else MachineProbe
        probe = kind(self._launch, has_quads=self.has_quads, replaced=replaced, changed=changed)
        return self._sides.run_after(replace(self._launch, on_lane_read=probe.read), probe), probe

    def allow_more_steps(self) -> bool:
        """False if that would not make much more of a run."""
        is_short = 2 * self._launch.most_steps < MOST_STEPS
        self._launch = replace(self._launch, most_steps=MOST_STEPS) if is_short else self._launch
        return is_short

    def uses(self, one: Run, other: Run) -> list[Instruction | None]:
        """Where two runs, made by `shown`, show the world different things."""
        launch = self._launch
        counts = ~np.isin(launch.trial, [*one.discards, *other.discards])
        lanes = counts[:, None] & (launch.lanes | (not self.has_quads))
        if mismatches := EventComparison(one, other, lanes, self._sides.hidden_events).mismatches:
            return [event.at for each in mismatches for event in (each.expected or each.got,) if event]
        return [None] if ((one.live != other.live) & lanes).any() else []

    def shown(self, replaced: Collection[Key], changed: Collection[Key] = ()) -> Run:
        """With its stores among its events. Undefined bits count too: all runs have the same junk there."""
        run, _ = self.run(replaced, changed)
        stores = [
            Event(f"store {id(each.at)}", [Bits(each.address), *each.written], each.lanes, each.at)
            for each in run.memory.log
            if each.written and each.space not in (LDS, PRIVATE)
        ]
        run.events = [
            each._replace(values=[Bits(bits.value) for bits in each.values]) for each in run.events + stores
        ]
        return run


def check(program: Program) -> Iterator[tuple[str, Finding | Diagnostic]]:
    function = program.context.function
    reads = _reads_in(function)
    if not reads and isinstance(function, MachineFunction) and not _may_read_otherwise(function):
        return
    runs = _Runs(program)
    survey, probe = runs.run()
    needs_more = survey.is_void and any(each.may_end_later(function) for each in survey.discards.values())
    if needs_more and runs.allow_more_steps():
        survey, probe = runs.run()
    if survey.is_void:
        reason, at = next(iter(survey.discards.values()))
        place = at if at and at.block in function.blocks else function
        yield RULE.code, not_checked(place, f"lane reads are not checked: {reason}", [RULE.code])
        return
    suspects = {key: each for key, each in probe.suspects.items() if _is_evidence(program, each, runs)}
    for use, group in _used(runs, suspects):
        yield RULE.code, finding_for(program.context, group, use, has_quads=runs.has_quads)
    if missed := next(
        (each for each in reads if each.line not in probe.reached and not _computes_lane(each)), None
    ):
        message = "some lane reads are not checked: no generated input reaches them"
        yield RULE.code, not_checked(missed, message, [RULE.code])


def _reads_in(function: IrFunction | MachineFunction) -> list[Instruction]:
    """Most machine code reads lanes only to restore SGPRs, or to take a uniform value."""
    reads = [each for each in function.instructions if lane_read(each) not in (None, LaneRead.FIRST_LANE)]
    if isinstance(function, IrFunction):
        return [*reads]
    return [each for each in reads if isinstance(each, MachineInstr) and not restores_sgpr(function, each)]


def _computes_lane(read: Instruction) -> bool:
    """Such a lane read is mostly a loop over the lanes that are on, and would be no evidence if it ran."""
    if lane_read(read) is not LaneRead.LANE:
        return False
    if isinstance(read, MachineInstr):
        return bool(read.explicit[-1].registers)
    return isinstance(read, IrInstruction) and read.arguments[-1].is_local


def _may_read_otherwise(function: MachineFunction) -> bool:
    """In a callee, or from a helper lane that comes first."""
    calls = any(each.opcode.is_call for each in function.instructions)
    return calls or enters_wqm(function) or "WQM" in function.opcodes


def _lucky_reads(program: Program) -> frozenset[Instruction]:
    """Those that ask for no helper lanes, but would get them from the code around."""
    context = program.context
    widths = widths_of(context).by_instruction
    lucky = [each for each, width in widths.items() if width is Width.LIKELY_HELPERS and lane_read(each)]
    needs = {each: lane_modes(context).need(each) for each in lucky}
    return frozenset(each for each, need in needs.items() if not (need and need.mode is Mode.WQM))


def _is_evidence(program: Program, suspect: Suspect, runs: _Runs) -> bool:
    """Only a pixel shader, or a workgroup of a stated size, is known to have lanes that never start."""
    if suspect.cause is not Cause.NOT_STARTED:
        return suspect.read is not LaneRead.FIRST_LANE or suspect.cause is Cause.HELPER_SKIPPED
    return runs.has_quads or (is_kernel([program]) and launch_size(program.context) is not None)


def _used(
    runs: _Runs, suspects: dict[Key, Suspect]
) -> Iterator[tuple[Instruction | None, Sequence[Suspect]]]:
    """Each instruction is told of once, and those with one cause and one use together."""
    if not suspects:
        return

    def rank(key: Key) -> tuple[int, int]:
        """Once modes are lowered, a helper lane that was killed looks like one that is off for the mode."""
        return 0 if runs.is_lowered and key[1] is Cause.TURNED_OFF else key[1], key[0].line

    usual, told = runs.shown(suspects), set[Instruction]()

    def search(keys: list[Key]) -> Iterator[tuple[Key, Instruction | None]]:
        """By halves, as most suspects are harmless."""
        keys = [key for key in keys if key[0] not in told]
        if keys and (uses := runs.uses(usual, runs.shown(suspects, keys))):
            middle = len(keys) // 2
            yield from chain(search(keys[:middle]), search(keys[middle:])) if middle else [(keys[0], uses[0])]

    groups: dict[tuple[Cause, Instruction | None, Instruction | None], list[Suspect]] = {}
    for key, use in islice(search(sorted(suspects, key=rank)), _MOST_REPORTED):
        suspect = suspects[key]
        told.add(suspect.at)
        parting = suspect.parting if suspect.cause in (Cause.KILLED, Cause.TURNED_OFF) else None
        groups.setdefault((suspect.cause, parting, use), []).append(suspect)
    yield from ((use, group) for (_, _, use), group in groups.items())
