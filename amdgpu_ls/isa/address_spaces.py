"""The numbers of AMDGPU's address spaces."""

FLAT = 0
GLOBAL = 1
REGION = 2
LDS = 3
CONSTANT = 4
PRIVATE = 5
CONSTANT_32_BIT = 6
BUFFER_FAT_POINTER = 7
BUFFER_RESOURCE = 8
BUFFER_STRIDED_POINTER = 9

_POINTER_BITS = {
    **dict.fromkeys((REGION, LDS, PRIVATE, CONSTANT_32_BIT), 32),
    BUFFER_FAT_POINTER: 160,
    BUFFER_RESOURCE: 128,
    BUFFER_STRIDED_POINTER: 192,
}


def pointer_bits(address_space: int) -> int:
    """On amdgcn."""
    return _POINTER_BITS.get(address_space, 64)
