"""Opcodes that move bits: copies, vectors, merges and their reverse."""

import re
from collections.abc import Sequence

from amdgpu_ls.isa.semantics.bits import Bits, in_any_lane
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.generic.builder import Builder, generic
from amdgpu_ls.simulator.generic.registers import I1, I32, Typed, holds_mask, immediate, retyped
from amdgpu_ls.simulator.types import Type
from amdgpu_ls.simulator.values import Value, poison, repacked, undefined


def _cut(given: Typed, start: int, wanted: Sequence[int]) -> Value:
    widths = (start, *wanted) if start else tuple(wanted)
    return repacked(given.value, given.type.widths, widths)[bool(start) :]


def _joined(type_: Type, *pieces: Typed) -> Typed:
    widths = tuple(bits for each in pieces for bits in each.type.widths)
    return Typed(type_, repacked([scalar for each in pieces for scalar in each.value], widths, type_.widths))


@generic("IMPLICIT_DEF")
def _undefined(b: Builder) -> Typed:
    return Typed(b.type, poison(b.type))


@generic("BITCAST|FREEZE|CONSTANT_FOLD_BARRIER|ASSERT_ALIGN|AMDGPU_READANYLANE|AMDGPU_COPY_VCC_SCC")
def _same(b: Builder, a: Typed, *_: Typed) -> Typed:
    function, (result, source, *_others) = b.waves.frame.function, b.at.explicit
    if holds_mask(function, source) and function.register_classes.get(result.name) == "vgpr":
        raise UnsupportedError("a lane mask is copied to the bank `vgpr`")
    return retyped(a, b.type)


@generic("AMDGPU_COPY_SCC_VCC")
def _any_lane(b: Builder, a: Typed) -> Typed:
    lanes, (flags,) = b.waves.exec, a.value
    value, doubt = (
        in_any_lane(lanes & (each != 0))[:, None].astype("u1") for each in (flags.value, flags.undefined_bits)
    )
    return Typed(I1, [Bits(value, doubt)])


@generic("MERGE_VALUES|CONCAT_VECTORS|BUILD_VECTOR")
def _merge(b: Builder, *pieces: Typed) -> Typed:
    return _joined(b.type, *pieces)


@generic("BUILD_VECTOR_TRUNC|SPLAT_VECTOR")
def _build_truncated(b: Builder, *elements: Typed) -> Typed:
    scalars = [retyped(each, b.type.scalar).value[0] for each in elements]
    return Typed(b.type, scalars * (b.type.count // len(scalars)))


@generic("UNMERGE_VALUES")
def _unmerge(b: Builder, a: Typed) -> list[Typed]:
    scalars, count = _cut(a, 0, b.type.widths * len(b.types)), b.type.count
    return [Typed(b.type, scalars[start : start + count]) for start in range(0, len(scalars), count)]


@generic("EXTRACT", "EXTRACT_SUBVECTOR")
def _extract(b: Builder, a: Typed, place: Typed) -> Typed:
    unit = b.type.scalar.bits if "VECTOR" in b.name else 1
    return Typed(b.type, _cut(a, _within(a, unit * (place.number or 0), b.type), b.type.widths))


@generic("INSERT", "INSERT_SUBVECTOR")
def _insert(b: Builder, a: Typed, piece: Typed, place: Typed) -> Typed:
    start = _within(a, (b.type.scalar.bits if "VECTOR" in b.name else 1) * (place.number or 0), piece.type)
    end = start + piece.type.bits
    below, above = (
        [Typed(types.integer(bits), _cut(a, first, (bits,)))] if bits else []
        for first, bits in ((0, start), (end, a.type.bits - end))
    )
    return _joined(b.type, *below, piece, *above)


def _within(whole: Typed, start: int, part: Type) -> int:
    if start + part.bits > whole.type.bits:
        raise IndexError(start)
    return start


@generic("EXTRACT_VECTOR_ELT", "INSERT_VECTOR_ELT")
def _element(b: Builder, *inputs: Typed) -> Typed:
    return b.ir(b.name.partition("_")[0].lower() + "element", b.type, *inputs)


@generic("SHUFFLE_VECTOR")
def _shuffle(b: Builder, first: Typed, second: Typed) -> Typed:
    places = re.findall(r"\d+|undef|poison", b.operand(OperandKind.OTHER).text)
    mask = [immediate(int(each), I32).value[0] if each.isdigit() else undefined(32) for each in places]
    return b.ir("shufflevector", b.type, first, second, Typed(types.vector(len(mask), I32), mask))
