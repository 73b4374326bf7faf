"""The types of GlobalISel's registers: `s32`, `p1`, `<2 x s16>`, and after LLVM 22 also `i32` and `f32`."""

import re
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.address_spaces import pointer_bits

_TYPE = re.compile(r"(?:<([1-9]\d{0,4}) x )?(s|i|f|bf|p)(\d{1,8})>?")


class LowLevelType(NamedTuple):
    elements: int
    """0 for a scalar."""
    letter: str
    number: int
    """A pointer's address space, or else the bits of an element."""

    @property
    def bits(self) -> int:
        return (self.elements or 1) * (pointer_bits(self.number) if self.letter == "p" else self.number)


@lru_cache(maxsize=1024)
def low_level_type(text: str) -> LowLevelType | None:
    found = _TYPE.fullmatch(" ".join(text.split()))
    return LowLevelType(int(found[1] or 0), found[2], int(found[3])) if found else None
