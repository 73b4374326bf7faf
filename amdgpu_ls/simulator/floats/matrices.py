"""Runs MFMA, WMMA and their sparse forms on words, for their instructions and their intrinsics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import (
    NO_LANES,
    Array,
    Bits,
    Flags,
    blend,
    broadcast,
    constant,
    either,
    has_all,
    has_any,
    resized,
    shifted,
    spoilt,
    stacked,
)
from amdgpu_ls.isa.semantics.floats.formats import F32, FORMATS, Exact, Format, Integer, byte_format
from amdgpu_ls.isa.semantics.matrices import Layout, Shape, bits_in, broadcast_blocks, layout_of
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import cut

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
    """A row for each wave that is running, as a `Layout` indexes it."""

    value: Array
    is_undefined: Flags
    """`NO_LANES` if none is."""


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
    if not has_any(run.running):
        return list(c_words)
    modifiers = controls.modifiers
    if shape.family == "mfma" and shape.result == "f64":
        if target.has("gfx940-insts"):
            a, b, c = (controls.blgp >> each & 1 for each in range(3))
            modifiers = (3 * a, 3 * b, c)
    elif shape.family == "mfma" and (controls.cbsz or controls.blgp):
        layout = broadcast_blocks(layout, controls.cbsz, controls.abid, controls.blgp)
    first = _factor(run, target, shape.a, a_words, modifiers[0])
    second = _factor(run, target, shape.b, b_words, modifiers[1])
    key = controls.index_key if shape.is_wmma else 0 if controls.cbsz else controls.abid
    products = _products(layout, first, second, _positions(run, index[0], a_items, key) if index else None)
    place = 16 * controls.is_high
    halves = [resized(shifted(each, -place), np.uint16) for each in c_words] if is_halved else c_words
    addend = _items(run, halves, bits_in(shape.result), FORMATS.get(shape.result))
    result = _sum(run, shape, products, addend, modifiers[2], controls.clamp)
    if not is_halved:
        return _words(run, result)
    words, mask = _words(run, shifted(resized(result, np.uint32), place)), constant(0xFFFF << place).value
    return [blend(mask, *pair) for pair in zip(words, c_words, strict=True)]


def _items(run: Run, words: Sequence[Bits], bits: int, kind: Format | None) -> _Items:
    """What a lane that is off holds is not known. A NaN is one whatever its payload."""
    is_on = run.exec[run.running]

    def in_rows(arrays: Sequence[Array]) -> Array:
        table = broadcast(stacked(arrays), (len(arrays), *run.exec.shape)).swapaxes(0, 1)[run.running]
        if bits == 64:
            return np.asarray(table[:, 1::2].astype(np.uint64) << 32 | table[:, ::2]).reshape(len(table), -1)
        if bits == 8 * table.itemsize:
            return np.asarray(table.reshape(len(table), -1))
        shifts = np.arange(0, 32, bits, dtype=np.uint32)[:, None]
        return cut(table[:, :, None] >> shifts, bits).reshape(len(table), -1)

    value = in_rows([each.value for each in words])
    is_undefined = NO_LANES if has_all(is_on) else np.tile(~is_on, value.shape[1] // is_on.shape[1])
    if any(each.undefined is not None for each in words) and has_any(
        doubt := in_rows([each.undefined_bits for each in words])
    ):
        is_open = (doubt != 0) & ~kind.is_surely_nan(value, doubt) if kind else doubt != 0
        is_undefined = either(is_undefined, is_open)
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
    value, is_undefined = _items(run, index[:1], 2, None)
    first = key * count % 16 * run.launch.wave_size
    wanted = slice(first, first + count * run.launch.wave_size)
    return _Items(value[:, wanted], NO_LANES if is_undefined is NO_LANES else is_undefined[:, wanted])


def _products(layout: Layout, first: _Items, second: _Items, positions: _Items | None) -> _Items:
    a, b = first.value.take(layout.a, axis=1), second.value.take(layout.b, axis=1)
    rows, columns = first.is_undefined, second.is_undefined
    if positions:
        is_there = positions.value.take(layout.a, axis=1)[..., None] == np.arange(4)
        spread = np.where(is_there, a[..., None], 0.0)
        a = (spread[..., ::2, :] + spread[..., 1::2, :]).reshape(*a.shape[:3], -1)
        rows = either(rows, positions.is_undefined)
    products = a @ b
    if rows is not NO_LANES:
        rows = np.asarray(rows.take(layout.a, axis=1).any(3, keepdims=True))
    if columns is not NO_LANES:
        columns = np.asarray(columns.take(layout.b, axis=1).any(2, keepdims=True))

    def placed(array: Array) -> Array:
        return broadcast(array, products.shape).reshape(len(a), -1).take(layout.d, axis=1)

    doubt = either(rows, columns)
    return _Items(placed(products), doubt if doubt is NO_LANES else placed(doubt))


def _sum(run: Run, shape: Shape, products: _Items, addend: _Items, modifiers: int, clamp: bool) -> Bits:
    is_undefined, undefined = either(products.is_undefined, addend.is_undefined), None
    if (kind := FORMATS.get(shape.result)) is None:
        whole = Integer(32, is_signed=True)
        total = products.value + whole.decode(addend.value)
        value = whole.encode(total) if clamp else total.astype(np.int64).astype(np.uint32)
    else:
        run.assumptions.add("a matrix instruction rounds only its whole sum")
        c = kind.decode(addend.value)
        c = np.abs(c) if modifiers & NEG_HI else c
        value = kind.encode(Exact(products.value - c if modifiers & NEG else products.value + c))
        if run.has_latitude and has_any(kind.is_nan(value)):
            undefined = kind.open_bits_of_nans(value)
    return spoilt(Bits(value, undefined), is_undefined)


def _words(run: Run, items: Bits) -> list[Bits]:
    """The waves that are not running get zeros."""

    def packed(array: Array) -> Array:
        rows = array.reshape(len(array), -1, run.launch.wave_size).swapaxes(0, 1)
        if rows.itemsize == 8:
            rows = np.stack([rows, rows >> 32], axis=1).reshape(-1, *rows.shape[1:])
        elif rows.itemsize == 2:
            rows = rows[1::2].astype(np.uint32) << 16 | rows[::2]
        words = np.zeros((len(rows), *run.exec.shape), np.uint32)
        words[:, run.running] = rows
        return words

    if items.undefined is None:
        return [Bits(each) for each in packed(items.value)]
    pairs = zip(packed(items.value), packed(items.undefined), strict=True)
    return [Bits(value, doubt if has_any(doubt) else None) for value, doubt in pairs]
