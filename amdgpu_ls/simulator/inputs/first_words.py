"""The part of memory that a run has taken as input."""

from collections.abc import Iterator

import numpy as np

from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.simulator.memory.space import fill_key
from amdgpu_ls.simulator.run import Run


def words_found(run: Run, by: tuple[int, int] | None = None) -> Iterator[tuple[tuple[int, int], int]]:
    """What the first trial, or one wave's lane of it, finds there at the start, by address space and address.

    Its own stack is left out.
    """
    launch, memory, seen = run.launch, run.memory, set()
    for access, _, _, address, *_ in memory.inputs(0, by):
        if access.space != PRIVATE:
            for word in range(address & ~3, address + access.size, 4):
                if (access.space, word) not in seen and not memory.space(access.space).is_preset(word):
                    seen.add((access.space, word))
                    key = np.full((1, 1), fill_key(access.space, word), np.uint64)
                    yield (access.space, word), int(launch.fill(launch.seeds, key)[0, 0])
