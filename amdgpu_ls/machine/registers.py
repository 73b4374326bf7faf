"""Sets of registers, exact to 16 bits."""

from collections.abc import Iterable
from functools import cache
from typing import Self

from amdgpu_ls.isa.registers import register

RegUnit = tuple[str, int]
"""A virtual register, a stack slot, or 32 bits of a physical register, with one bit for each 16-bit half."""
WHOLE = -1
"""All the halves of a virtual register, however many it has."""

_PACKED = (
    *("vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "lds_direct", "flat_scr_lo", "flat_scr_hi"),
    *(f"ttmp{n}" for n in range(16)),
    *(f"sgpr{n}" for n in range(106)),
    *("scc", "mode"),
    *(f"agpr{n}" for n in range(256)),
    *(f"vgpr{n}" for n in range(1024)),
)
_POSITIONS = {f"${name}": 2 * index for index, name in enumerate(_PACKED)}


class RegisterSet(tuple[RegUnit, ...]):
    """An operand's units come in the order of its words."""

    bits: int
    """The hardware's registers packed into one integer, two bits each, for analyses of allocated code."""
    unpacked: tuple[RegUnit, ...]
    """The units that `bits` leaves out."""

    def __new__(cls, units: Iterable[RegUnit] = ()) -> Self:
        self = super().__new__(cls, units)
        self.bits, self.unpacked = 0, ()
        for unit in self:
            if (position := _POSITIONS.get(unit[0])) is None:
                self.unpacked += (unit,)
            else:
                self.bits |= (unit[1] & 3) << position
        return self

    @classmethod
    def union(cls, sets: Iterable["RegisterSet"]) -> "RegisterSet":
        return cls(dict.fromkeys([unit for each in sets for unit in each]))

    @classmethod
    def unpack(cls, bits: int) -> "RegisterSet":
        places = range(0, min(bits.bit_length(), 2 * len(_PACKED)), 2)
        return cls((f"${_PACKED[at // 2]}", halves) for at in places if (halves := bits >> at & 3))

    def words(self, count: int) -> "RegisterSet":
        """The lowest ones of a physical register."""
        return RegisterSet(self[:count])

    def __or__(self, other: "RegisterSet") -> "RegisterSet":
        return RegisterSet.union((self, other))

    def overlaps(self, other: "RegisterSet") -> bool:
        if self.bits & other.bits:
            return True
        return bool(self.unpacked) and any(
            name == its and mask & halves for name, mask in self.unpacked for its, halves in other.unpacked
        )


@cache
def physical(name: str) -> RegisterSet:
    """By its name in MIR, with `$`. A register that the tables lack overlaps only itself."""
    known = register(name[1:])
    return RegisterSet(known.parts if known else [(name, WHOLE)])


def _between(first: str, last: str) -> RegisterSet:
    return RegisterSet((f"${name}", 3) for name in _PACKED[_PACKED.index(first) : _PACKED.index(last) + 1])


NOTHING = RegisterSet()
SCC = _between("scc", "scc")
MODE = _between("mode", "mode")
M0 = _between("m0", "m0")
VCC, VCC_LO = _between("vcc_lo", "vcc_hi"), _between("vcc_lo", "vcc_lo")
EXEC, EXEC_LO = _between("exec_lo", "exec_hi"), _between("exec_lo", "exec_lo")
SGPRS = _between("flat_scr_lo", "sgpr105")
AGPRS = _between("agpr0", "agpr255")
VGPRS = _between("vgpr0", "vgpr1023")
VECTORS = AGPRS | VGPRS
_LOW_HALVES = int("01" * len(_PACKED), 2)


def whole_words(bits: int) -> int:
    """Both halves of each register that a set's `bits` touch."""
    return ((bits | bits >> 1) & _LOW_HALVES) * 3


def first_name(bits: int) -> str:
    """Of the lowest register among a set's `bits`, or "" if there is none."""
    for whole, name in ((VCC, "$vcc"), (EXEC, "$exec")):
        if bits & whole.bits == whole.bits:
            return name
    return next((name for name, _ in RegisterSet.unpack(bits & -bits)), "")
