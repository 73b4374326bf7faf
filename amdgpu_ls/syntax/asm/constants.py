"""The bits that a constant stands for, which depend on the type of its operand."""

from functools import cache

from amdgpu_ls.isa.immediates.constants import INLINE_FLOATS, INLINE_INTEGERS, to_bits
from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, OperandType
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.expressions import signed
from amdgpu_ls.syntax.asm.values import MisfitError

_LOW_HALF = 0xFFFFFFFF
# 1/(2*pi), which the hardware does not round as a conversion would.
_INVERSE_OF_TWO_PI = {"f64": 0x3FC45F306DC9C882, "bf16": 0x3E22}


def constant(
    number: int | float, instruction: Opcode, slot: OperandInfo, target: Target, forced: str = ""
) -> int:
    """`forced` is `lit` or `lit64` where the text asks for a literal."""
    width, floats = constant_width(slot), _float_type(slot)
    has_long_literals = target.has("64-bit-literals") and forced != "lit"
    if isinstance(number, float):
        bits = _float_bits(number, floats)
        if floats == "f64" and not has_long_literals and bits not in _inline_floats(floats):
            bits &= ~_LOW_HALF
        width = 32 if slot.value_type == "i16" else width
    elif not -(1 << width - 1) <= number < 1 << width:
        raise MisfitError(f"{number:#x} does not fit in {width} bits")
    elif slot.value_type == "f64" and _is_short(number) and forced != "lit64":
        # A 32-bit literal is a double's high half.
        is_inline = number in INLINE_INTEGERS and not forced and slot.accepts is not OperandType.IMMEDIATE
        bits = number if is_inline else number << 32
    else:
        bits = number
    value = signed(bits, width)
    if (
        width < 64
        or has_long_literals
        or value in INLINE_INTEGERS
        or bits % (1 << 64) in _inline_floats(floats)
    ):
        return value
    if value & _LOW_HALF if slot.float_bits else not _is_short(value):
        raise MisfitError(f"a literal has only 32 bits on {target.cpu}")
    if slot.float_bits:
        return value
    # The hardware extends an integer's 32 bits by the instruction's signedness, whatever sign was written.
    return signed(value, 32) if "_I64" in instruction.name else value & _LOW_HALF


def constant_width(slot: OperandInfo) -> int:
    """A pair of values shares 32 bits, or repeats them."""
    return int(slot.value_type[-2:]) if slot.value_type[:1] in ("i", "f", "b") else 32


def _is_short(number: int) -> bool:
    return -(1 << 31) <= number <= _LOW_HALF


def _float_type(slot: OperandInfo) -> str:
    """What `1.0` is in this operand."""
    element = slot.value_type.removeprefix("v2")
    return element if slot.float_bits else "f64" if element == "i64" else "f32"


def _float_bits(number: float, floats: str) -> int:
    if number in (0.15915494309189532, 0.15915494)[: 1 if floats == "f64" else 2]:
        return _INVERSE_OF_TWO_PI.get(floats) or to_bits(number, floats) or 0
    if (bits := to_bits(number, floats)) is None:
        raise MisfitError(f"{number} is too large for {floats}")
    return bits


@cache
def _inline_floats(floats: str) -> frozenset[int]:
    numbers = [0.15915494309189532 if text.startswith("0.159") else float(text) for text in INLINE_FLOATS]
    return frozenset(_float_bits(number, floats) for number in numbers)
