"""The launches on which lane reads are checked. Lanes part in them only as they could in real use."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.analysis.uniformity.workgroup import launch_size
from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.isa.semantics.bits import Bits, Flags, in_quads, spoilt
from amdgpu_ls.simulator.inputs.generation import generate
from amdgpu_ls.simulator.inputs.workgroups import is_kernel
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind
from amdgpu_ls.simulator.values import cut, spoilt_value
from amdgpu_ls.simulator.workgroup.scenarios import Data, Scenario, launch_for

_BY_QUADS = (Mode.WQM, Mode.STRICT_WQM)
_WAVES = 33
MOST_STEPS = 25_000
_SPARE_STEPS, _STEPS_TO_A_LINE = 2_000, 12
_SCENARIOS = (
    Scenario((48,)),
    Scenario((208,), data=Data.SMALL),
    Scenario((16,), workgroup=1, data=Data.RANDOM),
)


def launch_of(sides: Sides, *, has_quads: bool) -> Launch:
    launch = _of_kernel(sides) if is_kernel(sides.programs) else _of_waves(sides, has_quads)
    size = len(sides.before.context.function.instructions)
    return replace(launch, most_steps=min(_SPARE_STEPS + _STEPS_TO_A_LINE * size, MOST_STEPS))


def _of_kernel(sides: Sides) -> Launch:
    """With no size stated, two whole waves, which no read can fall short of."""
    stated = launch_size(sides.before.context)
    launch = launch_for(sides, stated.size if stated else (2 * sides.wave_size,), _SCENARIOS)
    arguments = [[Bits(each.value) for each in value] for value in launch.arguments]
    return replace(launch, arguments=arguments, has_unknown_memory=False)


def _of_waves(sides: Sides, has_quads: bool) -> Launch:
    """Any pixels may be covered. Elsewhere only the last wave is short, and an integer may be a lane's id."""
    trials = generate(sides, _WAVES)
    if has_quads:
        return trials.launch
    frame = trials.frame
    number = frame.trial[:, None]
    ids = frame.lane + number % 3 * frame.wave_size
    is_short = number % 4 == 3
    lanes = ~is_short | (frame.lane <= frame.seeds % np.uint64(frame.wave_size))
    context = sides.before.context
    if not set(map(lane_modes(context).runs_in, context.function.instructions)).isdisjoint(_BY_QUADS):
        lanes = in_quads(lanes)
    counted = {
        index: slot.conformed(cut(ids, slot.type.bits))
        for index, slot in enumerate(trials.slots)
        if slot.is_number and not slot.is_uniform and slot.type.kind is Kind.INTEGER and slot.type.bits <= 64
    }
    return trials.with_lanes(lanes).with_values(counted).launch


def with_inputs_only_in(sides: Sides, launch: Launch, started: Flags) -> Launch:
    if started.all() or is_kernel(sides.programs):
        return launch
    parameters = sides.signature.parameters if sides.signature else ()
    arguments = [
        value if "inreg" in each.attributes else spoilt_value(value, each.type.widths, ~started)
        for each, value in zip(parameters, launch.arguments, strict=True)
    ]
    registers = {
        name: spoilt(word, ~started) if name.startswith("$vgpr") else word
        for name, word in launch.registers.items()
    }
    return replace(launch, arguments=arguments, registers=registers)
