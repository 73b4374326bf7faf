"""What a function is run on. Both sides of a comparison get the same launch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags
from amdgpu_ls.simulator.noise import noise

Fill = Callable[[Array, Array], Array]
"""From trials' seeds and from keys such as addresses, the 32 bits that are there at first."""


def _any_bits(seeds: Array, keys: Array) -> Array:
    return noise(seeds, keys).astype(np.uint32)


@dataclass(frozen=True)
class Launch:
    """Many trials side by side. A trial is one workgroup, or one wave, with a memory of its own.

    All that is generated for a trial follows from its seed, so it can be run again alone.
    """

    lanes: Flags
    """Those that are on at the start. In a pixel shader, the others in their quads are helper lanes."""
    trial: Array
    """For each wave, in one dimension. Trials count from 0, and a trial's waves are together."""
    seeds: Array
    """For each wave, that of its trial, in one column."""
    workgroup_size: Sequence[Array]
    workgroup_id: Sequence[Array]
    workitem_id: Sequence[Array]
    """Each of these three has x, y and z."""
    arguments: Sequence[Sequence[Bits]] = ()
    """For each argument of the IR function, its scalars in order. Each has the smallest type for it."""
    registers: Mapping[str, Bits] = field(default_factory=dict)
    """For machine code with no signature, what some 32-bit registers hold at the start, as in `$vgpr0`."""
    fill: Fill = _any_bits
    """For memory, and for the registers that such code takes and that are not given."""
    dynamic_lds: int | None = None
    exact_floats: bool = False
    """A source's floats are computed as they are written, and nothing that may vary is marked undefined."""
    has_unknown_memory: bool = False
    """What `fill` gives is marked undefined, to show what depends on it."""
    shows_undefined_behaviour: bool = False
    """In what is no source, that is an event."""
    most_steps: int = 200_000
    """For each wave."""
    other_choices: frozenset[Instruction] = frozenset()
    """Of a source's `choices`, those that run otherwise than llc is predicted to run them."""
    on_lane_read: Callable[..., Any] | None = None
    """Sees each read of another lane, as `lanes.reads.take` describes it, and may change what it takes."""
    skipped: tuple[int, ...] = ()
    """Trials that are not run, as the other side has shown them to be no evidence."""

    @classmethod
    def of_waves(cls, lanes: Flags, seed: int = 0) -> "Launch":
        """Each wave is a workgroup."""
        waves, wave_size = lanes.shape
        zero, one = np.zeros((1, 1), np.uint32), np.ones((1, 1), np.uint32)
        trial, lane = np.arange(waves), np.arange(wave_size, dtype=np.uint32)[None]
        seeds = noise(seed, trial[:, None])
        return cls(lanes, trial, seeds, (one * wave_size, one, one), (zero,) * 3, (lane, zero, zero))

    @property
    def wave_size(self) -> int:
        return int(self.lanes.shape[1])

    @property
    def trials(self) -> int:
        return int(self.trial[-1]) + 1

    @cached_property
    def lane(self) -> Array:
        """Each lane's number, in one row."""
        return np.arange(self.wave_size, dtype=np.uint32)[None]

    @cached_property
    def wave_in_trial(self) -> Array:
        """In one column."""
        places = np.arange(len(self.trial)) - np.searchsorted(self.trial, self.trial)
        return places.astype(np.uint32)[:, None]

    def in_any_wave(self, waves: Flags) -> Flags:
        """For each wave, whether the flag is set for some wave of its trial. In one dimension."""
        flagged: Flags = np.bincount(self.trial, waves, self.trials)[self.trial] > 0
        return flagged
