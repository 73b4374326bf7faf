"""Runs the last function of some IR on given arguments."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.ir.execution import run_ir
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.program import Image
from amdgpu_ls.simulator.values import cut
from tools.corpus import opened


def program_of(text, cpu="gfx900"):
    document = opened(f"; RUN: llc -mtriple=amdgcn -mcpu={cpu} < %s\n{text}", "a.ll")
    image = Image.of_sections(document.source.sections, document.configuration, document.module)
    return image.program(document.source.functions()[-1].name)


def run(text, *scalars, cpu="gfx900", lanes=4, **changes):
    """One wave with its first lanes on. Each scalar of each argument is a number, or a list that repeats."""
    program, given = program_of(text, cpu), iter(scalars)
    size = program.context.target.wave_size

    def held(numbers, bits):
        shape = (1, size if isinstance(numbers, list) else 1)
        return Bits(cut(np.resize(np.array(numbers, object), shape), bits))

    arguments = [
        [held(next(given), bits) for bits in each.type.widths] for each in program.signature.parameters
    ]
    launch = Launch.of_waves(np.arange(size)[None] < lanes)
    return run_ir(program, replace(launch, arguments=arguments, **changes))


def returned(finished):
    """For each lane that was on, its number, or a tuple of several. None is undefined."""
    assert not finished.discards, finished.discards
    results, shape = {}, finished.launch.lanes.shape
    for event in finished.events:
        for wave, lane in np.argwhere(event.lanes).tolist() if event.kind == "return" else ():
            numbers = tuple(
                None
                if np.broadcast_to(each.is_undefined, shape)[wave, lane]
                else int(np.broadcast_to(each.value, shape)[wave, lane])
                for each in event.values
            )
            results[wave, lane] = numbers[0] if len(numbers) == 1 else numbers
    return [results[key] for key in sorted(results)]
