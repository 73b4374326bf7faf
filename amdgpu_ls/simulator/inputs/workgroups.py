"""Lays trials out as workgroups of sizes that the function allows, and chooses the lanes that are on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from amdgpu_ls.analysis.uniformity.workgroup import flat_size_limits, workgroup_of
from amdgpu_ls.isa.processors import LARGEST_WORKGROUP
from amdgpu_ls.isa.semantics.bits import ALL_LANES, Array, Flags
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.kernel import Kernel
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.sides import Sides

Size = tuple[int, int, int]

_FEWEST_TRIALS = 6
_MOST_MIXED = 64
"""Waves. Any more go to workgroups of the smallest size, which try the most arguments."""
REAL_TRIALS = 16
_LONGEST_TEST = 100
"""Instructions."""
_NUMBER = re.compile(r"\d{1,10}")
_OTHER_AXES = re.compile(r"workitem\.id\.[yz]|local\.size\.[yz]")


def is_kernel(programs: Sequence[Program]) -> bool:
    return bool(_descriptors(programs)) or any(
        each.signature and each.signature.is_kernel for each in programs
    )


def _descriptors(programs: Sequence[Program]) -> list[Kernel]:
    functions = (each.context.function for each in programs)
    return [each.kernel for each in functions if isinstance(each, MachineFunction) and each.kernel]


def is_real_kernel(sides: Sides) -> bool:
    """A long one that bounds its workgroup is written for that size, and to work through large arrays."""
    programs, kernels = sides.programs, _descriptors(sides.programs)
    most = min([_limits(programs)[1], *(each.max_workgroup_size or LARGEST_WORKGROUP for each in kernels)])
    is_bounded = most < LARGEST_WORKGROUP or any(workgroup_of(each.context).size for each in programs)
    return (
        is_kernel(programs) and is_bounded and len(sides.before.context.function.instructions) > _LONGEST_TEST
    )


def sizes_for(sides: Sides) -> list[Size]:
    """Trials take them in turn. The first is the likeliest in a real launch."""
    programs, wave_size, kernels = sides.programs, sides.wave_size, _descriptors(sides.programs)
    stated = [workgroup_of(each.context).size for each in programs]
    if required := next(filter(None, [*stated, *(each.required_workgroup_size for each in kernels)]), None):
        return [_in_three(required)] if 0 < prod(required) <= LARGEST_WORKGROUP else [(1, 1, 1)]
    least, most = _limits(programs)
    most = max(min([most, *(each.max_workgroup_size or most for each in kernels)]), least)
    if not is_kernel(programs):
        return [(min(max(wave_size, least), most), 1, 1)]
    if (given := sides.before.context.configuration.overrides.workgroup_size) and least <= prod(
        given
    ) <= most:
        return [_in_three(given)]
    # Most of LLVM's tests store every lane to one address, which only a lone lane does without a race.
    usual = most if most < LARGEST_WORKGROUP else wave_size
    if is_real_kernel(sides):
        return [(max(count, least), 1, 1) for count in (most, most, most, most, most, 1)]
    counts = [usual, 1, 2 * wave_size, 1, wave_size, 1, 3, 1, wave_size + 5, 2, wave_size]
    sizes = [(min(max(count, least), most), 1, 1) for count in counts]
    if _OTHER_AXES.search("\n".join(programs[0].context.function.lines)):
        sizes += [
            size for size in ((4, 2, 3), (8, 4, 2), (1, 3, 2), (3, 5, 5)) if least <= prod(size) <= most
        ]
    return sizes


def laid_out(
    programs: Sequence[Program], sizes: Sequence[Size], waves: int, wave_size: int, seed: int
) -> Launch:
    """About that many waves, with all their lanes on."""
    counts = [-(-prod(size) // wave_size) for size in sizes]
    mixed = max(_MOST_MIXED, REAL_TRIALS * counts[0])
    trials = max(min(waves, mixed) * len(sizes) // sum(counts), min(_FEWEST_TRIALS, waves))
    smallest = sizes.index(min(sizes, key=prod))
    rest = np.full(max(waves - mixed, 0) // counts[smallest], smallest)
    turn = np.concatenate([np.arange(trials) % len(sizes), rest])
    trial = np.repeat(np.arange(len(turn)), np.array(counts)[turn])
    x, y, z = np.array(sizes, np.uint32)[turn[trial]].T[:, :, None]
    seeds = noise(seed, trial[:, None])
    launch = Launch(np.ones((len(trial), wave_size), bool), trial, seeds, (x, y, z), (), ())
    flat = launch.wave_in_trial * np.uint32(wave_size) + launch.lane
    return replace(
        launch,
        lanes=flat < x * y * z,
        workgroup_id=_workgroup_ids(seeds, _numbers(programs, "amdgpu-max-num-workgroups")),
        workitem_id=(flat % x, flat // x % y, flat // (x * y) % z),
    )


def some_lanes(launch: Launch) -> Flags:
    """All of them, one, a few or about half, as a caller or the rasteriser may leave them."""
    chance, lane = noise(launch.seeds, launch.lane, "lanes"), launch.lane
    first = chance[:, :1] % launch.lanes.sum(axis=1, keepdims=True, dtype=np.uint64)
    alone, whole = lane == first, ALL_LANES
    patterns = [
        whole,
        lane == 0,
        alone,
        chance & 64 > 0,
        whole,
        lane >= first,
        alone,
        chance & 448 == 0,
        whole,
        alone | (lane == chance[:, 1:2] % launch.wave_size),
        lane <= first,
    ]
    lanes = np.choose((launch.trial % len(patterns))[:, None], patterns) & launch.lanes
    return np.where(lanes.any(axis=1, keepdims=True), lanes, launch.lanes)


def _workgroup_ids(seeds: Array, counts: Sequence[int]) -> list[Array]:
    """Mostly the first, as a real kernel's others have no work when its sizes are small."""
    chance = noise(seeds, np.arange(3)[None], "workgroup")
    bounds = np.array([0, 0, 0, 0, 1, 1, 7, 0x3FFF], np.uint64)[chance[:, :1] >> 61]
    ids = chance & bounds
    if len(counts) == 3 and all(counts):
        ids %= np.array(counts, np.uint64)
    return list(ids.astype(np.uint32).T[:, :, None])


def _limits(programs: Sequence[Program]) -> tuple[int, int]:
    """llc ignores those that make no sense."""
    least, most = next(filter(None, (flat_size_limits(each.context) for each in programs)), (0, 0))
    return (least, most) if 0 < least <= most <= LARGEST_WORKGROUP else (1, LARGEST_WORKGROUP)


def _numbers(programs: Sequence[Program], attribute: str) -> list[int]:
    text = next(filter(None, (each.context.attributes.get(attribute) for each in programs)), "")
    return list(map(int, _NUMBER.findall(text)))


def _in_three(size: Sequence[int]) -> Size:
    x, y, z = *size, *[1] * (3 - len(size))
    return x, y, z
