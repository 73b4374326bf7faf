"""Numbers that look random, and that depend on nothing but what they are made from."""

from hashlib import blake2b

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array


def noise(*keys: Array | int | str) -> Array:
    """64 bits for each element of the arrays, which are broadcast together."""
    state: Array = np.full((1, 1), 0x9E3779B97F4A7C15, np.uint64)
    for key in keys:
        if not isinstance(key, np.ndarray):
            digest = blake2b(ascii(key).encode(), digest_size=8).digest()
            key = np.frombuffer(digest, "<u8")
        # The finaliser of Steele, Lea and Flood's SplitMix64.
        state = state + key.astype(np.uint64)
        state = (state ^ state >> 30) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ state >> 27) * np.uint64(0x94D049BB133111EB)
        state = state ^ state >> 31
    return state
