"""Physical registers, register classes and sub-register indices, under the names that MIR gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from itertools import accumulate

from amdgpu_ls.isa.table import Table

_REGISTERS = Table("registers")
_KINDS = Table("register-kinds")
_CLASSES = Table("register-classes")
_SUBREGISTERS = Table("subregisters")
_MASKS = Table("register-masks")
_MIR_NAMES = Table("mir-names")


class Bank(Enum):
    SGPR = "SGPR"  # also vcc, exec, m0 and ttmp
    VGPR = "VGPR"
    AGPR = "AGPR"
    SPECIAL = "SPECIAL"


@dataclass(frozen=True, slots=True, eq=False)
class Register:
    name: str
    bank: Bank
    bits: int
    # Each 32-bit part, with `$`, and which of its halves are covered: 1 low, 2 high, 3 both.
    parts: tuple[tuple[str, int], ...] = field(repr=False)
    class_names: frozenset[str] = field(repr=False)


@dataclass(frozen=True, slots=True, eq=False)
class RegisterClass:
    name: str
    bits: int
    banks: frozenset[Bank]
    allocatable: bool
    superclass_names: frozenset[str] = field(repr=False)

    def contains(self, register: Register) -> bool:
        return self.name in register.class_names

    def members(self) -> Sequence[Register]:
        """In natural order: vgpr2 comes before vgpr10."""
        return _members(self.name)

    def is_subclass_of(self, other: "RegisterClass") -> bool:
        """A class is a subclass of itself."""
        return other is self or other.name in self.superclass_names


@dataclass(frozen=True, slots=True, eq=False)
class SubRegister:
    name: str
    offset: int  # in bits
    bits: int
    mask: int  # one bit per 16-bit half: sub1 is 0b1100


@cache
def register(name: str) -> Register | None:
    if (row := _REGISTERS.get(name)) is None:
        return None
    # A row leaves out the parts that the name spells, as `sgpr0_sgpr1` does.
    parts = row[1] if len(row) > 1 else [(part, 3) for part in name.split("_")]
    bank, bits, classes = _kind(row[0])
    return Register(name, bank, bits, tuple((f"${part}", halves) for part, halves in parts), classes)


def register_names() -> Sequence[str]:
    return _REGISTERS.keys


@cache
def register_class(name: str) -> RegisterClass | None:
    if (row := _CLASSES.get(name)) is None:
        return None
    bits, banks, allocatable, supers = row
    return RegisterClass(name, bits, frozenset(map(Bank, banks)), allocatable, frozenset(supers))


def register_class_names() -> Sequence[str]:
    return _CLASSES.keys


def numbered_class_names() -> Sequence[str]:
    """By LLVM 22's class numbers and in its own capitals, as inline assembly refers to them."""
    return _mir_names("classes")


@cache
def subregister(name: str) -> SubRegister | None:
    if (row := _SUBREGISTERS.get(name)) is None:
        return None
    offset, bits = row
    return SubRegister(name, offset, bits, mask=((1 << bits // 16) - 1) << offset // 16)


def first_word_of_index(number: int) -> int:
    """Where a subregister index starts, given LLVM's number for it, as the indexing pseudos have it.

    After `hi16` and `lo16` comes each `subN`, with its halves and then the runs of words that it starts.
    """
    counts = (1 + 2 * (n > 0) + sum(n + size <= 32 for size in (2, 3, 4, 5, 6, 8, 16)) for n in range(32))
    return sum(start <= number for start in accumulate(counts, initial=3)) - 1


def subregister_names() -> Sequence[str]:
    return _SUBREGISTERS.keys


def register_mask_names() -> Sequence[str]:
    return _MASKS.keys


@cache
def preserved_by(mask_name: str) -> frozenset[str] | None:
    """The 32-bit registers, with `$`, that survive a call with a mask such as `csr_amdgpu`."""
    row = _MASKS.get(mask_name)
    return None if row is None else frozenset(f"${name}" for name in row)


def register_bank_names() -> Sequence[str]:
    """GlobalISel's banks."""
    return _mir_names("banks")


def is_class_or_bank(name: str) -> bool:
    return register_class(name) is not None or name in register_bank_names()


def target_flag_names() -> Sequence[str]:
    """What `target-flags(...)` takes."""
    return _mir_names("target-flags")


@cache
def _mir_names(kind: str) -> Sequence[str]:
    return tuple(_MIR_NAMES.get(kind))


@cache
def _kind(number: int) -> tuple[Bank, int, frozenset[str]]:
    bank, bits, classes = _KINDS.get(number)
    return Bank(bank), bits, frozenset(classes)


@cache
def _classes_by_register() -> list[tuple[str, frozenset[str]]]:
    return [(name, _kind(row[0])[2]) for name, row in _REGISTERS.items()]


@cache
def _members(class_name: str) -> Sequence[Register]:
    names = [name for name, classes in _classes_by_register() if class_name in classes]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(4), name, count=1))
    return tuple(filter(None, map(register, names)))
