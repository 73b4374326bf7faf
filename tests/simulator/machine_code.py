"""Runs a few machine instructions on given registers."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.execution import call
from amdgpu_ls.simulator.machine.waves import Waves
from tests.support.snippets import mir
from tools.corpus import opened


def run(body, cpu="gfx900", exec_=-1, is_source=True, **given):
    """One wave. A register is given as a number, or as a list that repeats across the wave."""
    lines = "\n".join(
        line if line.startswith("bb.") else f"  {line}" for line in map(str.strip, body.splitlines())
    )
    document = opened(mir(f"bb.0:\n{lines}", f"-mcpu={cpu} -run-pass=none"), "a.mir")
    function = document.context(document.source.functions()[0]).function
    size = function.wave_size
    registers = {
        f"${name}": Bits(np.resize(np.array(value, np.uint32), (1, size if isinstance(value, list) else 1)))
        for name, value in given.items()
    }
    lanes = np.array([[exec_ >> lane & 1 for lane in range(size)]], bool)
    waves = Waves(replace(Launch.of_waves(lanes), registers=registers), is_source=is_source)
    call(waves, function, waves.is_alive)
    return waves


def held(waves, name, lanes=4):
    """A scalar's value, or a vector's first lanes. None where it is undefined."""
    operand = register_operand(f"${name}")
    (word,) = waves.read(operand)
    values, doubts = (
        np.broadcast_to(each, (1, waves.launch.wave_size))[0, :lanes]
        for each in (word.value, word.is_undefined)
    )
    found = [None if doubt else int(value) for value, doubt in zip(values, doubts, strict=True)]
    return found[0] if waves.is_scalar(operand) else found
