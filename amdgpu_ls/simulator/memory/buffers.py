"""Buffer descriptors, and the range checks on accesses through them."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array

_RAW_DWORDS = 0x00027000
"""A last word with no swizzle and no lane id."""


def descriptor(base: Array, records: Array, stride: Array | int = 0) -> list[Array]:
    """A valid one. `records` counts bytes for an access with no index."""
    high = (base >> np.uint64(32)).astype(np.uint32) & 0xFFFF | np.asarray(stride, np.uint32) << 16
    return [base.astype(np.uint32), high, records.astype(np.uint32), np.full((1, 1), _RAW_DWORDS, np.uint32)]
