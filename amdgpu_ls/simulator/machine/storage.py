"""Where the words of a register operand are kept. It is worked out once, for all the runs of a function."""

from collections.abc import Callable
from functools import cache, partial

from amdgpu_ls.isa.registers import subregister
from amdgpu_ls.machine.banks import bits_of, is_lane_mask, is_scalar
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.memo import analysis

Key = str | tuple[str, int]
"""A physical register of 32 bits, or a virtual one with the number of a word."""
LOW, HIGH, WHOLE = 1, 2, 3
Word = tuple[Key | None, int]
"""With the halves that the operand covers. The null register has no key."""
_NULL = ("$sgpr_null", "$sgpr_null_hi")


class Storage:
    def __init__(self, function: MachineFunction, operand: Operand) -> None:
        self._operand = operand
        self.bits = bits_of(function, operand)
        self.is_exec = operand.is_exec
        self.is_lane_mask = is_lane_mask(function, operand)
        self.is_scalar = not operand.registers or is_scalar(function, operand) or self.is_lane_mask
        """A `vreg_1` is kept as the mask that it becomes, of which a write changes the lanes that are on."""
        self._words: dict[int, list[Word]] = {}

    def words(self, count: int) -> list[Word]:
        """The first so many, or as many as it has."""
        if (known := self._words.get(count)) is None:
            units = filter(None, map(self._operand.word, range(count)))
            known = self._words[count] = [self._word(*unit) for unit in units]
        return known

    def _word(self, name: str, halves: int) -> Word:
        if self._operand.physical:
            return None if name in _NULL else name, halves
        part = subregister(self._operand.subregister) if self._operand.subregister else None
        own = (HIGH if part.offset % 32 else LOW) if part and part.bits == 16 else WHOLE
        return (name, halves.bit_length() // 2 - 1), own


@analysis
def storage_in(function: MachineFunction) -> Callable[[Operand], Storage]:
    return cache(partial(Storage, function))
