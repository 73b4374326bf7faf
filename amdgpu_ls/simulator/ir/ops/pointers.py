"""Where pointers come from: globals, `getelementptr` and casts between address spaces."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import (
    BUFFER_FAT_POINTER,
    BUFFER_RESOURCE,
    CONSTANT_32_BIT,
    FLAT,
    LDS,
    PRIVATE,
)
from amdgpu_ls.isa.semantics.bits import (
    NO_LANES,
    Array,
    Bits,
    Flags,
    computed_from,
    extent,
    has_any,
    undefined_in,
)
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.global_variables import global_address
from amdgpu_ls.simulator.ir.arithmetic import poisoned
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.memory.addresses import APERTURES, null_pointer, spaces_of
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, cut, fitted, literal, undefined


@operation("global")
def _global(run: Run, op: Operation) -> Value:
    return [literal(global_address(run, op.program, op.symbol), op.type.bits)]


class _Walk(NamedTuple):
    constant: int
    scaled: tuple[tuple[int, int], ...]
    """For each index that is not a constant, its place among the indices and its stride."""


@analysis
def _walk(op: Operation) -> _Walk:
    type_, constant, scaled = op.element_type, 0, []
    for place, (index, number) in enumerate(zip(op.operand_types[1:], op.constants[1:], strict=True)):
        if place and type_.kind is Kind.STRUCT:
            if number is None or number >= type_.count:
                raise UnsupportedError("a `getelementptr` names no single field of a struct")
            constant, type_ = constant + type_.offset_of(number), type_.member(number)
            continue
        if place and not type_.members:
            raise UnsupportedError(f"`{type_.text}` has no members")
        type_ = type_.member(0) if place else type_
        if number is None:
            scaled.append((place, type_.size))
        else:
            constant += (number - (number >> index.bits - 1 << index.bits)) * type_.size
    return _Walk(constant, tuple(scaled))


@elementwise("getelementptr")
def _get_element_pointer(run: Run, op: Operation, base: Bits, *indices: Bits) -> Bits:
    space, bits = op.type.address_space, op.type.scalar.bits
    if bits > 64 and space != BUFFER_FAT_POINTER:
        raise UnsupportedError(f"a `getelementptr` on `{op.type.scalar.text}` has no semantics")
    start = base.value if bits <= 64 else cut(base.value, 32)
    result, is_poison = _offset(op, start, indices, run.is_source)
    if bits > 64:
        result = base.value >> 32 << 32 | result.astype(object)
    elif run.is_source:
        is_inbounds = "inbounds" in op.flags
        if (strays := run.memory.variables.strays(space, start, result, is_inbounds)) is not None:
            is_poison = is_poison | strays
        if is_inbounds and space == FLAT and has_any((start ^ result) >> 32):
            is_poison = is_poison | (spaces_of(start) != spaces_of(result))
    return poisoned(Bits(result), is_poison | undefined_in((base, *indices)), bits)


def _offset(op: Operation, start: Array, indices: Sequence[Bits], checks: bool) -> tuple[Array, Flags]:
    """The sum, and where it breaks the promise of `inbounds`, `nusw` or `nuw`."""
    bits, walk = 8 * start.itemsize, _walk(op)
    signed = np.dtype(f"i{start.itemsize}")
    is_signed = checks and ("inbounds" in op.flags or "nusw" in op.flags)
    is_unsigned = checks and "nuw" in op.flags
    terms = [(_extended(indices[n].value, op.operand_types[n + 1], signed), size) for n, size in walk.scaled]
    if walk.constant:
        terms.append((literal(walk.constant, bits).value.view(signed), 1))
    result, wraps = start, NO_LANES
    for index, size in terms:
        before, result = result, result + index.view(start.dtype) * literal(size, bits).value
        if size and (is_signed or is_unsigned):
            most = ((1 << bits - 1) - 1) // size
            lowest, highest = extent(index)
            if lowest >= 0 and highest <= most:
                wraps = wraps | (result < before)
            elif is_signed:
                wraps = wraps | (index > most) | (index < (0 if is_unsigned else -most - 1))
                wraps = wraps | ((index < 0) != (result < before))
            else:
                wraps = wraps | (index.view(start.dtype) > ((1 << bits) - 1) // size) | (result < before)
    return result, wraps


def _extended(index: Array, type_: Type, signed: np.dtype[np.signedinteger]) -> Array:
    bits, wanted = type_.scalar.bits, 8 * signed.itemsize
    if bits >= wanted:
        return cut(index, wanted).view(signed)
    if bits == 8 * index.itemsize:
        return index.view(f"i{index.itemsize}").astype(signed)
    extended: Array = index.astype(signed) << wanted - bits >> wanted - bits
    return extended


@elementwise("addrspacecast", "llvm.amdgcn.addrspacecast.nonnull")
def _address_space_cast(run: Run, op: Operation, pointer: Bits) -> Bits:
    source, result = op.operand_types[0].scalar, op.type.scalar
    old, new, value = source.address_space, result.address_space, pointer.value
    is_poison = NO_LANES
    if new == FLAT and old in APERTURES:
        is_null = value == null_pointer(old)
        value = np.where(is_null, 0, value.astype(np.uint64) | np.uint64(APERTURES[old] << 32))
    elif old == FLAT and new in APERTURES:
        is_null = value == 0
        is_poison = ~is_null & (spaces_of(value) != new) & run.is_source
        value = np.where(is_null, np.uint32(null_pointer(new)), value.astype(np.uint32))
    elif (old, new) == (BUFFER_RESOURCE, BUFFER_FAT_POINTER):
        return Bits(value << 32, None if pointer.undefined is None else pointer.undefined << 32)
    elif old == CONSTANT_32_BIT and result.bits == 64:
        return widened(op, pointer)
    elif source.bits == 64 and (result.bits == 64 or new == CONSTANT_32_BIT):
        if old == FLAT and run.is_source:
            is_poison = spaces_of(value) != FLAT
        return poisoned(Bits(cut(value, result.bits)), is_poison | pointer.is_undefined, result.bits)
    else:
        return undefined(result.bits)
    if op.name != "addrspacecast":
        is_poison = is_poison | is_null
    return poisoned(Bits(value), is_poison | pointer.is_undefined, result.bits)


def widened(op: Operation, pointer: Bits) -> Bits:
    """A 32-bit pointer to constants, with the high bits that its function states."""
    stated = op.program.signature and op.program.signature.attributes.get("amdgpu-32bit-address-high-bits")
    try:
        high = int((stated or "0").strip('"'), 0)
    except ValueError:
        high = 0
    value, doubt = fitted(pointer, 64)
    return Bits(value | literal(high << 32, 64).value, doubt)


@elementwise("llvm.amdgcn.is.shared", "llvm.amdgcn.is.private")
def _is_in_space(run: Run, op: Operation, pointer: Bits) -> Bits:
    space = LDS if op.name.endswith("shared") else PRIVATE
    return fitted(computed_from((spaces_of(pointer.value) == space).astype(np.uint8), [pointer]), 1)
