"""Buffer descriptors. Their swizzles and formats are left out: LLVM never looks at them."""

from collections.abc import Sequence

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL
from amdgpu_ls.isa.semantics.bits import Array, Bits, computed_from
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.memory.pointers import BufferPointer

LONG_RECORDS = "45-bit-num-records-buffer-resource"
"""The feature with which a descriptor has a base of 57 bits."""
_RAW_DWORDS = 0x00027000
"""A last word with no swizzle and no lane id."""
_ALL = np.uint64(1 << 32)


def descriptor(base: Array, records: Array, stride: Array | int = 0) -> list[Array]:
    """A valid one. `records` counts bytes for an access with no index."""
    high = (base >> np.uint64(32)).astype(np.uint32) & 0xFFFF | np.asarray(stride, np.uint32) << 16
    return [base.astype(np.uint32), high, records.astype(np.uint32), np.full((1, 1), _RAW_DWORDS, np.uint32)]


def buffer_pointer(
    target: Target,
    words: Sequence[Bits],
    offsets: Sequence[Bits],
    index: Bits | None = None,
    space: int = GLOBAL,
) -> BufferPointer:
    """With an index it is that which is checked, and otherwise the sum of the offsets."""
    low, high, records, last = (word.value.astype(np.uint64) for word in words)
    if target.has(LONG_RECORDS):
        base, stride = low | (high & 0x1FFFFFF) << 32, last >> 12 & 0x3FFF
        records = np.minimum(high >> 25 | records << 7 | (last & 0x3F) << 39, _ALL)
    else:
        base, stride = low | (high & 0xFFFF) << 32, high >> 16 & 0x3FFF
    inputs = [*words[:3], *offsets]
    if index is not None:
        base, records = base + stride * index.value, np.where(index.value < records, _ALL, np.uint64(0))
        inputs.append(index)
    offset = sum((each.value for each in offsets[1:]), offsets[0].value)
    return BufferPointer(space, computed_from(base, inputs), offset, records)
