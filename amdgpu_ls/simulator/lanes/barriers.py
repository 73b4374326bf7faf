"""The workgroup's barrier. Waves meet at a split one's wait, which is one of the orders that it allows."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.run import Run, UnsupportedError

_WORKGROUP = -1


def signal(run: Run, number: Bits) -> Bits:
    """Returns whether the wave is the first to arrive."""
    _require_workgroup(number)
    return Bits((run.launch.wave_in_trial == 0).view(np.uint8))


def wait(run: Run, number: Bits | None) -> None:
    if number:
        _require_workgroup(number)
    run.is_waiting = run.is_waiting | run.running


def _require_workgroup(number: Bits) -> None:
    if (number.value.astype(np.int16) != _WORKGROUP).any():
        raise UnsupportedError("named barriers have no semantics")
