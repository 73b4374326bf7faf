"""The values of IR types: one `Bits` for each scalar, with zeros above its width."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, bit_xor
from amdgpu_ls.simulator.types import Type, dtype_for

Value = Sequence[Bits]


@lru_cache(maxsize=4096)
def literal(number: int, bits: int) -> Bits:
    return Bits(np.full((1, 1), number & (1 << bits) - 1, dtype_for(bits)))


@lru_cache(maxsize=256)
def undefined(bits: int) -> Bits:
    """Its bits are unlike a value that a program would hold by chance."""
    return Bits(literal((1 << bits + 8) // 255 * 0xA5 >> bits % 8, bits).value, literal(-1, bits).value)


def poison(type_: Type) -> Value:
    return [undefined(bits) for bits in type_.widths]


def cut(array: Array, bits: int) -> Array:
    """Its low bits, in the type for that many."""
    dtype = dtype_for(bits)
    if array.dtype.hasobject:
        return np.asarray(array & (1 << bits) - 1, dtype)
    array = array.astype(dtype, copy=False)
    return array if bits == 8 * dtype.itemsize and not dtype.hasobject else array & (1 << bits) - 1


def fitted(scalar: Bits, bits: int) -> Bits:
    """Cut, or widened with zeros."""
    return Bits(cut(scalar.value, bits), None if scalar.undefined is None else cut(scalar.undefined, bits))


def chosen(lanes: Flags, new: Bits, old: Bits) -> Bits:
    if new is old:
        return new
    value: Array = np.where(lanes, new.value, old.value)
    if new.undefined is None and old.undefined is None:
        return Bits(value)
    doubt = np.where(lanes, new.undefined_bits, old.undefined_bits)
    return Bits(value, doubt if doubt.any() else None)


def repacked(value: Value, widths: Sequence[int], wanted: Sequence[int]) -> list[Bits]:
    """The same bits, lowest first, cut at other places. Zeros follow the last."""
    if widths == wanted:
        return list(value)
    results, index, used = [], 0, 0
    for bits in wanted:
        result, filled = literal(0, bits), 0
        while filled < bits and index < len(widths):
            taken = min(widths[index] - used, bits - filled)
            value_, doubt = (
                None if each is None else cut(cut(each >> used if used else each, taken), bits)
                for each in value[index]
            )
            assert value_ is not None
            if filled:
                result = bit_xor(result, Bits(value_ << filled, None if doubt is None else doubt << filled))
            else:
                result = Bits(value_, doubt)
            filled, used = filled + taken, used + taken
            if used == widths[index]:
                index, used = index + 1, 0
        results.append(result)
    return results


def to_words(value: Value, type_: Type) -> list[Bits]:
    """As a bitcast to a vector of `i32` gives it, with zeros to fill the last."""
    return repacked(value, type_.widths, (32,) * -(-sum(type_.widths) // 32))


def from_words(words: Value, type_: Type) -> list[Bits]:
    return repacked(words, (32,) * len(words), type_.widths)
