"""One lane's read of another's value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics import routes
from amdgpu_ls.isa.semantics.bits import (
    ALL_LANES,
    Bits,
    Flags,
    all_ones,
    bit_and,
    first_lane,
    in_any,
    merged,
    spoilt,
)
from amdgpu_ls.isa.semantics.routes import Route, gathered
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.run import Run, UnsupportedError


class Taken(NamedTuple):
    words: list[Bits]
    """Zero in the lanes that got nothing."""
    got: Flags

    def or_else(self, old: Sequence[Bits]) -> list[Bits]:
        return merged(self.got, self.words, old)


def only_if_on(run: Run, words: Sequence[Bits]) -> list[Bits]:
    """A compiler may move or copy a value with no regard to the lanes that are off."""
    return [spoilt(word, ~run.exec & run.running[:, None]) if run.is_source else word for word in words]


def take(run: Run, words: Sequence[Bits], route: Route, *, ignores_exec: bool) -> Taken:
    """A lane that is off gives nothing, unless the instruction ignores exec."""
    taken = _moved(run, words, route, ignores_exec)
    if watch := run.launch.on_lane_read:
        taken = watch(run, words, route, ignores_exec, taken)
    return taken


def _moved(run: Run, words: Sequence[Bits], route: Route, ignores_exec: bool) -> Taken:
    moved = [
        Bits(gathered(value, route.source), None if doubt is None else gathered(doubt, route.source))
        for value, doubt in words
    ]
    got = ALL_LANES if route.exists is None else route.exists
    if not ignores_exec:
        got = got & gathered(run.exec, route.source)
    if got is not ALL_LANES:
        moved = [bit_and(word, Bits(all_ones(got, word.value.dtype))) for word in moved]
    if route.is_undefined is not None:
        moved, got = [spoilt(word, route.is_undefined) for word in moved], got | route.is_undefined
    return Taken(moved, got)


class Dpp(NamedTuple):
    route: Route
    writers: Flags = ALL_LANES
    """Those that the masks of rows and banks let through."""
    fills_zero: bool = True
    """`bound_ctrl`. Without it, a lane that gets nothing does not write."""
    fetches_inactive: bool = False

    @classmethod
    def of(cls, control: int, row_mask: int, bank_mask: int, bound_ctrl: int, wave_size: int) -> "Dpp":
        if (route := routes.dpp(control, wave_size)) is None:
            raise UnsupportedError(f"the DPP control {control:#x} has no semantics")
        return cls(route, routes.dpp_writers(row_mask & 15, bank_mask & 15, wave_size), bool(bound_ctrl))

    def apply(self, run: Run, words: Sequence[Bits]) -> Taken:
        """`got` has the lanes that write."""
        moved, got = take(run, words, self.route, ignores_exec=self.fetches_inactive)
        return Taken(moved, self.writers if self.fills_zero else self.writers & got)


def swapped(
    run: Run, first: Bits, second: Bits, size: int, *, fetches_inactive: bool, fills_zero: bool
) -> list[Bits]:
    """The odd groups of `size` lanes in the first change places with the even ones in the second."""
    lane = routes.lane_numbers(run.launch.wave_size)
    swap, is_odd = Dpp(Route(lane ^ size), ALL_LANES, fills_zero, fetches_inactive), (lane & size) != 0
    return [
        *swap._replace(writers=is_odd).apply(run, [second]).or_else([first]),
        *swap._replace(writers=~is_odd).apply(run, [first]).or_else([second]),
    ]


def from_lane(run: Run, words: Sequence[Bits], lane: Bits) -> list[Bits]:
    size = run.launch.wave_size
    number = bit_and(lane, Bits(np.full((1, 1), size - 1, lane.value.dtype)))
    return take(run, words, routes.chosen_by(number.value, number), ignores_exec=True).words


def from_first_lane(run: Run, words: Sequence[Bits]) -> list[Bits]:
    """Or from lane 0, if none is on."""
    return take(run, words, routes.chosen_by(first_lane(run.exec).value), ignores_exec=True).words


def first_of(run: Run, words: Sequence[Bits]) -> list[Bits]:
    """The same, where the program asks for no lane read."""
    return _moved(run, words, routes.chosen_by(first_lane(run.exec).value), True).words


def uniform(run: Run, word: Bits) -> Bits:
    """An operand that goes into a scalar register. It is undefined where the lanes disagree."""
    if word.value.shape[1] == 1 and (word.undefined is None or word.undefined.shape[1] == 1):
        return word
    (first,) = first_of(run, [word])
    return spoilt(first, in_any((word.value != first.value) & run.exec))


def from_other_half(run: Run, words: Sequence[Bits]) -> list[Bits]:
    return take(run, words, Route(routes.lane_numbers(64) ^ 32), ignores_exec=True).words


def swizzled(run: Run, words: Sequence[Bits], pattern: int) -> list[Bits]:
    route = routes.swizzle(pattern & 0xFFFF, run.launch.wave_size)
    return take(run, words, route, ignores_exec=False).words


def _permute_route(run: Run, address: Bits, target: Target) -> Route:
    """GFX10 and GFX11 take a wave64 as two halves."""
    size = run.launch.wave_size
    return routes.addressed(address, 32 if target.generation in (10, 11) else size, size)


def permuted_backward(run: Run, address: Bits, word: Bits, target: Target, *, ignores_exec: bool) -> Taken:
    return take(run, [word], _permute_route(run, address, target), ignores_exec=ignores_exec)


def permuted_forward(run: Run, address: Bits, word: Bits, target: Target) -> Bits:
    """Of the lanes that send to one, the highest wins."""
    sent = _permute_route(run, address, target)
    senders = np.full(run.exec.shape, -1)
    wave, lane = np.nonzero(run.exec)
    np.maximum.at(senders, (wave, np.broadcast_to(sent.source, senders.shape)[wave, lane]), lane)
    is_open = None if sent.is_undefined is None else in_any(sent.is_undefined & run.exec)
    return take(run, [word], Route(np.maximum(senders, 0), senders >= 0, is_open), ignores_exec=True).words[0]
