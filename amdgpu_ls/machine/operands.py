"""The operands of a machine instruction. They hold no position, so equal ones share one object."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from amdgpu_ls.isa.registers import Register, register, subregister
from amdgpu_ls.machine.registers import EXEC, NOTHING, RegisterSet, RegUnit, physical


class OperandKind(Enum):
    REGISTER = auto()
    """Also `$noreg`, which has no units."""
    IMMEDIATE = auto()
    CONSTANT = auto()
    """With a type: `i32 4`, `float 1.0`."""
    SYMBOLIC = auto()
    """An immediate spelt by its fields: `.Vmcnt_0`."""
    BLOCK = auto()
    GLOBAL = auto()
    STACK = auto()
    SUBREGISTER_INDEX = auto()
    STRING = auto()
    """An external symbol, or the text of inline assembly."""
    INTRINSIC = auto()
    PREDICATE = auto()
    REGISTER_MASK = auto()
    METADATA = auto()
    INLINE_ASM_FLAGS = auto()
    ATTACHMENT = auto()
    """Written like an operand but not one: `debug-location !4`."""
    OTHER = auto()


@dataclass(slots=True, eq=False)
class Operand:
    """Only its reader may change it."""

    kind: OperandKind
    text: str
    """As its source spells it, for messages."""
    name: str = ""
    """`%5`, `$vgpr0`, `bb.1`, `%stack.0`, `@f`, `sub0`, `llvm.amdgcn.wqm`; an attachment's key."""
    value: int | None = None
    """An integer, or the number in a block, stack object or metadata reference."""
    offset: int = 0
    """What is added to a global or another symbol."""
    target_flag: str = ""
    """A symbol's relocation, such as `amdgpu-rel32-lo`."""

    # The rest describes registers.
    registers: RegisterSet = NOTHING
    physical: Register | None = None
    subregister: str = ""
    class_name: str = ""
    """The class or bank, where it is written on this operand."""
    type: str = ""
    tied_to: int | None = None
    is_virtual: bool = False
    is_def: bool = False
    is_implicit: bool = False
    is_undef: bool = False
    is_dead: bool = False
    is_killed: bool = False
    is_early_clobber: bool = False

    @property
    def is_register(self) -> bool:
        return self.kind is OperandKind.REGISTER

    @property
    def is_exec(self) -> bool:
        """Also one half of it."""
        return bool(self.registers.bits & EXEC.bits)

    @property
    def is_scc(self) -> bool:
        return self.name == "$scc"

    @property
    def spelling(self) -> str:
        """As another instruction would name the same value: no flags and no class."""
        if not self.is_register:
            return self.text
        return f"{self.name}.{self.subregister}" if self.subregister else self.name

    def overlaps(self, registers: RegisterSet) -> bool:
        return self.registers.overlaps(registers)

    def word(self, index: int) -> RegUnit | None:
        """Its 32 bits with that index, counted from the lowest."""
        if self.physical or not self.registers:
            return self.registers[index] if index < len(self.registers) else None
        part = subregister(self.subregister) if self.subregister else None
        if part and index * 32 >= part.bits:
            return None
        return self.name, 3 << 2 * index + (part.offset // 32 * 2 if part else 0)

    def index_of(self, word: RegUnit) -> int | None:
        """Which of its words this is."""
        for index, (name, halves) in enumerate(self.registers):
            if name == word[0] and halves & word[1]:
                if self.physical:
                    return index
                part = subregister(self.subregister) if self.subregister else None
                return max(word[1].bit_length() - 2 - (part.offset // 16 if part else 0), 0) // 2
        return None

    def __repr__(self) -> str:
        return f"<{self.text}>"


@cache
def register_operand(name: str, *, is_def: bool = False, is_implicit: bool = False) -> Operand:
    """A physical register, by its name with `$`."""
    return Operand(
        OperandKind.REGISTER,
        name,
        name,
        registers=physical(name),
        physical=register(name[1:]),
        is_def=is_def,
        is_implicit=is_implicit,
    )


def immediate_operand(value: int) -> Operand:
    return Operand(OperandKind.IMMEDIATE, str(value), value=value)
