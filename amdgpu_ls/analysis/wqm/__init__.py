"""Lane modes: what each instruction needs, what it runs in, and why."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import Any, Generic, NamedTuple, cast

from amdgpu_ls.analysis.masks.exec_setup import is_initialiser
from amdgpu_ls.analysis.wqm.code import Code
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents, return_to_exact
from amdgpu_ls.analysis.wqm.ir_code import IrCode
from amdgpu_ls.analysis.wqm.lanes import LIVE, Lanes
from amdgpu_ls.analysis.wqm.mir_code import mir_code
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.analysis.wqm.needs import Need, Needs
from amdgpu_ls.analysis.wqm.schedule import Schedule
from amdgpu_ls.blocks import Block, Inst
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import AnyContext, is_ir, is_machine


class Run(NamedTuple):
    """Consecutive instructions in one mode. The lines are code lines, and both belong to it."""

    first_line: int
    last_line: int
    mode: Mode


class LaneModes(Generic[Inst]):
    def __init__(self, context: AnyContext, code: Code[Inst]) -> None:
        self._context = context
        self.code = code
        self.needs = Needs(code)
        has_seed = self.needs.wqm_seed is not None or self.needs.has_strict_seed
        self.is_predicted = has_seed and not code.is_lowered
        """Whether the switches are still to be inserted. If not, modes are read off the writes to exec."""
        self._predictions: dict[Block[Inst], list[tuple[Mode, Inst | None]]] = {}

    def need(self, instruction: Inst) -> Need[Inst] | None:
        return self.needs.strongest.get(instruction)

    def runs_in(self, instruction: Inst) -> Mode:
        return self._running(instruction)[0]

    def switched_by(self, instruction: Inst) -> Inst | None:
        """The write that set its mode or, in a prediction, the instruction whose need did."""
        cause = self._running(instruction)[1]
        if cause is None and not self.is_predicted and self.changes_mode and is_machine(self._context):
            return cast("Inst | None", return_to_exact(self._context, cast("MachineInstr", instruction)))
        return cause

    @cached_property
    def changes_mode(self) -> bool:
        if self.is_predicted:
            return any(self.runs_in(each) is not Mode.EXACT for each in self.code.function.instructions)
        return any(True for _ in self._lowered)

    def runs(self) -> Iterator[Run]:
        for mode, group in groupby(self.code.function.instructions, self.runs_in):
            instructions = list(group)
            yield Run(instructions[0].line, instructions[-1].span.end_line, mode)

    @cached_property
    def schedule(self) -> Schedule[Inst]:
        return Schedule(self.code, self.needs)

    @cached_property
    def _lowered(self) -> Mapping[Any, Lanes]:
        return exec_contents(self._context) if is_machine(self._context) else {}

    def _running(self, instruction: Inst) -> tuple[Mode, Inst | None]:
        if not self.is_predicted:
            lanes = self._lowered.get(instruction, LIVE)
            return lanes.mode, cast("Inst | None", lanes.origin)
        if (block := instruction.block) not in self._predictions:
            self._predictions[block] = [*self._predicted(block)]
        return self._predictions[block][instruction.index]

    def _predicted(self, block: Block[Inst]) -> Iterator[tuple[Mode, Inst | None]]:
        course = self.schedule.course(block)
        state, causes = (course.start, course.cause), {course.start: course.cause}
        switches = course.switches[::-1]
        for instruction in block.instructions:
            while switches and switches[-1].place <= instruction.index:
                _, _, mode, cause = switches.pop()
                causes[mode] = cause or causes.get(mode)
                state = mode, causes[mode]
            is_hoisted = block.index == 0 and is_initialiser(instruction)
            yield (Mode.EXACT, None) if is_hoisted else state


@analysis
def lane_modes(context: AnyContext) -> LaneModes[Any]:
    if is_ir(context):
        return LaneModes(context, IrCode(context))
    assert is_machine(context)
    return LaneModes(context, mir_code(context))
