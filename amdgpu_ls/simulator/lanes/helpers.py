"""Helper lanes, strict modes and kills, before they are lowered to writes of exec."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, in_any_lane, in_quads
from amdgpu_ls.simulator.lanes.widths import Width, Widths
from amdgpu_ls.simulator.run import Run, UnsupportedError

_UNKNOWN_HELPERS = "which helper lanes run after a kill is not determined"


def start_helpers(run: Run, widths: Widths) -> Flags:
    """The lanes that are on become the live ones. Returns those that go through the function."""
    run.live = np.where(run.running[:, None], run.exec, run.live)
    return in_quads(run.exec) if widths.has_helpers else run.exec


def require_no_new_helpers(run: Run, widths: Widths) -> None:
    """For a callee, whose caller does not expect other lanes to be on when it returns."""
    if widths.has_helpers and (in_quads(run.exec) != run.exec).any():
        raise UnsupportedError("a function that it calls turns on helper lanes")


def first_lanes(run: Run, count: Bits, shift: int) -> Flags:
    """Of `init.exec.from.input`. The mask is built from the count's low bits, but for a whole wave."""
    if count.value.shape[1] > 1:
        raise UnsupportedError("exec is initialised from a vector register")
    size, number = run.launch.wave_size, count.value >> (shift & 31) & 127
    run.undefined_behaviour((number > size) & run.running[:, None], "it turns on more lanes than a wave has")
    lanes: Array = run.launch.lane < np.where(number == size, size, number % size)
    return lanes & run.running[:, None]


def lanes_for(run: Run, width: Width) -> Flags:
    if width is Width.WAVE:
        return np.broadcast_to(run.running[:, None], run.exec.shape)
    if width is Width.QUADS:
        return in_quads(run.exec)
    return _with_or_without_helpers(run, width, run.exec)


def _with_or_without_helpers(run: Run, width: Width, lanes: Flags) -> Flags:
    live = lanes & run.live
    if width is Width.LIVE:
        return live
    has_helpers = in_any_lane(live != lanes)
    if width is not Width.HELPERS:
        if has_helpers.any() and run.at:
            run.choices[run.at] = has_helpers | run.choices.get(run.at, False)
        if (width is Width.LIKELY_LIVE) != (run.at in run.launch.other_choices):
            return live
    if run.killed is not None:
        # A return to WQM makes helper lanes of killed ones, and drops the quads that have no live lane.
        # But one that puts back a saved mask keeps those, which a vote over the wave would see.
        revived = run.killed & (in_quads(lanes) if width is Width.HELPERS else in_any_lane(lanes)[:, None])
        run.undefined_behaviour(revived | lanes & ~in_quads(run.live), _UNKNOWN_HELPERS)
    return lanes


@contextmanager
def running_in(run: Run, lanes: Flags) -> Iterator[None]:
    outer, run.outer_exec = run.outer_exec, run.exec
    with run.lanes_on(lanes):
        yield
    run.outer_exec = outer


def active_lanes(run: Run, widths: Widths) -> Flags:
    """For `set.inactive`: those that would be on but for a strict mode."""
    lanes = run.exec if run.outer_exec is None else run.outer_exec
    width = widths.active_lanes.get(run.at) if widths.has_helpers and run.at else None
    return _with_or_without_helpers(run, width, lanes) if width else lanes


def kill(run: Run, stays: Bits, widths: Widths, *, is_demote: bool) -> None:
    """A demoted lane goes on as a helper while its quad has a live lane. With no live lane a wave ends."""
    if stays.undefined is not None:
        run.undefined_behaviour(stays.is_undefined & run.exec, "it kills by an undefined value")
    leaving = run.exec & (stays.value == 0)
    if not leaving.any():
        return
    run.live = run.live & ~leaving
    off = run.exec & ~in_quads(run.live) if is_demote and widths.has_helpers else leaving
    run.killed = off if run.killed is None else run.killed | off
    if widths.has_choices:
        # Which arm of a branch runs first decides how far they get.
        stranded = in_quads(run.launch.lanes | leaving) & ~in_quads(run.live) & ~run.exec & ~run.killed
        run.undefined_behaviour(stranded & run.running[:, None], _UNKNOWN_HELPERS)
    is_over = in_any_lane(leaving) & ~in_any_lane(run.live)
    run.is_alive = run.is_alive & ~is_over
    run.turn_off(off | is_over[:, None])
