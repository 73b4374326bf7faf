"""The globals and allocas that a run has met, and which addresses lie inside them.

A pointer has no provenance here. Variables are set apart by margins instead, and a `getelementptr` that
leaves the margin gives poison, so that no pointer strays from one variable into another.
"""

from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import FLAT, GLOBAL, LDS, PRIVATE, REGION
from amdgpu_ls.isa.semantics.bits import NO_LANES, Array, Bits, Flags, all_ones, extent
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.memory.addresses import APERTURES, OWN_BYTES, spaces_of

MARGIN = 256
DYNAMIC_LDS = OWN_BYTES // 2
"""Where it starts, for IR."""
FIRST_ALLOCATED = 1 << 16
"""Allocated variables start here, above those whose addresses are stated."""


class Variable(NamedTuple):
    name: str
    """With its sigil."""
    space: int
    start: int
    size: int
    sizes: Array | None = None
    """For each lane, of an alloca whose size is not a constant. `size` is then the greatest."""


class Variables:
    def __init__(self) -> None:
        self.by_key: dict[object, Variable] = {}
        self._ends = {LDS: FIRST_ALLOCATED, REGION: FIRST_ALLOCATED, PRIVATE: FIRST_ALLOCATED}
        self._seen_from: dict[int, list[tuple[int, Variable]]] = {}

    def next_address(self, space: int, size: int, alignment: int) -> int:
        start = -(-(self._ends[space] + 2 * MARGIN) // alignment) * alignment
        self._ends[space] = start + size
        if start + size > (OWN_BYTES if space == PRIVATE else DYNAMIC_LDS) - 2 * MARGIN:
            raise UnsupportedError(
                f"it takes more {'stack' if space == PRIVATE else 'LDS'} than is simulated"
            )
        return start

    def add(self, key: object, variable: Variable) -> None:
        self.by_key[key] = variable
        self._seen_from.clear()

    def outside(self, space: int, address: Array, size: int) -> Flags | None:
        """The accesses that are beside a variable, or in the stack but in no alloca. Or None."""
        near = inside = NO_LANES
        lowest, highest = extent(address)
        for start, variable in self._around(space, lowest, highest):
            if variable.sizes is None and start <= lowest and highest + size <= start + variable.size:
                return None
            near = near | _within(address, start - MARGIN, variable.size + 2 * MARGIN)
            end = variable.size if variable.sizes is None else variable.sizes
            inside = inside | (address.astype(np.int64) - start + size <= end) & (address >= start)
        if space == PRIVATE:
            near = near | (address < OWN_BYTES)
        return None if near is NO_LANES else near & ~inside

    def strays(self, space: int, base: Array, result: Array, is_inbounds: bool) -> Flags | None:
        """Where a pointer into a variable is taken too far from it."""
        near, kept, slack = NO_LANES, NO_LANES, 0 if is_inbounds else MARGIN
        for start, variable in self._around(space, *extent(base)) if self.by_key else ():
            is_near = _within(base, start - MARGIN, variable.size + 2 * MARGIN)
            near = near | is_near
            kept = kept | is_near & _within(result, start - slack, variable.size + 2 * slack)
        return None if near is NO_LANES else near & ~kept

    def _around(self, space: int, lowest: int, highest: int) -> list[tuple[int, Variable]]:
        """Each with its address in this space."""
        if (known := self._seen_from.get(space)) is None:
            known = self._seen_from[space] = [
                (each.start | (APERTURES.get(each.space, 0) << 32 if space == FLAT else 0), each)
                for each in self.by_key.values()
                if each.space == (space if space in self._ends else GLOBAL)
                or (space == FLAT and each.space in APERTURES)
            ]
        lowest, highest = lowest - MARGIN, highest + MARGIN
        return [(start, each) for start, each in known if start <= highest and lowest <= start + each.size]

    def hidden(self, space: int, pointer: Bits) -> Bits:
        """As the world outside may rely on it: LLVM decides where allocas and LDS variables are."""
        if not any(each.space in self._ends for each in self.by_key.values()):
            return pointer
        if space == FLAT:
            is_own = (spaces_of(pointer.value) != FLAT) & (pointer.value.astype(np.uint32) < OWN_BYTES)
        elif space in self._ends:
            is_own = (pointer.value < OWN_BYTES) & (pointer.value != 0)
        else:
            return pointer
        if not is_own.any():
            return pointer
        return Bits(pointer.value, pointer.undefined_bits | all_ones(is_own).astype(pointer.value.dtype))


def _within(address: Array, start: int, size: int) -> Flags:
    """The end counts too."""
    flags: Flags = address - address.dtype.type(start % (1 << 8 * address.itemsize)) <= size
    return flags
