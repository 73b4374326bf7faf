"""What the parser makes of a statement.

Statements that differ only in their names and numbers share one form. So a form holds those as offsets,
and `Statement` turns an offset into its own text and position.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

Attributes = Mapping[str, str]
"""`nounwind` and `#0` map to "", `align 4` to "4", `memory(none)` to "none", and `"a"="b"` to "b"."""
NO_ATTRIBUTES: Attributes = MappingProxyType({})


class ValueKind(Enum):
    LOCAL = auto()
    GLOBAL = auto()
    CONSTANT = auto()
    LABEL = auto()
    METADATA = auto()
    ASM = auto()


class NameKind(Enum):
    LOCAL = auto()
    LABEL = auto()
    FOREIGN_LABEL = auto()
    """In `blockaddress` and `uselistorder_bb`: a block of the function that is mentioned just before it."""
    GLOBAL = auto()
    TYPE = auto()
    GROUP = auto()
    METADATA = auto()
    COMDAT = auto()

    __hash__ = object.__hash__  # Enum's own runs in Python

    @property
    def sigil(self) -> str:
        return {"GLOBAL": "@", "GROUP": "#", "METADATA": "!", "COMDAT": "$"}.get(self.name, "%")


class Name(NamedTuple):
    kind: NameKind
    start: int
    end: int
    is_definition: bool


class InlineAsm(NamedTuple):
    text: str
    """As spelt, so with escapes such as `\\0A`."""
    constraints: str
    has_side_effects: bool


class Value(NamedTuple):
    kind: ValueKind
    start: int
    end: int
    type: str = ""
    attributes: Attributes = NO_ATTRIBUTES
    asm: InlineAsm | None = None


class Parameter(NamedTuple):
    type: str
    attributes: Attributes
    start: int
    end: int
    """The offsets are those of its name, or else of its type."""
    is_named: bool


@dataclass(slots=True)
class Operation:
    opcode: str
    type: str = "void"
    operands: tuple[Value, ...] = ()
    labels: tuple[Value, ...] = ()
    """A terminator's targets, or a phi's incoming blocks."""
    flags: tuple[str, ...] = ()
    callee: Value | None = None
    argument_count: int = 0
    attributes: Attributes = field(default_factory=dict)
    indices: tuple[int, ...] = ()
    orderings: tuple[str, ...] = ()
    syncscope: str = ""
    attachments: tuple[str, ...] = ()
    is_named: bool = False
    element_type: str = ""
    """What a `getelementptr` counts in, or an `alloca` holds."""


@dataclass(frozen=True, slots=True)
class Header:
    """`declare …`, or `define … {`."""

    name: Value
    calling_convention: str
    result: str
    parameters: tuple[Parameter, ...]
    is_variadic: bool
    attributes: Attributes
    result_attributes: Attributes
    """With the linkage and the calling convention, which stand among them."""
    has_body: bool = False


@dataclass(frozen=True, slots=True)
class Definition:
    """Of a variable, an alias, a type, a comdat, metadata or an attribute group."""

    type: str = ""
    """A global's own pointer type, or what a named type stands for."""
    attributes: Attributes = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Setting:
    """`target triple` or `target datalayout`."""

    key: str
    value: str


@dataclass(frozen=True, slots=True)
class Remark:
    """A statement that matters only for the names in it, such as a debug record."""


Form = Operation | Header | Definition | Setting | Remark


class MalformedError(Exception):
    """What the grammar lets through and the language does not. It never leaves the parser."""

    def __init__(self, message: str, start: int | None = None, end: int | None = None) -> None:
        self.message, self.start, self.end = message, start, end
