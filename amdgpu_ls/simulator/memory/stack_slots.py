"""The words of scratch that all lanes write at one address, as they do a spill or a local variable.

They are kept as registers are, and go to the pages only when lanes reach them by addresses that differ.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.isa.semantics.bits import (
    Array,
    Bits,
    Flags,
    all_ones,
    blend,
    broadcast,
    has_all,
    has_any,
)


class Slot(NamedTuple):
    word: Bits
    written: Flags | None
    """The lanes that have written it. None once all have."""

    def covers(self, lanes: Flags) -> bool:
        return self.written is None or not has_any(lanes & ~self.written)


class StackSlots(dict[int, Slot]):
    """By their addresses, which are multiples of 4."""

    def write(self, address: int, words: Sequence[Bits], lanes: Flags) -> None:
        mask = None if has_all(lanes) else all_ones(lanes)
        for place, word in zip(range(address, address + 4 * len(words), 4), words, strict=True):
            if mask is None:
                self[place] = Slot(word, None)
                continue
            old, written = self.get(place) or (Bits(word.value), lanes)
            value, undefined = blend(mask, word, old)
            written = None if written is None or has_all(written := written | lanes) else written
            self[place] = Slot(
                Bits(value, undefined if undefined is not None and has_any(undefined) else None), written
            )

    def read(self, address: int, count: int, lanes: Flags) -> list[Bits] | None:
        """None unless these lanes have written all of them."""
        slots = [self.get(place) for place in range(address, address + 4 * count, 4)]
        words = [each.word for each in slots if each and each.covers(lanes)]
        return words if len(words) == count else None

    def take(self, start: int, end: int) -> Iterator[tuple[int, Slot]]:
        """Removes those that overlap these bytes."""
        for place in [each for each in self if start - 4 < each < end]:
            yield place, self.pop(place)


def shared_address(address: Array, lanes: Flags) -> int | None:
    """That which all the lanes have, if there is one."""
    if address.size == 1:
        return int(address.item())
    first = int(broadcast(address, lanes.shape).flat[lanes.argmax()])
    return None if has_any((address != first) & lanes) else first
