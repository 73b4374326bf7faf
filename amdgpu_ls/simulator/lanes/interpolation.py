"""A pixel shader's inputs. Each quad may be of another triangle, whose parameters are hashed."""

from dataclasses import replace

import numpy as np

from amdgpu_ls.isa.semantics import routes
from amdgpu_ls.isa.semantics.bits import Array, Bits, computed_from, resized, shifted
from amdgpu_ls.isa.semantics.floats.arithmetic import FMA
from amdgpu_ls.isa.semantics.floats.formats import F16, F32, Format, Rounding
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.lanes.images import small_float
from amdgpu_ls.simulator.lanes.reads import take
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run

P0, P10, P20 = range(3)
"""The value at the first vertex, and its differences to the others, as the lanes of a quad hold them."""
_TRUNCATING_FMA = replace(FMA, rounding=Rounding.TOWARD_ZERO)


def parameter(run: Run, which: int | Array, attribute: int, channel: int, m0: Bits) -> Bits:
    """A float, or a pair of halves. In every other trial the low half is zero, which keeps sums exact."""
    launch = run.launch
    place = (launch.lane >> 2 << 16 | (attribute & 63) << 4 | (channel & 3) << 2) + which
    hashed = noise(launch.seeds, launch.wave_in_trial, m0.value, place)
    low = small_float(hashed >> 8, is_half=True) * (launch.seeds & 1).astype(np.uint32)
    return computed_from(small_float(hashed) | low, [m0])


def parameters_by_lane(run: Run, attribute: int, channel: int, m0: Bits) -> Bits:
    return parameter(run, run.launch.lane & 3, attribute, channel, m0)


def moved_parameter(run: Run, number: int, attribute: int, channel: int, m0: Bits) -> Bits:
    """`v_interp_mov` counts P10, P20 and then P0."""
    return parameter(run, (number + 1) % 3, attribute, channel, m0)


def direct_word(run: Run, m0: Bits) -> Bits:
    return computed_from(small_float(noise(run.launch.seeds, "direct", m0.value)), [m0])


def half_of(word: Bits, is_high: bool) -> Bits:
    return resized(shifted(word, -16 * is_high), np.uint16)


def from_quad(run: Run, word: Bits, which: int) -> Bits:
    return take(run, [word], routes.in_quad(which * 0x55, run.launch.wave_size), ignores_exec=True).words[0]


def interpolated(
    run: Run, slope: Bits, weight: Bits, start: Bits, result: Format = F32, *, truncates: bool = False
) -> Bits:
    operands = (slope, weight, start)
    kinds = (F16 if each.value.itemsize == 2 else F32 for each in operands)
    return evaluate(run, (_TRUNCATING_FMA if truncates else FMA).at(result, *kinds), operands)
