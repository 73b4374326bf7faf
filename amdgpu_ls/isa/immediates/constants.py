"""Constants in source operands, which MIR writes as integers whatever their type."""

import math
import struct

from amdgpu_ls.isa.immediates.bits import field
from amdgpu_ls.isa.opcodes import Opcode, OperandInfo

_FORMATS = {"f16": "<e", "f32": "<f", "f64": "<d"}
INLINE_INTEGERS = range(-16, 65)
INLINE_FLOATS = {"0.5", "1.0", "2.0", "4.0", "-0.5", "-1.0", "-2.0", "-4.0", "0.15915494"}
_SMALLEST_SHOWN_IN_HEX = 1024


def float_text(bits: int, value_type: str) -> str:
    """The shortest decimal with these bits as an `f16`, `bf16`, `f32` or `f64`."""
    bits = field(bits, 0, int(value_type[-2:]))
    number = _from_bits(bits, value_type)
    if not math.isfinite(number):
        return str(number)
    rounded = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return repr(next(short for short in rounded if to_bits(short, value_type) == bits))


def inline_float_as(bits: int, written: str, read: str) -> int:
    """The hardware gives an inline float in the type that it reads, which may not be its slot's in LLVM."""
    text = float_text(bits, written)
    is_inline = text in INLINE_FLOATS and to_bits(float(text), written) == bits % (
        1 << max(int(written[-2:]), 32)
    )
    return (to_bits(float(text), read) or 0) if is_inline else bits


def source(opcode: Opcode, slot: OperandInfo, value: int) -> str | None:
    if not slot.value_type or value in INLINE_INTEGERS:
        return None
    element = slot.value_type.removeprefix("v2")
    width = 64 if element.endswith("64") else 32
    if not -(1 << width - 1) <= value < 1 << width:
        return None
    if slot.value_type in ("v2f16", "v2bf16") and field(value, 16, 16):
        return f"<{float_text(value, element)}, {float_text(value >> 16, element)}>"
    if slot.float_bits:
        return float_text(value, element)
    return (
        _untyped(opcode, field(value, 0, int(element[1:])), width)
        if abs(value) >= _SMALLEST_SHOWN_IN_HEX
        else None
    )


def _untyped(opcode: Opcode, bits: int, width: int) -> str:
    """Floats are moved and selected by integer instructions, so a likely one is shown too."""
    text = float_text(bits, f"f{width}")
    if text in INLINE_FLOATS:
        return text
    only_moves = opcode.is_move_immediate or "CNDMASK" in opcode.name or "CSELECT" in opcode.name
    is_likely = text.endswith("inf") or 1e-10 < abs(float(text)) < 1e10
    return f"{bits:#x} ({text})" if only_moves and is_likely else f"{bits:#x}"


def _from_bits(bits: int, value_type: str) -> float:
    if value_type == "bf16":
        return _from_bits(bits << 16, "f32")
    form = _FORMATS[value_type]
    return float(struct.unpack(form, bits.to_bytes(struct.calcsize(form), "little"))[0])


def to_bits(number: float, value_type: str) -> int | None:
    """None if the type cannot hold the number."""
    if value_type == "bf16":
        bits = to_bits(number, "f32")
        return None if bits is None else (bits + 0x7FFF + field(bits, 16, 1)) >> 16
    try:
        return int.from_bytes(struct.pack(_FORMATS[value_type], number), "little")
    except OverflowError:
        return None
