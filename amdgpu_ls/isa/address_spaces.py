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


def pointer_bits(address_space: int) -> int:
    """On amdgcn."""
    return {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}.get(address_space, 64)
