"""Finds the waves that meet at different barriers. Each wave's nth barrier meets every other's nth."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.simulator.workgroup.trace import Trace

_OWN_PATH = 4


class Barrier(NamedTuple):
    site: Instruction
    at: Instruction
    """In a callee, where `site` is the kernel's call."""


class Meeting(NamedTuple):
    trial: int
    extra: Barrier
    """The one that the others never pass, if only one is such."""
    waves: list[int]
    other: Barrier
    other_waves: list[int]

    @property
    def key(self) -> object:
        return self.extra


def meetings_in(trace: Trace) -> Iterator[Meeting]:
    """The first of each pair of paths.

    A barrier staggers waves on purpose if it puts them behind others on a shared path, and all pass equally
    many in the end. It does so even where that path is empty, so any trial may show it. Waves that each
    follow a long path of their own, with equally many barriers, are specialised on purpose too.
    """
    launch, found, staggering = trace.run.launch, [], set()
    passed: list[list[Barrier]] = [[] for _ in launch.trial]
    for arrival in trace.waits:
        barrier = Barrier(trace.site(arrival.step), arrival.at)
        for wave in np.flatnonzero(arrival.waves).tolist():
            passed[wave].append(barrier)
    for trial in filter(trace.is_finished, range(launch.trials)):
        paths: dict[tuple[Barrier, ...], list[int]] = {}
        for number, wave in enumerate(np.flatnonzero(launch.trial == trial).tolist()):
            paths.setdefault(tuple(passed[wave]), []).append(number)
        for one, other in combinations(sorted(paths, key=len, reverse=True), 2):
            if not (apart := [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]):
                continue
            first, second = apart[0]
            if first in other and second not in one:
                one, other, first, second = other, one, second, first
            is_balanced = len(one) == len(other)
            if is_balanced and (first in other or second in one or len(apart) >= _OWN_PATH):
                staggering.add(first)
            found.append((Meeting(trial, first, paths[one], second, paths[other]), is_balanced))
    for meeting, is_balanced in found:
        if not is_balanced or staggering.isdisjoint((meeting.extra, meeting.other)):
            yield meeting
