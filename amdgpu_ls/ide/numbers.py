"""What the numbers in IR and MIR mean, for hints and hovers."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.isa.immediates import (
    address_space_name,
    asm_operand_flag,
    describe_asm_flags,
    describe_asm_operand,
    float_text,
)
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.ir.types import FLOAT_SUFFIXES

_NUMBER = re.compile(
    r"""addrspace(?:\(\s*(?P<space>[0-9]{1,8})\s*\)|\ (?P<mir_space>[0-9]{1,8})\b)
        | (?<![-\w$.])(?P<float>0x[HR][0-9A-Fa-f]{4}|0x[0-9A-Fa-f]{16}|f0x(?:[0-9A-Fa-f]{4})+)\b
        | "[^"]*"?""",
    re.VERBOSE,
)
_FLOAT_TYPE = re.compile(r"\b(?:half|bfloat|float|double)\b")
_BY_LENGTH = {8: "f32", 16: "f64"}


class Decoded(NamedTuple):
    column: int
    end_column: int
    meaning: str
    is_address_space: bool = False


def ir_numbers(line: str, target: Target) -> Iterator[Decoded]:
    """Address spaces and the bits of floats, as IR spells them and MIR borrows them."""
    if "0x" not in line and "addrspace" not in line:
        return
    type_name, position = "", 0
    for found in _NUMBER.finditer(line):
        if found["float"]:
            type_name = (type_name, *_FLOAT_TYPE.findall(line, position, found.start()))[-1]
            position = found.end()
            if type_name and (text := _float(found["float"], FLOAT_SUFFIXES[type_name])):
                yield Decoded(*found.span(), text)
        elif (
            found.lastgroup and target.is_amdgcn and (name := address_space_name(int(found[found.lastgroup])))
        ):
            yield Decoded(*found.span(), name, is_address_space=True)


def asm_flag_words(values: Sequence[int | None]) -> dict[int, str]:
    """The meaning of each flag word of an INLINEASM, by its place. None stands for any other operand."""
    if len(values) < 2 or values[1] is None:
        return {}
    meanings, index = {1: describe_asm_flags(values[1])}, 2
    while index < len(values) and (value := values[index]) is not None and (flag := asm_operand_flag(value)):
        meanings[index] = describe_asm_operand(value) or ""
        index += 1 + flag.operand_count
    return meanings


def _float(spelling: str, value_type: str) -> str | None:
    digits = spelling.partition("x")[2]
    if digits[0] in "HR":
        return float_text(int(digits[1:], 16), "f16" if digits[0] == "H" else "bf16")
    if spelling[0] == "f":
        own_type = (
            ("bf16" if value_type == "bf16" else "f16") if len(digits) == 4 else _BY_LENGTH.get(len(digits))
        )
        return own_type and float_text(int(digits, 16), own_type)
    return _widened(bytes.fromhex(digits), value_type)


def _widened(double: bytes, value_type: str) -> str:
    """IR writes a `float` with the bits of the equal `double`."""
    (number,) = struct.unpack(">d", double)
    if value_type == "f32" and abs(number) < 2.0**128 - 2.0**103:
        single = struct.pack(">f", number)
        if struct.unpack(">f", single)[0] == number:
            return float_text(int.from_bytes(single), "f32")
    return float_text(int.from_bytes(double), "f64")
