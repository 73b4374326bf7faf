"""The record of a run's accesses, from which conflicts and differences are found afterwards."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, of_lanes


class Access(NamedTuple):
    """One instruction's access to one address space, which is never flat."""

    space: int
    address: Array
    size: int
    lanes: Flags
    reads: bool
    """False for an atomic whose result is not used."""
    written: Sequence[Bits]
    """Empty for a load. For an atomic, what each lane left there."""
    atomic: str
    """Its operation, such as "add" or "load", and "" for a plain access."""
    at: Instruction | None
    barriers: Array
    fences: Array
    """How many of each every wave had passed."""
    is_unknown: Flags | None = None
    """The lanes whose address is undefined."""


class Transfer(NamedTuple):
    """One lane's load or store."""

    access: Access
    wave: int
    lane: int
    address: int
    value: int
    undefined: int


def transfers(access: Access, words: Sequence[Bits], lanes: Flags) -> Iterator[Transfer]:
    def number(arrays: Iterable[Array], wave: int, lane: int) -> int:
        parts = (int(of_lanes(each, wave, lane)) for each in arrays)
        return sum(part << 32 * index for index, part in enumerate(parts))

    kept = (1 << 8 * access.size) - 1
    for wave, lane in np.argwhere(lanes).tolist():
        value = number((word.value for word in words), wave, lane) & kept
        undefined = number((word.undefined_bits for word in words), wave, lane) & kept
        yield Transfer(access, wave, lane, number([access.address], wave, lane), value, undefined)
