"""Takes waves through a machine function. Those that are at the earliest instruction go first."""

from itertools import accumulate

import numpy as np

from amdgpu_ls.isa.semantics.bits import Flags
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.machine.effects import run_effect
from amdgpu_ls.simulator.machine.registry import handler_of
from amdgpu_ls.simulator.machine.waves import Frame, Waves
from amdgpu_ls.simulator.run import UnsupportedError

GONE = -1
"""The position of a wave that has left the function."""


@analysis
def block_starts(function: MachineFunction) -> dict[str, int]:
    starts = accumulate((len(block.instructions) for block in function.blocks), initial=0)
    return dict(zip((block.name for block in function.blocks), starts, strict=False))


def call(waves: Waves, function: MachineFunction, callers: Flags) -> None:
    """Until each of them has returned, ended, or run off the end."""
    if function.has_parse_error:
        raise UnsupportedError("a line of it does not parse")
    outer = getattr(waves, "frame", None)
    frame = waves.frame = Frame(function, np.where(callers, 0, GONE))
    with np.errstate(all="ignore"):
        while (
            inside := waves.is_alive & (frame.position >= 0) & (frame.position < len(function.instructions))
        ).any():
            waves.release_barriers()
            if not (ready := inside & ~waves.is_waiting).any():
                raise UnsupportedError("its waves meet at a barrier in different calls")
            start = int(frame.position[ready].min())
            waves.run_only(ready & (frame.position == start))
            _run_to_end_of_block(waves, start)
    if outer:
        waves.frame = outer
        waves.run_only(callers & waves.is_alive)


def _run_to_end_of_block(waves: Waves, start: int) -> None:
    first = waves.frame.function.instructions[start]
    code, starters = first.block.instructions[first.index :], waves.running
    for instruction in code:
        step(waves, instruction)
        if not waves.running.any():
            break
    waves.jump(waves.running, start + len(code))
    waves.spend(len(code), starters)


def step(waves: Waves, instruction: MachineInstr) -> None:
    waves.at = instruction
    try:
        if not instruction.is_annotation:
            (handler_of(instruction.opcode) or run_effect)(waves, instruction.decoded)
    except UnsupportedError as error:
        error.at = error.at or instruction
        raise
    if waves.watcher:
        waves.watcher(instruction, waves)
