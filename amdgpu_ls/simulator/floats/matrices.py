"""Runs MFMA, WMMA and their sparse forms on words, for their instructions and their intrinsics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, all_ones, blend
from amdgpu_ls.isa.semantics.floats.formats import F32, FORMATS, Exact, Format, Integer, byte_format
from amdgpu_ls.isa.semantics.matrices import Layout, Shape, bits_in, broadcast, layout_of
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.run import Run

NEG, NEG_HI = 1, 2

_ONE: Array = np.ones((1, 1), np.uint32)


class Controls(NamedTuple):
    modifiers: tuple[int, int, int] = (0, 0, 0)
    """Of A and B, the halves that are negated, or that integers are signed. Of C, `neg` and `abs`."""
    cbsz: int = 0
    abid: int = 0
    blgp: int = 0
    index_key: int = 0
    clamp: bool = False
    is_high: bool = False
    """On RDNA 3, a 16-bit C and D are in the upper halves of their words."""


class _Items(NamedTuple):
    """A row for each wave, as a `Layout` indexes it."""

    value: Array
    is_undefined: Flags


def _stand_in(factors: Sequence[Bits], addend: Sequence[Bits]) -> list[Bits]:
    """For a check of addresses, where all that matters of data is whether it changes. It is about 1."""
    digest = sum((each.value.sum(axis=1, keepdims=True, dtype=np.uint32) for each in factors), start=_ONE)
    return [Bits(each.value + digest & 0x07FF07FF | 0x38003800, -_ONE) for each in addend]


def multiply_add(
    run: Run, target: Target, shape: Shape, operands: Sequence[Sequence[Bits]], controls: Controls
) -> list[Bits]:
    """From the words of A, B, C and any index, those of D. A half that it does not write is C's."""
    if target.has("gfx1250-insts"):
        raise UnsupportedError("the matrix instructions of GFX12.5 have no semantics")
    a_words, b_words, c_words, *index = operands
    if run.launch.has_unknown_memory and any(each.undefined is not None for each in (*a_words, *b_words)):
        return _stand_in([*a_words, *b_words], c_words)
    lanes, is_replicated = run.launch.wave_size, shape.is_wmma and target.generation == 11
    a_items, b_items = (len(words) * 32 // bits_in(shape.a) for words in (a_words, b_words))
    layout = layout_of(shape, lanes, a_items, b_items, is_replicated=is_replicated)
    is_halved = is_replicated and bits_in(shape.result) == 16
    c_items = len(c_words) * 32 // (32 if is_halved else bits_in(shape.result))
    if (
        layout.a.max() >= a_items * lanes
        or layout.b.max() >= b_items * lanes
        or c_items * lanes != len(layout.d)
    ):
        raise UnsupportedError(f"the operands of this {shape.family.upper()} do not fit a wave of {lanes}")
    modifiers = controls.modifiers
    if shape.family == "mfma" and shape.result == "f64":
        if target.has("gfx940-insts"):
            a, b, c = (controls.blgp >> each & 1 for each in range(3))
            modifiers = (3 * a, 3 * b, c)
    elif shape.family == "mfma":
        layout = broadcast(layout, controls.cbsz, controls.abid, controls.blgp)
    first = _factor(run, target, shape.a, a_words, modifiers[0])
    second = _factor(run, target, shape.b, b_words, modifiers[1])
    key = controls.index_key if shape.is_wmma else 0 if controls.cbsz else controls.abid
    products = _products(layout, first, second, _positions(run, index[0], a_items, key) if index else None)
    raw = _items(run, c_words, bits_in(shape.result), FORMATS.get(shape.result))
    if is_halved:
        raw = _Items(
            *(
                each.reshape(len(each), -1, 2, lanes)[:, :, int(controls.is_high)].reshape(len(each), -1)
                for each in raw
            )
        )
    result = _sum(run, shape, products, raw, modifiers[2], controls.clamp)
    if not is_halved:
        return _words(result, lanes)
    place = 16 * controls.is_high
    wide = Bits(result.value.astype(np.uint32) << place, result.undefined_bits.astype(np.uint32) << place)
    mask = np.array([[0xFFFF << place]], np.uint32)
    return [blend(mask, *pair) for pair in zip(_words(wide, lanes), c_words, strict=True)]


def _items(run: Run, words: Sequence[Bits], bits: int, kind: Format | None) -> _Items:
    """What a lane that is off holds is not known. A NaN is one whatever its payload."""
    shape = run.exec.shape

    def cut(arrays: Sequence[Array]) -> Array:
        stacked = np.stack([np.broadcast_to(each, shape) for each in arrays], axis=-1)
        if bits == 4:
            pairs = stacked.view(np.uint8)
            stacked = np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(*shape, -1)
        return stacked.view(f"<u{max(bits // 8, 1)}").transpose(0, 2, 1).reshape(shape[0], -1)

    value = cut([each.value for each in words])
    is_undefined = np.tile(~run.exec, value.shape[1] // shape[1])
    if any(each.undefined is not None for each in words):
        doubt = cut([each.undefined_bits for each in words])
        is_nan = kind.is_surely_nan(value, doubt) if kind else False
        is_undefined = is_undefined | (np.where(is_nan, 0, doubt) != 0)
    return _Items(value, is_undefined)


def _factor(run: Run, target: Target, element: str, words: Sequence[Bits], modifiers: int) -> _Items:
    bits, is_undefined = _items(run, words, bits_in(element), FORMATS.get(element))
    if element[0] == "i":
        is_signed = element[1] != "u" or bool(modifiers & NEG)
        return _Items(Integer(bits_in(element), is_signed).decode(bits).astype(np.float64), is_undefined)
    if element == "xf32":
        value = F32.decode(bits >> 13 << 13)
    else:
        value = (FORMATS.get(element) or byte_format(element, target)).decode(bits)
    if modifiers & (NEG | NEG_HI):
        is_odd = np.arange(bits.shape[1]) // run.launch.wave_size % 2
        value = np.where(modifiers >> is_odd & 1, -value, value)
    return _Items(value, is_undefined)


def _positions(run: Run, index: Sequence[Bits], count: int, key: int) -> _Items:
    """For each item of a sparse A, its place among four columns."""
    value = np.broadcast_to(index[0].value, run.exec.shape)
    shifts = (key * 2 * count % 32 + 2 * np.arange(count, dtype=np.uint32))[:, None]
    doubt = np.broadcast_to(index[0].undefined_bits, value.shape)
    fields = [(each[:, None] >> shifts & 3).reshape(len(value), -1) for each in (value, doubt)]
    return _Items(fields[0], (fields[1] != 0) | np.tile(~run.exec, count))


def _products(layout: Layout, first: _Items, second: _Items, positions: _Items | None) -> _Items:
    a, a_doubt = first.value[:, layout.a], first.is_undefined[:, layout.a]
    if positions:
        is_there = positions.value[:, layout.a][..., None] == np.arange(4)
        spread = np.where(is_there, a[..., None], 0.0)
        a = (spread[..., ::2, :] + spread[..., 1::2, :]).reshape(*a.shape[:3], -1)
        a_doubt = a_doubt | positions.is_undefined[:, layout.a]
    doubt = a_doubt.any(3, keepdims=True) | second.is_undefined[:, layout.b].any(2, keepdims=True)
    return _Items(*(each.reshape(len(a), -1)[:, layout.d] for each in (a @ second.value[:, layout.b], doubt)))


def _sum(run: Run, shape: Shape, products: _Items, addend: _Items, modifiers: int, clamp: bool) -> Bits:
    is_undefined = products.is_undefined | addend.is_undefined
    if (kind := FORMATS.get(shape.result)) is None:
        whole = Integer(32, is_signed=True)
        total = products.value + whole.decode(addend.value)
        return Bits(
            whole.encode(total) if clamp else total.astype(np.int64).astype(np.uint32), all_ones(is_undefined)
        )
    run.assumptions.add("a matrix instruction rounds only its whole sum")
    c = kind.decode(addend.value)
    c = np.abs(c) if modifiers & NEG_HI else c
    value = kind.encode(Exact(products.value - c if modifiers & NEG else products.value + c))
    undefined = all_ones(is_undefined, kind.dtype)
    if run.has_latitude:
        undefined = undefined | kind.open_bits_of_nans(value)
    return Bits(value, undefined)


def _words(items: Bits, lanes: int) -> list[Bits]:
    def cut(array: Array) -> Array:
        by_lane = array.reshape(len(array), -1, lanes).transpose(0, 2, 1)
        return np.ascontiguousarray(np.ascontiguousarray(by_lane).view("<u4").transpose(2, 0, 1))

    pairs = zip(cut(items.value), cut(items.undefined_bits), strict=True)
    return [Bits(value, doubt if doubt.any() else None) for value, doubt in pairs]
