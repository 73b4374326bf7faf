"""Registers that may or may not be results, in code with no signature. A difference in one is not certain."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, unlike_bits
from amdgpu_ls.simulator.comparison.judgement import Judgement
from amdgpu_ls.simulator.machine.abi.interface import machine_function
from amdgpu_ls.simulator.machine.abi.results import leftovers, results_of
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.sides import Sides


def unlike_leftover(sides: Sides, judgement: Judgement, *, is_all_there_is: bool) -> str:
    """The first that ends otherwise, or "". Code that shows nothing else is there for all its leftovers."""
    source, compiled = judgement.source, judgement.compiled
    if sides.signature or not isinstance(source, Waves) or not isinstance(compiled, Waves):
        return ""
    names = [name for name, bits in sides.open_results.items() if bits]
    names += results_of(machine_function(sides.declarer)).possible
    names += leftovers(machine_function(sides.before)) if is_all_there_is else []
    launch = judgement.trials.launch
    lanes = launch.lanes & ~np.isin(launch.trial, list(judgement.doubts))[:, None]
    for name in names:
        expected, got = source.registers.get(name), compiled.registers.get(name)
        if expected and (not got or ((unlike_bits(expected, Bits(got.value)) != 0) & lanes).any()):
            return name
    return ""
