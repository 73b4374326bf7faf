"""Puts a result where its instruction says, and settles what becomes of the rest of the register."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from amdgpu_ls.isa.semantics.bits import (
    Array,
    Bits,
    Flags,
    all_ones,
    bit_and,
    bit_or,
    blend,
    constant,
    halves,
    resized,
    shifted,
)
from amdgpu_ls.machine.banks import bits_of
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.simulator.machine.alu.operations import ValueType
from amdgpu_ls.simulator.machine.alu.sources import DST_OP_SEL, SDWA_FIELDS
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

Store = Callable[[Waves, Sequence[Bits], Flags | None], None]
"""It takes the result, or both halves of a pair, and the lanes that DPP lets through."""
_Words = Callable[[Waves, Sequence[Bits]], Sequence[Bits]]

_PAD, _SEXT, _PRESERVE = range(3)


def storer(
    at: DecodedInstr, kind: ValueType, operands: Mapping[str, Operand], immediates: Mapping[str, int]
) -> Store:
    if kind.kind == "scc":
        return lambda waves, flag, _: waves.set_scc(flag[0])
    if kind.kind == "mask":
        return _mask_storer(at, operands.get("sdst"))
    result = operands.get("vdst") or at.explicit[0]
    words_of = _placed(at, result, kind, operands, immediates)
    old = operands.get("old") or operands.get("src2")
    is_scalar = at.opcode.is_salu

    def store(waves: Waves, parts: Sequence[Bits], enabled: Flags | None) -> None:
        words = words_of(waves, parts)
        if is_scalar and words[0].value.shape[1] > 1:
            raise UnsupportedError("a scalar instruction reads a vector register")
        if enabled is not None:
            kept = waves.read(old or result, len(words))
            words = [blend(all_ones(enabled), *pair) for pair in zip(words, kept, strict=True)]
        waves.write(result, words)

    return store


def _mask_storer(at: DecodedInstr, given: Operand | None) -> Store:
    names = [name for name in ("vcc", "exec") if name in at.opcode.implicit_defs]
    results = [register_operand(f"${name}") for name in names if not (given and name == "vcc")]

    def store(waves: Waves, flags: Sequence[Bits], enabled: Flags | None) -> None:
        flag = flags[0] if enabled is None else bit_and(flags[0], Bits(enabled.view(np.uint8)))
        for each in (given, *results) if given else results:
            waves.write_mask(each, flag)

    return store


def _placed(
    at: DecodedInstr,
    result: Operand,
    kind: ValueType,
    operands: Mapping[str, Operand],
    immediates: Mapping[str, int],
) -> _Words:
    if kind.is_pair:
        return lambda _, pair: (
            pair if kind.bits == 32 else [bit_or(_word(pair[0]), shifted(_word(pair[1]), 16))]
        )
    if (select := immediates.get("dst_sel")) is not None:
        tied = next((each for each in at.operands if each.is_implicit and each.tied_to == 0), None)
        return _sdwa(result, tied, *SDWA_FIELDS[select], immediates.get("dst_unused", _PAD))
    if kind.bits == 32:
        return lambda _, parts: parts
    if kind.bits == 64:
        return lambda _, parts: halves(parts[0])
    has_op_sel = "op_sel" in immediates and not at.opcode.is_vop3p
    is_high = kind.half == "hi" or (has_op_sel and bool(immediates.get("src0_modifiers", 0) & DST_OP_SEL))
    # GFX9 keeps the other half only in the instructions that it gave `op_sel`.
    is_old = (at.target.generation or 9) < 10 and not (has_op_sel or kind.half)
    tied = operands.get("vdst_in")
    mask = constant(0xFFFF << 16 * is_high).value

    def words(waves: Waves, parts: Sequence[Bits]) -> Sequence[Bits]:
        word = _word(parts[0])
        if is_old or waves.is_scalar(result) or bits_of(waves.frame.function, result) == 16:
            return [word]
        return [blend(mask, shifted(word, 16 * is_high), _before(waves, result, tied))]

    return words


def _sdwa(result: Operand, tied: Operand | None, offset: int, width: int, unused: int) -> _Words:
    mask = constant((1 << width) - 1 << offset).value

    def field(word: Array) -> Array:
        top = (word.astype(np.uint32) << 32 - width).view(np.int32 if unused == _SEXT else np.uint32)
        return (top >> 32 - width).view(np.uint32) << offset

    def words(waves: Waves, parts: Sequence[Bits]) -> Sequence[Bits]:
        value, undefined = parts[0]
        word = Bits(field(value), None if undefined is None else field(undefined))
        return [blend(mask, word, _before(waves, result, tied)) if unused == _PRESERVE else word]

    return words


def _word(half: Bits) -> Bits:
    return resized(half, np.uint32)


def _before(waves: Waves, result: Operand, tied: Operand | None) -> Bits:
    """A virtual register that is tied to nothing may be given any physical one."""
    if tied is None and result.is_virtual:
        return waves.junk(result.spelling)
    return waves.read(tied or result, 1)[0]
