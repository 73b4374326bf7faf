"""Takes waves through a machine function. Those that are at the earliest instruction go first."""

from collections.abc import Mapping

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, Flags, has_any, spoilt
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.generic.selection import runnable
from amdgpu_ls.simulator.lanes import helpers
from amdgpu_ls.simulator.lanes.widths import NO_WIDTHS, Widths, widths_of
from amdgpu_ls.simulator.machine.endless import EndlessLoops
from amdgpu_ls.simulator.machine.steps import Step, Steps, step_of, steps_of
from amdgpu_ls.simulator.machine.waves import Frame, Waves
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError

GONE = -1
"""The position of a wave that has left the function."""
_LONG_RUN = 300


def call(
    waves: Waves,
    function: MachineFunction,
    callers: Flags,
    program: Program | None = None,
    stack_objects: Mapping[str, Bits] | None = None,
) -> None:
    """Until each of them has returned, ended, or run off the end."""
    if function.has_parse_error:
        raise UnsupportedError("a line of it does not parse")
    function = runnable(function)
    outer, code = getattr(waves, "frame", None), steps_of(function)
    frame = waves.frame = Frame(function, np.where(callers, 0, GONE), program=program)
    frame.stack_objects, frame.depth = stack_objects or {}, outer.depth + 1 if outer else 0
    frame.widths = _widths(program) if program else NO_WIDTHS
    if frame.depth:
        helpers.require_no_new_helpers(waves, frame.widths)
    elif frame.widths.has_helpers:
        waves.set_exec(helpers.start_helpers(waves, frame.widths))
    loops = EndlessLoops(function)
    with np.errstate(all="ignore"):
        while has_any(inside := waves.is_alive & (frame.position >= 0) & (frame.position < len(code.steps))):
            waves.release_barriers()
            if not has_any(ready := inside & ~waves.is_waiting):
                raise UnsupportedError("its waves meet at a barrier in different calls")
            start = int(frame.position[ready].min())
            waves.run_only(ready & (frame.position == start))
            if waves.steps > _LONG_RUN and not waves.is_source and start in code.blocks:
                loops.enter(waves, code.blocks[start])
            _run_to_end_of_block(waves, code, start)
    if frame.depth:
        assert outer
        waves.frame = outer
        waves.run_only(callers & waves.is_alive)


@analysis
def _widths(program: Program) -> Widths:
    """Generic code runs as a copy, on the same lines."""
    widths, function = widths_of(program.context), program.context.function
    assert isinstance(function, MachineFunction)
    copy = runnable(function)
    return widths if copy is function else widths.moved_to({each.line: each for each in copy.instructions})


def _run_to_end_of_block(waves: Waves, code: Steps, start: int) -> None:
    frame, stop = waves.frame, code.stops[start]
    starters = running = waves.running
    for frame.next in range(start + 1, stop + 1):
        _take(waves, code.steps[frame.next - 1])
        if running is not waves.running and not has_any(running := waves.running):
            break
    else:
        frame.position = np.where(running, stop, frame.position)
    waves.spend(frame.next - start, starters)


def step(waves: Waves, instruction: MachineInstr) -> None:
    _take(waves, step_of(instruction))


def _take(waves: Waves, step: Step) -> None:
    waves.at = instruction = step.instruction
    try:
        if width := waves.frame.widths.by_instruction.get(instruction):
            with helpers.running_in(waves, lanes := helpers.lanes_for(waves, width)):
                _watched(waves, step)
            _leave_undefined(waves, instruction, waves.exec & ~lanes)
        elif waves.before:
            _watched(waves, step)
        else:
            step.run(waves, instruction.decoded)
    except UnsupportedError as error:
        error.at = error.at or instruction
        raise
    if waves.watcher and step.is_last:
        waves.watcher(instruction, waves)


def _leave_undefined(waves: Waves, instruction: MachineInstr, skipped: Flags) -> None:
    """Helper lanes that skip an instruction have no result, whatever its tied register held for them."""
    for result in instruction.defs if skipped.any() else ():
        if not waves.is_scalar(result):
            waves.write(result, [spoilt(word, skipped) for word in waves.read(result)])


def _watched(waves: Waves, step: Step) -> None:
    if waves.before and step.is_last:
        waves.before(step.instruction, waves)
    step.run(waves, step.instruction.decoded)
