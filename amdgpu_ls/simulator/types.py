"""IR types with AMDGPU's data layout, which llc uses whatever a file states."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any

import numpy as np

from amdgpu_ls.isa.address_spaces import pointer_bits
from amdgpu_ls.isa.semantics.floats.formats import FORMATS, Format
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.syntax.ir.types import FLOAT_SUFFIXES, FLOAT_WIDTHS

MOST_SCALARS = 1 << 16
_MOST_BITS = 1 << 12


class Kind(Enum):
    EMPTY = auto()
    """`void`, `token`, `metadata` and `label`, which hold no bits."""
    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    VECTOR = auto()
    ARRAY = auto()
    STRUCT = auto()


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    """Make one with the functions below. Equal types are then the same object."""

    text: str
    """As LLVM prints it, with names resolved."""
    kind: Kind
    bits: int = 0
    """Of a scalar or a vector."""
    members: tuple["Type", ...] = ()
    """A struct's fields, or the one element type of a vector or an array."""
    count: int = 1
    """Of a vector's or an array's elements, or a struct's fields."""
    address_space: int = 0
    is_packed: bool = False

    @cached_property
    def is_aggregate(self) -> bool:
        return self.kind in (Kind.ARRAY, Kind.STRUCT)

    @cached_property
    def scalar(self) -> "Type":
        """A vector's element, or the type itself."""
        return self.members[0] if self.kind is Kind.VECTOR else self

    @cached_property
    def scalars(self) -> tuple["Type", ...]:
        """Its integers, floats and pointers in order. A value has one `Bits` for each."""
        if self.kind in (Kind.INTEGER, Kind.FLOAT, Kind.POINTER):
            return (self,)
        inner = tuple(scalar for member in self.members for scalar in member.scalars)
        repeats = 1 if self.kind is Kind.STRUCT else self.count
        if len(inner) * repeats > MOST_SCALARS:
            raise UnsupportedError(f"a value has more than {MOST_SCALARS:,} elements")
        return inner * repeats

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return tuple(scalar.bits for scalar in self.scalars)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """Of a scalar, or of a vector's elements."""
        return dtype_for(self.scalar.bits)

    @cached_property
    def float_format(self) -> Format | None:
        """Of a scalar, or of a vector's elements. None for integers, and for floats with no semantics."""
        return FORMATS.get(FLOAT_SUFFIXES.get(self.scalar.text, ""))

    @cached_property
    def alignment(self) -> int:
        """In bytes, as are sizes and offsets."""
        if self.is_aggregate:
            return 1 if self.is_packed else max((member.alignment for member in self.members), default=1)
        natural = 1 << max(self.store_size - 1, 0).bit_length()
        return min(natural, 8) if self.kind is Kind.INTEGER else natural

    @cached_property
    def store_size(self) -> int:
        if self.kind is Kind.ARRAY:
            return self.count * self.members[0].size
        if self.kind is Kind.STRUCT:
            return aligned(self._field_offsets[-1], self.alignment)
        return -(-self.bits // 8)

    @cached_property
    def size(self) -> int:
        """With its padding: the distance between two in an array."""
        return aligned(self.store_size, self.alignment)

    def member(self, index: int) -> "Type":
        return self.members[index if self.kind is Kind.STRUCT else 0]

    def offset_of(self, index: int) -> int:
        return self._field_offsets[index] if self.kind is Kind.STRUCT else index * self.members[0].size

    def first_scalar_of(self, index: int) -> int:
        """Where a member starts among `scalars`."""
        if self.kind is Kind.STRUCT:
            return sum(len(member.scalars) for member in self.members[:index])
        return index * len(self.members[0].scalars)

    @cached_property
    def leaves(self) -> tuple[tuple[int, "Type"], ...]:
        """The scalars and whole vectors in it, each with its offset in memory."""
        if not self.scalars:
            return ()
        if not self.is_aggregate:
            return ((0, self),)
        return tuple(
            (self.offset_of(index) + offset, leaf)
            for index in range(self.count)
            for offset, leaf in self.member(index).leaves
        )

    @cached_property
    def _field_offsets(self) -> list[int]:
        """And last, the end of the last field."""
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.is_packed else aligned(end, member.alignment))
            end = offsets[-1] + member.size
        return [*offsets, end]

    def __repr__(self) -> str:
        return self.text


VOID = Type("void", Kind.EMPTY, count=0)


def aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


@cache
def dtype_for(bits: int) -> np.dtype[Any]:
    """The smallest unsigned one. Past 64 bits, an array holds Python's integers."""
    return np.dtype(next((f"u{size}" for size in (1, 2, 4, 8) if bits <= 8 * size), "O"))


@cache
def integer(bits: int) -> Type:
    if not 0 < bits <= _MOST_BITS:
        raise UnsupportedError(f"an integer has {bits:,} bits, and the most is {_MOST_BITS:,}")
    return Type(f"i{bits}", Kind.INTEGER, bits)


@cache
def floating(name: str) -> Type:
    if name not in FLOAT_WIDTHS:
        raise UnsupportedError(f"the type `{name}` has no semantics")
    return Type(name, Kind.FLOAT, FLOAT_WIDTHS[name])


@cache
def pointer(space: int) -> Type:
    text = f"ptr addrspace({space})" if space else "ptr"
    return Type(text, Kind.POINTER, pointer_bits(space), address_space=space)


@cache
def vector(count: int, element: Type) -> Type:
    text = f"<{count} x {element.text}>"
    return Type(text, Kind.VECTOR, count * element.bits, (element,), count, element.address_space)


@cache
def array(count: int, element: Type) -> Type:
    return Type(f"[{count} x {element.text}]", Kind.ARRAY, 0, (element,), count)


@cache
def struct(fields: tuple[Type, ...], is_packed: bool, /) -> Type:
    text = "{ " + ", ".join(field.text for field in fields) + " }" if fields else "{}"
    return Type(f"<{text}>" if is_packed else text, Kind.STRUCT, 0, fields, len(fields), 0, is_packed)


def shaped_like(model: Type, scalar: Type) -> Type:
    return vector(model.count, scalar) if model.kind is Kind.VECTOR else scalar
