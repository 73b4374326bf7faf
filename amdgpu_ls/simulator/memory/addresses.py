"""Where things are. Both sides of a comparison agree on all but their own stack and LDS variables."""

import numpy as np

from amdgpu_ls.isa.address_spaces import CONSTANT_32_BIT, FLAT, LDS, PRIVATE, REGION
from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.noise import noise

APERTURES = {LDS: 0x2D5C0000, PRIVATE: 0x2D5E0000}
"""The high word of a flat pointer into each. A register holds only the upper 16 bits, so the others are 0."""
OWN_BYTES = 1 << 20
"""A function's stack and its LDS variables lie below this, and generated pointers above."""
SCRATCH_BASE = 0x5C7A << 32
"""The base in the descriptor by which buffer instructions reach the stack."""
SCRATCH_DESCRIPTOR = (0, SCRATCH_BASE >> 32 | 1 << 31, 0xFFFFFFFF, 0x00E00000)
_SYMBOLS = 0x7E << 40


def symbol_address(name: str) -> int:
    """Of a function or a variable in global memory, by its name without `@`. Each has 16 MiB to itself."""
    return _SYMBOLS | int(noise("symbol", name)[0, 0]) >> 48 << 24


def generated_pointer(space: int, bits: Array) -> Array:
    """From 64 random bits, an address that is aligned to 256 bytes and clear of all that is named above."""
    if space in (LDS, PRIVATE, REGION, CONSTANT_32_BIT):
        return (bits & np.uint64(0x0FFFFF00)).astype(np.uint32) + np.uint32(2 * OWN_BYTES)
    return bits & np.uint64(0x1FFF_FFFF_FF00) | np.uint64(1 << 45)


def null_pointer(space: int) -> int:
    """What a flat null is cast to. Address 0 is a valid one in these spaces."""
    return 0xFFFFFFFF if space in (LDS, PRIVATE, REGION) else 0


def spaces_of(pointer: Array) -> Array:
    """Of flat pointers. One outside the apertures stays `FLAT`, and is a global one."""
    high = pointer >> np.uint64(32)
    return np.where(high == APERTURES[LDS], LDS, np.where(high == APERTURES[PRIVATE], PRIVATE, FLAT))
