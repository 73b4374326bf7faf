"""The parts of a machine instruction. They hold no position, so equal text shares one object."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from amdgpu_ls.isa.registers import Register

Part = tuple[str, int]
"""A virtual register, or 32 bits of a physical one, with a mask of one bit per 16-bit half."""
WHOLE = -1


class OperandKind(Enum):
    REGISTER = auto()
    """Also `$noreg`, which has no parts."""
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


class Mention(NamedTuple):
    """A name with its sigil, such as `%bb.1`, `%stack.0.x`, `%ir.p`, `@f` or `!3`, and where it starts."""

    text: str
    offset: int


@dataclass(slots=True, eq=False)
class Operand:
    kind: OperandKind
    text: str
    name: str = ""
    """`%5`, `$vgpr0`, `bb.1`, `%stack.0`, `@f`, `sub0`, `llvm.amdgcn.wqm`; an attachment's key."""
    value: int | None = None
    """An integer, or the number in a block, stack object or metadata reference."""
    mentions: tuple[Mention, ...] = ()
    """The names in it other than a register's."""

    # The rest describes registers.
    parts: tuple[Part, ...] = ()
    physical: Register | None = None
    subregister: str = ""
    class_name: str = ""
    """The class or bank, where it is written on this operand."""
    type: str = ""
    name_offset: int = 0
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
    def spelling(self) -> str:
        """As another instruction would name the same value: no flags and no class."""
        if not self.is_register:
            return self.text
        return f"{self.name}.{self.subregister}" if self.subregister else self.name

    def overlaps(self, parts: tuple[Part, ...]) -> bool:
        return any(key == other and mask & bits for key, mask in self.parts for other, bits in parts)

    def __repr__(self) -> str:
        return f"<{self.text}>"


class MemoryAccess(NamedTuple):
    loads: bool
    stores: bool
    flags: frozenset[str]
    """`volatile`, `invariant`, and a target's own without their quotes."""
    ordering: str
    scope: str
    type: str
    pointer: str
    address_space: int
    mentions: tuple[Mention, ...]
    """Their offsets count from the `::`."""
