"""The bytes that have been written, in small pages that a hash table finds for all lanes at once."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.noise import GOLDEN

PAGE_BITS = 6
PAGE = 1 << PAGE_BITS
_MOST_PAGES = 1 << 19


class Pages:
    """A key is a page's number plus a random 64 bits for its owner. Page 0 stands for all that are absent."""

    def __init__(self) -> None:
        self._count = 1
        self._keys: Array = np.zeros(2, np.uint64)
        self._numbers: Array = np.zeros(2, np.int32)
        self.value: Array = np.zeros(PAGE, np.uint8)
        self.written: Array = np.zeros(PAGE, np.uint8)
        """0xFF for each byte that has been."""
        self.undefined: Array | None = None

    def find(self, keys: Array) -> Array:
        """Where each page starts in the arrays of bytes."""
        slots = self._probe(keys.ravel(), claims=False)
        return (self._numbers.take(slots).astype(np.intp) << PAGE_BITS).reshape(keys.shape)

    def claim(self, keys: Array) -> Array:
        """As `find`, but adds the pages that are absent."""
        self._make_room_for_keys(keys.size)
        slots = self._probe(keys.ravel(), claims=True)
        if len(new := slots[self._numbers.take(slots) == 0]):
            # Of the lanes that share a new page, the one whose mark stays gives it its number.
            marks = np.arange(len(new), dtype=np.int32)
            self._numbers[new] = marks
            new = new[self._numbers.take(new) == marks]
            self._numbers[new] = self._count + marks[: len(new)]
            self._count += len(new)
            self._make_room_for_pages()
        return (self._numbers.take(slots).astype(np.intp) << PAGE_BITS).reshape(keys.shape)

    def _probe(self, keys: Array, *, claims: bool) -> Array:
        """The slot of each key, or the empty one at which the search for it ends."""
        last = len(self._keys) - 1
        slots = tried = (keys * GOLDEN >> np.uint64(64 - last.bit_length())).astype(np.intp)
        pending = None
        while True:
            found = self._keys.take(tried)
            if claims and not found.all():
                is_empty = found == 0
                self._keys[tried[is_empty]] = keys[is_empty]
                found = self._keys.take(tried)
            if not len(taken := np.flatnonzero((found != keys) & (found != 0))):
                return slots
            pending = taken if pending is None else pending[taken]
            keys, tried = keys[taken], tried[taken] + 1 & last
            slots[pending] = tried

    def _make_room_for_keys(self, more: int) -> None:
        if 3 * (self._count + more) > len(self._keys):
            used = np.flatnonzero(self._numbers)
            keys, numbers = self._keys[used], self._numbers[used]
            size = 4 << (self._count + more).bit_length()
            self._keys, self._numbers = np.zeros(size, np.uint64), np.zeros(size, np.int32)
            if len(used):
                self._numbers[self._probe(keys, claims=True)] = numbers

    def _make_room_for_pages(self) -> None:
        if self._count > _MOST_PAGES:
            raise UnsupportedError("it writes to more memory than is simulated")
        if self._count * PAGE > len(self.value):
            size = PAGE << (self._count - 1).bit_length()
            self.value, self.written = _grown(self.value, size), _grown(self.written, size)
            self.undefined = None if self.undefined is None else _grown(self.undefined, size)


def _grown(array: Array, size: int) -> Array:
    larger = np.zeros(size, array.dtype)
    larger[: len(array)] = array
    return larger
