"""The two ways in which an access says where it goes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags


class Pointer(NamedTuple):
    space: int
    """`CONSTANT` is global memory that nothing writes."""
    address: Bits
    offset: int = 0
    """An instruction's own. It does not count towards a flat pointer's aperture."""

    def plus(self, offset: int) -> "Pointer":
        return self._replace(offset=self.offset + offset)


class BufferPointer(NamedTuple):
    """Out of range, a load gives zeros and a store does nothing. Each dword is checked by itself."""

    space: int
    base: Bits
    offset: Array
    """Of 32 bits, which wrap."""
    limit: Array
    """The offset at which the range ends."""
    is_plain: bool = False
    """To LLVM it is a pointer like any other, so a load may be given what a store has failed to write."""

    def plus(self, offset: int) -> "BufferPointer":
        return self._replace(offset=self.offset + np.uint32(offset & 0xFFFFFFFF))

    def is_ragged(self, size: int) -> Flags:
        """Where an end of the range cuts a dword, counted from the buffer's start or from the access's."""
        start, limit = self.offset.astype(np.int64), self.limit.astype(np.int64)
        is_at_limit = (start < limit + 3 & ~3) & (start + size > limit & ~3) & ((start | limit) & 3 != 0)
        ragged: Flags = is_at_limit | (start + size > 1 << 32) & (start & 3 != 0)
        return ragged

    def pieces(self, size: int, lanes: Flags) -> Iterator[tuple[Pointer, int, int, Flags]]:
        """Each with its first byte, its size, and the lanes that are in range."""
        offset = self.offset.astype(np.uint64)
        fits = offset + np.uint64(size) <= self.limit
        is_whole = fits | (offset >= self.limit) & (offset <= (1 << 32) - size)
        if size <= 4 or is_whole.all() or (is_whole | ~lanes).all():
            address = Bits(self.base.value + offset, self.base.undefined)
            yield Pointer(self.space, address), 0, size, lanes if fits.all() else lanes & fits
            return
        for first in range(0, size, 4):
            for pointer, _, part, inside in self.plus(first).pieces(min(size - first, 4), lanes):
                yield pointer, first, part, inside


Place = Pointer | BufferPointer
