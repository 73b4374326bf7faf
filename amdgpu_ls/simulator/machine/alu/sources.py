"""Reads a source operand as its type and modifiers say."""

from collections.abc import Callable, Mapping

import numpy as np

from amdgpu_ls.isa.immediates.constants import INLINE_INTEGERS, inline_float_as
from amdgpu_ls.isa.semantics.bits import Array, Bits, bit_and, bit_xor, constant, joined, resized, shifted
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.simulator.machine.alu.operations import ValueType
from amdgpu_ls.simulator.machine.waves import Waves

NEG, ABS, OP_SEL, OP_SEL_HI, SEXT = 1, 2, 4, 8, 16
NEG_HI, DST_OP_SEL = ABS, OP_SEL_HI
SDWA_FIELDS = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))
"""The offset and the width of each `sel`."""

Fetch = Callable[[Waves], list[Bits]]
Convert = Callable[[list[Bits]], Bits]
"""From an operand's words to one value that the operation takes."""


def fetcher(operand: Operand, kind: ValueType) -> Fetch:
    if kind.kind == "mask":
        return lambda waves: [waves.read_mask(operand)]
    count = 2 if kind.bits * (1 + kind.is_pair) == 64 else 1
    if operand.kind is not OperandKind.IMMEDIATE or (value := operand.value) is None:
        return lambda waves: waves.read(operand, count)
    if kind.kind == "f" and kind.bits == 16 and not kind.is_pair:
        value = inline_float_as(value, "f32", "f16")  # as in scalar instructions
    if kind.is_pair and kind.bits == 32 and -(1 << 31) <= value < 1 << 32:
        value = (value & 0xFFFFFFFF) * 0x100000001  # both halves get it, as in AMD's emulator
    # An inline integer is sign-extended to whatever `op_sel` reaches, and anything else is padded with zeros.
    if value not in INLINE_INTEGERS and kind.bits in (16, 32) and -(1 << 31) <= value < 0:
        value &= 0xFFFFFFFF if kind.is_pair or kind.bits == 32 else 0xFFFF
    words = [constant(value >> 32 * index) for index in range(count)]
    return lambda _: words


def converters(name: str, operand: Operand, kind: ValueType, immediates: Mapping[str, int]) -> list[Convert]:
    """One for each half of a pair."""
    modifiers = immediates.get(f"{name}_modifiers", 0)
    if kind.is_pair and "op_sel_hi" not in immediates:  # only VOP3P picks and negates each half
        return [_signed(_element(kind, is_high), kind, modifiers) for is_high in (False, True)]
    if kind.is_pair:
        halves = ((OP_SEL, NEG), (OP_SEL_HI, NEG_HI))
        return [
            _signed(_element(kind, bool(modifiers & select)), kind, NEG if modifiers & neg else 0)
            for select, neg in halves
        ]
    if kind.kind == "mix":
        kind = ValueType("f", 16 if modifiers & OP_SEL_HI else 32)
        if kind.bits == 32 and operand.kind is OperandKind.IMMEDIATE and operand.value is not None:
            number = constant(inline_float_as(operand.value, "f16", "f32"))
            return [_signed(lambda _: number, kind, modifiers)]
    if (select := immediates.get(f"{name}_sel")) is not None:
        # Up to LLVM 20, `sext` shares the bit of `neg`.
        is_signed = bool(modifiers & (SEXT if kind.is_float else SEXT | NEG))
        return [_signed(_sdwa_field(kind, *SDWA_FIELDS[select], is_signed), kind, modifiers)]
    is_high = kind.bits == 16 and bool(modifiers & OP_SEL) and not _is_half(operand)
    return [_signed(_element(kind, is_high), kind, modifiers)]


def _is_half(operand: Operand) -> bool:
    return operand.physical.bits == 16 if operand.physical else operand.subregister.endswith("16")


def _element(kind: ValueType, is_high: bool) -> Convert:
    if kind.bits == 64:
        return lambda words: joined(*words)
    if kind.bits in (0, 32):
        return lambda words: words[is_high]
    narrow = kind.unsigned
    return lambda words: resized(shifted(words[0], -16) if is_high else words[0], narrow)


def _sdwa_field(kind: ValueType, offset: int, width: int, is_signed: bool) -> Convert:
    def field(word: Array) -> Array:
        top = (word << 32 - offset - width).view(np.int32 if is_signed else np.uint32)
        return (top >> 32 - width).astype(kind.unsigned)

    return lambda words: Bits(
        field(words[0].value), None if words[0].undefined is None else field(words[0].undefined)
    )


def _signed(convert: Convert, kind: ValueType, modifiers: int) -> Convert:
    if not (kind.is_float and modifiers & (NEG | ABS)):
        return convert
    sign = 1 << kind.bits - 1
    kept = constant(~sign if modifiers & ABS else -1, kind.unsigned)
    flipped = constant(sign if modifiers & NEG else 0, kind.unsigned)
    return lambda words: bit_xor(bit_and(convert(words), kept), flipped)
