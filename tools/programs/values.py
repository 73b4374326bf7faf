"""Types, values and the constants that compilers treat specially."""

import math
import struct
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from amdgpu_ls.isa.immediates.constants import to_bits
from amdgpu_ls.syntax.ir.types import FLOAT_SUFFIXES, FLOAT_WIDTHS

_NUMBERS = (0.0, 1.0, 0.5, 2.0, 4.0, 0.25, 3.0, 255.0, 256.0, 1.5, 2.0**-14, 65504.0, math.inf)
_FLOAT_BITS = (0x3C00, 0x4000, 0xBC00, 0x3118, 0x3F80, 0x3F800000, 0xC0000000, 0x3E22F983, 0x3FF << 52)


class Type(NamedTuple):
    element: str
    count: int = 0
    """0 for a scalar."""

    def __str__(self) -> str:
        return f"<{self.count} x {self.element}>" if self.count else self.element

    @property
    def is_float(self) -> bool:
        return self.element in FLOAT_WIDTHS

    @property
    def bits(self) -> int:
        """Of an element."""
        return FLOAT_WIDTHS.get(self.element) or int(self.element[1:])

    @property
    def size(self) -> int:
        return self.bits * (self.count or 1)

    @property
    def scalar(self) -> "Type":
        return Type(self.element)

    @property
    def suffix(self) -> str:
        """As an intrinsic's name has it."""
        return (f"v{self.count}" if self.count else "") + FLOAT_SUFFIXES.get(self.element, self.element)

    def encoded(self, number: float) -> int:
        """The bits of a float."""
        bits = to_bits(number, self.scalar.suffix)
        return self.encoded(math.copysign(math.inf, number)) if bits is None else bits

    def with_one_nan(self, bits: int) -> int:
        """An element's own bits, which are all ones for any NaN."""
        ones = (1 << self.bits) - 1
        return ones if self.is_float and bits & ones >> 1 > self.encoded(math.inf) else bits & ones

    def of_bits(self, bits: int) -> "Type":
        """Integers, as many as it has elements."""
        return Type(f"i{bits}", self.count)


I1, I8, I16, I32, I64 = (Type(f"i{bits}") for bits in (1, 8, 16, 32, 64))
F16, BF16, F32, F64 = map(Type, ("half", "bfloat", "float", "double"))
VOID = Type("void")


def pointer(space: int) -> Type:
    return Type(f"ptr addrspace({space})" if space else "ptr")


def scalars_of(types: Iterable[Type]) -> list[Type]:
    return [each.scalar for each in types for _ in range(each.count or 1)]


class Value(NamedTuple):
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def constant(type_: Type, *numbers: float) -> Value:
    """One number fills a vector."""
    if not type_.count:
        return Value(type_, _spelling(type_, numbers[0]))
    elements = (constant(type_.scalar, numbers[n % len(numbers)]) for n in range(type_.count))
    return Value(type_, f"<{', '.join(map(str, elements))}>")


def _spelling(type_: Type, number: float) -> str:
    if type_ == I1:
        return "true" if int(number) & 1 else "false"
    if not type_.is_float:
        half = 1 << type_.bits - 1
        return str((int(number) + half) % (2 * half) - half)
    if type_.bits == 16:
        return f"0x{'H' if type_ == F16 else 'R'}{type_.encoded(number):04X}"
    exact = struct.unpack("f", struct.pack("f", number))[0] if type_ == F32 else number
    return f"0x{struct.pack('>d', exact).hex().upper()}"


def edge_integer(rng: Random, bits: int) -> int:
    place = rng.choice([*range(0, bits + 1, 8), bits - 1, rng.randrange(bits)])
    choices = (
        rng.choice((0, 1, -1, 2, 3)),
        rng.choice((0, 1, -1)),
        rng.randint(-17, 65),
        1 << place,
        (1 << place) - 1,
        -(1 << place),
        (1 << place) + rng.choice((-2, 1)),
        (1 << rng.randrange(bits)) - 1 << place,
        sum(rng.choice((0, 0xFF)) << at for at in range(0, bits, 8)),
        rng.choice(_FLOAT_BITS),
        rng.getrandbits(bits),
        rng.getrandbits(rng.randint(1, bits)),
    )
    return rng.choice(choices)


def edge_float(rng: Random) -> float:
    if rng.random() < 0.15:
        return rng.choice((math.nan, 1 / (2 * math.pi), rng.uniform(-9, 9), 2.0 ** rng.randint(-140, 127)))
    return rng.choice(_NUMBERS[: rng.choice((2, 5, 99))]) * rng.choice((1, 1, -1))
