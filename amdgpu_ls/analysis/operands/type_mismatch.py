"""What the checks of IR instructions and of intrinsic calls have in common."""

from collections.abc import Callable
from typing import NamedTuple

from amdgpu_ls.syntax.ir.types import integer_width, is_float, is_pointer, is_vector, scalar_of
from amdgpu_ls.text.span import Span

TYPE_KINDS: dict[str, Callable[[str], bool]] = {
    "an integer": lambda type_: integer_width(scalar_of(type_)) is not None,
    "a float": lambda type_: is_float(scalar_of(type_)),
    "a pointer": lambda type_: is_pointer(scalar_of(type_)),
    "a vector": is_vector,
    "an integer or a pointer": lambda type_: not is_float(scalar_of(type_)),
    "an `i1`": lambda type_: scalar_of(type_) == "i1",
}
"""By the words that a message has for each."""


class Mismatch(NamedTuple):
    span: Span
    reason: str
    definition: Span | None = None
    """Where the value gets the type that it has."""
