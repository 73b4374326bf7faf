"""The scalars that a function takes: those of its arguments, or else its input registers."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.signature import Signature
from amdgpu_ls.simulator.types import Kind, Type, integer, vector
from amdgpu_ls.simulator.values import cut

_MOST_SLOTS = 2048
_RANGE = re.compile(r"i\d+\s+(-?\d{1,100})\s*,\s*(-?\d{1,100})")
_SGPR = re.compile(r"\$sgpr(\d+)")
_WORD = integer(32)


class Slot(NamedTuple):
    name: str
    """An argument's with `%`, or a register's with `$`."""
    element: int | None
    """Among the argument's scalars, if it has several."""
    type: Type
    is_uniform: bool
    attributes: Mapping[str, str] = {}
    descriptor_word: int | None = None
    """Its place among the four words of what may be a buffer descriptor."""

    @property
    def is_number(self) -> bool:
        """Any bits will do for it, once they are `conformed`."""
        return self.type.kind is not Kind.POINTER and self.descriptor_word is None

    def conformed(self, values: Array) -> Array:
        """Within the range that it promises."""
        bits = self.type.bits
        if not (found := _RANGE.match(self.attributes.get("range", ""))):
            return cut(values, bits)
        low, high = (int(each) % (1 << bits) for each in found.groups())
        size = (high - low) % (1 << bits) or 1
        return cut(cut(cut(values, bits) - low, bits) % size + low, bits)


def argument_slots(signature: Signature, uses_buffers: bool) -> Iterator[Slot]:
    if sum(len(each.type.scalars) for each in signature.parameters) > _MOST_SLOTS:
        raise UnsupportedError(f"its arguments have more than {_MOST_SLOTS:,} elements")
    for name, type_, attributes in signature.parameters:
        is_uniform = signature.is_kernel or "inreg" in attributes
        if (
            signature.is_kernel
            and type_.kind is Kind.VECTOR
            and type_.scalar.bits % 8
            and type_.scalar.bits > 1
        ):
            raise UnsupportedError(f"LLVM has two layouts for a kernel argument of `{type_.text}`")
        is_descriptor = uses_buffers and type_ is vector(4, _WORD)
        for index, scalar in enumerate(type_.scalars):
            place = None if type_ is scalar else index
            yield Slot(f"%{name}", place, scalar, is_uniform, attributes, index if is_descriptor else None)


def register_slots(names: list[str], uses_buffers: bool) -> Iterator[Slot]:
    for name in names:
        number = int(found[1]) if uses_buffers and (found := _SGPR.fullmatch(name)) else None
        is_descriptor = number is not None and all(f"$sgpr{number & ~3 | each}" in names for each in range(4))
        word = number % 4 if number is not None and is_descriptor else None
        yield Slot(name, None, _WORD, not name.startswith(("$vgpr", "$agpr")), descriptor_word=word)
