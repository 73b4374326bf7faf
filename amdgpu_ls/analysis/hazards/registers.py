"""Sets of physical registers as integers, with one bit for each 16-bit half."""

from collections.abc import Iterable
from functools import cache

from amdgpu_ls.machine.registers import RegUnit

Registers = int

_NAMED = ("vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "lds_direct", "flat_scr_lo", "flat_scr_hi")
_NAMES = (
    *_NAMED,
    *(f"ttmp{n}" for n in range(16)),
    *(f"sgpr{n}" for n in range(106)),
    *(f"agpr{n}" for n in range(256)),
    *(f"vgpr{n}" for n in range(1024)),
)
_MARKS = 64
"""The low bits stand for no register, so that a table can match instructions by something else."""
_POSITIONS = {f"${name}": _MARKS + 2 * index for index, name in enumerate(_NAMES)}


def registers_of(parts: Iterable[RegUnit]) -> Registers:
    """Virtual registers, and those that no hazard involves, are left out."""
    found = 0
    for key, halves in parts:
        if key in _POSITIONS:
            found |= (halves & 3) << _POSITIONS[key]
    return found


def _between(first: str, last: str) -> Registers:
    return (4 << _POSITIONS[last]) - (1 << _POSITIONS[first])


VCC = _between("$vcc_lo", "$vcc_hi")
EXEC = _between("$exec_lo", "$exec_hi")
HIGH_LANES = registers_of([("$vcc_hi", 3), ("$exec_hi", 3)])
M0 = _between("$m0", "$m0")
LDS_DIRECT = _between("$lds_direct", "$lds_direct")
SGPRS = _between("$flat_scr_lo", "$sgpr105")
SCALARS = SGPRS | VCC | EXEC | M0
AGPRS = _between("$agpr0", "$agpr255")
VGPRS = _between("$vgpr0", "$vgpr1023")
VECTORS = AGPRS | VGPRS
ALL = SCALARS | VECTORS | LDS_DIRECT


def mark(number: int) -> Registers:
    return 1 << number % _MARKS


@cache
def aligned_pairs(scalars: Registers) -> Registers:
    """The whole of each even-aligned pair that these registers touch."""
    return sum(15 << start for start in range(_MARKS, scalars.bit_length(), 4) if scalars >> start & 15)


def first_name(registers: Registers) -> str:
    """Of the lowest register in the set, or "" if it has none."""
    registers &= ALL
    if not registers:
        return ""
    for whole, name in ((VCC, "$vcc"), (EXEC, "$exec")):
        if registers & whole == whole:
            return name
    return "$" + _NAMES[((registers & -registers).bit_length() - 1 - _MARKS) // 2]
