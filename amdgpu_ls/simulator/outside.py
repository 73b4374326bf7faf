"""Code that is not there to run: a callee from another file, or inline assembly that is only a comment.

It is seen to take its operands, and gives numbers that follow only from who asks, and for which time.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from amdgpu_ls.isa.address_spaces import FLAT, LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, all_ones, in_first_lane, undefined_in
from amdgpu_ls.simulator.conventions import is_extended
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES, generated_pointer, spaces_of
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.signature import Signature
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, cut, fitted, from_words, poison

_PROMISES = frozenset({"range", "nofpclass", "align", "nonnull"})
"""Attributes of a result that a made-up one would not live up to."""


def turn_of(run: Run, kind: str, values: Sequence[Bits]) -> Array:
    """Records an event, and gives a number for each lane that is new each time."""
    run.observe(kind, values, run.exec)
    turns = run.turns[kind] = run.turns.get(kind, np.zeros((1, 1), np.uint32)) + run.exec
    return noise(kind, turns, run.launch.wave_in_trial, run.launch.lane)


def digest_of(kind: str, values: Sequence[Bits]) -> Bits:
    """For code with no side effects, which may be run any number of times."""
    doubt = undefined_in(values)
    key = noise(kind, *(cut(each.value, 64) for each in values))
    return Bits(key, all_ones(doubt, np.uint64) if doubt.any() else None)


def made_up_words(run: Run, key: Bits, count: int, first: int = 0) -> list[Bits]:
    doubt = None if key.undefined is None else all_ones(key.is_undefined)
    keys = (noise(key.value, index) << np.uint64(2) for index in range(first, first + count))
    return [Bits(run.launch.fill(run.launch.seeds, each), doubt) for each in keys]


def is_pure(attributes: Mapping[str, str]) -> bool:
    """Whether LLVM may merge, move or drop calls to it."""
    return (
        "readnone" in attributes
        or "readonly" in attributes
        or "write" not in attributes.get("memory", "write")
    )


def call_unknown(
    run: Run, name: str | None, signature: Signature, arguments: Sequence[Value], address: Value = ()
) -> Value:
    """With no name, it goes by the address. An extended argument has 32 bits, and `byval` has words."""
    seen = [*address]
    for parameter, value in zip(signature.parameters, arguments, strict=True):
        type_ = parameter.type
        if "byval" in parameter.attributes or is_extended(type_, parameter.attributes):
            seen += value
        else:
            seen += [comparable(each, scalar) for each, scalar in zip(value, type_.scalars, strict=True)]
    if name and name.startswith("llvm."):
        raise UnsupportedError(f"this LLVM has no intrinsic `{name}`, and has made a call of it")
    kind = f"call to `@{name}`" if name else "indirect call"
    key = digest_of(kind, seen) if is_pure(signature.attributes) else Bits(turn_of(run, kind, seen))
    for parameter, value in zip(signature.parameters, arguments, strict=True):
        if "returned" in parameter.attributes and parameter.type is signature.result:
            return [*map(fitted, value, parameter.type.widths)]
    if not _PROMISES.isdisjoint(signature.result_attributes):
        return poison(signature.result)
    return [_made_up(run, key, index, scalar) for index, scalar in enumerate(signature.result.scalars)]


def _made_up(run: Run, key: Bits, index: int, type_: Type) -> Bits:
    if type_.kind is Kind.POINTER and type_.bits <= 64:
        value = cut(
            generated_pointer(type_.address_space, noise(run.launch.seeds, key.value, index)), type_.bits
        )
        return Bits(value, None if key.undefined is None else all_ones(key.is_undefined, value.dtype))
    count = -(-type_.bits // 32)
    return from_words(made_up_words(run, key, count, index * count), type_)[0]


def comparable(scalar: Bits, type_: Type) -> Bits:
    """The two sides may have other NaNs, and keep their own variables at other addresses."""
    is_open = _is_open(scalar.value, type_)
    if is_open is None or not is_open.any():
        return scalar
    return Bits(scalar.value, scalar.undefined_bits | all_ones(is_open, scalar.value.dtype))


def _is_open(value: Array, type_: Type) -> Flags | None:
    if type_.float_format:
        return type_.float_format.is_nan(value)
    if type_.kind is Kind.POINTER and type_.address_space in (LDS, PRIVATE):
        return np.less(value, OWN_BYTES)
    if type_.kind is Kind.POINTER and type_.address_space == FLAT:
        return np.asarray((spaces_of(value) != FLAT) & (value & 0xFFFFFFFF < OWN_BYTES))
    return None


def if_uniform(scalar: Bits, lanes: Flags) -> Bits:
    """What an SGPR can hold of it: nothing certain in a wave whose lanes disagree."""
    if scalar.value.shape[1] == 1 and (scalar.undefined is None or scalar.undefined.shape[1] == 1):
        return scalar
    value, first = scalar.value, in_first_lane(scalar.value, lanes)
    is_open = (((value != first) | scalar.is_undefined) & lanes).any(axis=1, keepdims=True)
    if not is_open.any():
        return Bits(first)
    return Bits(first, np.where(is_open, ~np.zeros((1, 1), value.dtype), np.zeros((1, 1), value.dtype)))
