"""Where a trial's result depends on the order of its lanes, which LLVM is free to change.

A barrier orders all lanes, and a fence those of one wave.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import CONSTANT, GLOBAL, LDS, REGION
from amdgpu_ls.isa.semantics.bits import Array, Flags
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.log import Access
from amdgpu_ls.simulator.memory.touches import Touches, any_in_group, group_starts, touches_of, varies

_COMMUTING = ("add", "sub", "and", "or", "xor", "smin", "smax", "umin", "umax")
"""In whichever order lanes do one of these, they leave the same."""
_TRIED_BOTH_WAYS = (*_COMMUTING, "xchg", "nand", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat")


class Conflicts(NamedTuple):
    read: Access | None
    """The first that may find either of two values."""
    contested: dict[int, Array]
    """By address space, the bytes that may end as either of two values."""


def conflicts_in(log: list[Access], launch: Launch, trial: int) -> Conflicts:
    read, contested = None, {}
    for spaces in ((GLOBAL, CONSTANT), (LDS,), (REGION,)):
        accesses = [each for each in log if each.space in spaces]
        if not any(each.written for each in accesses):
            continue
        touches = touches_of(accesses, launch, trial)
        writes = np.array([bool(each.written) for each in accesses])[touches.access]
        touches = touches.only(np.isin(touches.address, touches.address[writes]))
        if len(touches.address):
            reads, pieces = _conflicts(accesses, touches, _pairs(accesses, launch.trial == trial))
            read = read or (accesses[reads.min()] if len(reads) else None)
            contested[spaces[0]] = (pieces[:, None] + np.arange(touches.piece, dtype=np.uint64)).ravel()
    return Conflicts(read, contested)


def _pairs(accesses: list[Access], waves: Flags) -> Flags:
    """The integer atomics that just two lanes of one wave run, and only once. Both orders are tried."""
    counts = [
        each.lanes[waves].sum(axis=1) if each.atomic in _TRIED_BOTH_WAYS else np.zeros(1) for each in accesses
    ]
    times = Counter(each.at for each, count in zip(accesses, counts, strict=True) if count.any())
    return np.array(
        [
            count.sum() == count.max() == 2 and times[each.at] == 1
            for each, count in zip(accesses, counts, strict=True)
        ]
    )


def _conflicts(accesses: list[Access], touches: Touches, pairs: Flags) -> tuple[Array, Array]:
    """The accesses that read in doubt, and the pieces that end in doubt."""
    barriers = np.stack([each.barriers for each in accesses])[touches.access, touches.wave]
    order = np.lexsort((touches.access, barriers, touches.address))
    touches, barriers = touches.only(order), barriers[order]

    def column(fact: Callable[[Access], object]) -> Array:
        values: Array = np.array([fact(each) for each in accesses])[touches.access]
        return values

    fences = np.stack([each.fences for each in accesses])[touches.access, touches.wave]
    is_shared = varies(touches.wave, group_starts(touches.address, barriers))
    starts = group_starts(touches.address, barriers, np.where(is_shared, 0, fences))
    writes, reads = column(lambda each: bool(each.written)), column(lambda each: each.reads)
    meets = varies(touches.wave * 64 + touches.lane, starts) & any_in_group(writes, starts)
    operation = column(lambda each: _COMMUTING.index(each.atomic) if each.atomic in _COMMUTING else -1)
    commutes = (operation >= 0) & ~varies(operation, starts)
    is_update = column(lambda each: each.atomic not in ("", "load", "store"))
    is_contested = meets & ~commutes & (varies(touches.value, starts) | any_in_group(is_update, starts))
    pieces = np.unique(touches.address[is_contested])
    is_constant = column(lambda each: each.space == CONSTANT)
    # Another access to the piece would allow more than two orders.
    reads = reads & ~(pairs[touches.access] & ~varies(touches.access, group_starts(touches.address)))
    return touches.access[reads & (meets | is_constant | np.isin(touches.address, pieces))], pieces
