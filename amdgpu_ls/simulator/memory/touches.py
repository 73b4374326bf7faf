"""The accesses of one trial as a table, with a row for each lane and each piece of memory that it touches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Flags, of_lanes
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.log import Access


class Touches(NamedTuple):
    """Pieces have one size, of up to 4 bytes, so that two accesses share a piece wholly or not at all."""

    address: Array
    access: Array
    """Its place in the list of accesses."""
    wave: Array
    """Its row in the launch."""
    lane: Array
    value: Array
    """What is written. Bit 32 is set where that is undefined."""
    piece: int

    def only(self, rows: Array) -> "Touches":
        address, access, wave, lane, value = (column[rows] for column in self[:5])
        return Touches(address, access, wave, lane, value, self.piece)


def touches_of(accesses: Sequence[Access], launch: Launch, trial: int, largest_piece: int = 4) -> Touches:
    first, end = np.searchsorted(launch.trial, [trial, trial + 1]).tolist()
    found, low_bits = [], largest_piece
    for index, access in enumerate(accesses):
        waves, lanes = np.nonzero(access.lanes[first:end])
        if len(waves):
            address = of_lanes(access.address, waves + first, lanes)
            low_bits |= int(np.bitwise_or.reduce(address)) | access.size
            found.append((index, waves + first, lanes, address))
    piece = low_bits & -low_bits
    parts: list[list[Array]] = [[np.zeros(0, kind) for kind in ("u8", "i4", "i4", "i4", "u8")]]
    for index, waves, lanes, address in found:
        access = accesses[index]
        offsets = np.arange(0, access.size, piece, dtype=np.uint64)[:, None]
        value = _pieces(access, waves, lanes, offsets, piece) if access.written else np.uint64(0)
        columns = address + offsets, np.int32(index), waves.astype("i4"), lanes.astype("i4"), value
        parts.append([each.ravel() for each in np.broadcast_arrays(*columns)])
    address, indices, waves, lanes, values = map(np.concatenate, zip(*parts, strict=True))
    return Touches(address, indices, waves, lanes, values, piece)


def group_starts(*keys: Array) -> Flags:
    """Of sorted rows, those in which a key is not that of the row above."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def any_in_group(flags: Flags, starts: Flags) -> Flags:
    """For each row, whether the flag is set anywhere in its group."""
    found: Flags = np.logical_or.reduceat(flags, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    return found


def varies(values: Array, starts: Flags) -> Flags:
    return any_in_group(group_starts(values) & ~starts, starts)


def _pieces(access: Access, waves: Array, lanes: Array, offsets: Array, piece: int) -> Array:
    def cut(words: list[Array]) -> Array:
        stacked = np.stack([of_lanes(word, waves, lanes) for word in words]).astype(np.uint64)
        pieces: Array = stacked[offsets[:, 0] // 4] >> offsets % 4 * 8 & np.uint64((1 << 8 * piece) - 1)
        return pieces

    value = cut([word.value for word in access.written])
    if all(word.undefined is None for word in access.written):
        return value
    return np.where(cut([word.undefined_bits for word in access.written]), np.uint64(1 << 32), value)
