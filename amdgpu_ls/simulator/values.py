"""The values of IR types: one `Bits` for each scalar, with zeros above its width."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, has_any, spoilt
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


def spoilt_value(value: Value, widths: Sequence[int], lanes: Flags) -> Value:
    return [fitted(spoilt(scalar, lanes), bits) for scalar, bits in zip(value, widths, strict=True)]


def chosen(lanes: Flags, new: Bits, old: Bits) -> Bits:
    if new is old:
        return new
    value: Array = np.where(lanes, new.value, old.value)
    if new.undefined is None and old.undefined is None:
        return Bits(value)
    doubt = np.where(lanes, new.undefined_bits, old.undefined_bits)
    return Bits(value, doubt if has_any(doubt) else None)


def repacked(value: Value, widths: Sequence[int], wanted: Sequence[int]) -> list[Bits]:
    """The same bits, lowest first, cut at other places. Zeros follow the last."""
    if widths == wanted:
        return list(value)
    values, doubts = [each.value for each in value], [each.undefined for each in value]
    is_defined = all(each is None for each in doubts)
    results = []
    for bits, pieces in zip(wanted, _pieces(tuple(widths), tuple(wanted)), strict=True):
        joined = _joined(values, pieces)
        doubt = None if is_defined else _joined(doubts, pieces)
        results.append(literal(0, bits) if joined is None else Bits(joined, doubt))
    return results


class _Piece(NamedTuple):
    source: int
    right: int
    mask: int
    """0 where nothing lies above it, or the change of type drops that."""
    dtype: np.dtype[Any]
    left: int


@lru_cache(maxsize=1024)
def _pieces(widths: tuple[int, ...], wanted: tuple[int, ...]) -> list[list[_Piece]]:
    plans: list[list[_Piece]] = []
    index = used = 0
    for bits in wanted:
        plans.append([])
        dtype, filled = dtype_for(bits), 0
        while filled < bits and index < len(widths):
            taken = min(widths[index] - used, bits - filled)
            is_last = used + taken == widths[index]
            is_dropped = filled + taken == 8 * dtype.itemsize and max(bits, widths[index]) <= 64
            plans[-1].append(
                _Piece(index, used, 0 if is_last or is_dropped else (1 << taken) - 1, dtype, filled)
            )
            filled += taken
            index, used = (index + 1, 0) if is_last else (index, used + taken)
    return plans


def _joined(arrays: Sequence[Array | None], pieces: list[_Piece]) -> Array | None:
    result = None
    for source, right, mask, dtype, left in pieces:
        if (array := arrays[source]) is not None:
            array = array >> right if right else array
            array = (array & mask if mask else array).astype(dtype, copy=False)
            array = array << left if left else array
            result = array if result is None else result | array
    return result


def to_words(value: Value, type_: Type) -> list[Bits]:
    """As a bitcast to a vector of `i32` gives it, with zeros to fill the last."""
    return repacked(value, type_.widths, (32,) * -(-sum(type_.widths) // 32))


def from_words(words: Value, type_: Type) -> list[Bits]:
    return repacked(words, (32,) * len(words), type_.widths)
