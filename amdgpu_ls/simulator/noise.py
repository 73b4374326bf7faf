"""Numbers that look random, and that depend on nothing but what they are made from."""

from functools import lru_cache
from hashlib import blake2b

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array

# The constants of Steele, Lea and Flood's SplitMix64. A product with one spreads low bits over the word.
GOLDEN, FIRST_MIX, SECOND_MIX = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))
_START: Array = np.full((1, 1), GOLDEN)


def noise(*keys: Array | int | str) -> Array:
    """64 bits for each element of the arrays, which are broadcast together."""
    state = _START
    for key in keys:
        if isinstance(key, np.ndarray):
            state = _mixed(state + key.astype(np.uint64, copy=False))
        else:
            state = _first(key) if state is _START else _mixed(state + _digest(key))
    return state


@lru_cache(maxsize=4096, typed=True)
def _first(key: int | str) -> Array:
    return _mixed(_START + _digest(key))


def _digest(key: int | str) -> Array:
    return np.frombuffer(blake2b(ascii(key).encode(), digest_size=8).digest(), "<u8")


def _mixed(state: Array) -> Array:
    state = (state ^ state >> 30) * FIRST_MIX
    state = (state ^ state >> 27) * SECOND_MIX
    mixed: Array = state ^ state >> 31
    return mixed
