"""How the values of IR types lie in memory."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, repacked, undefined


@cache
def _widths(type_: Type) -> tuple[tuple[int, bool], ...]:
    """The bits of each scalar and of each gap, and whether it is a scalar."""
    pieces, end = [], 0
    for offset, leaf in type_.leaves:
        pieces += [(8 * offset - end, False)] * (8 * offset > end) + [(bits, True) for bits in leaf.widths]
        end = 8 * offset + leaf.bits
    return (*pieces, *[(8 * type_.store_size - end, False)] * (8 * type_.store_size > end))


def in_memory(value: Value, type_: Type) -> list[Bits]:
    """The words that a store writes. Its padding is undefined."""
    scalars, pieces = iter(value), _widths(type_)
    parts = [next(scalars) if is_scalar else undefined(bits) for bits, is_scalar in pieces]
    return repacked(parts, tuple(bits for bits, _ in pieces), (32,) * -(-type_.store_size // 4))


def from_memory(words: Sequence[Bits], type_: Type) -> list[Bits]:
    pieces = _widths(type_)
    parts = repacked(words, (32,) * len(words), tuple(bits for bits, _ in pieces))
    return [part for part, (_, is_scalar) in zip(parts, pieces, strict=True) if is_scalar]


def loaded(run: Run, words: Sequence[Bits], type_: Type) -> Value:
    """LLVM takes the bits that fill up an integer's last byte to be zeros, as its stores leave them."""
    value = from_memory(words, type_)
    if not run.is_source or type_.is_aggregate or not type_.bits % 8:
        return value
    _, padding = repacked(words, (32,) * len(words), (type_.bits, -type_.bits % 8))
    is_foreign = padding.value & ~padding.undefined_bits != 0
    doubts = (
        np.where(is_foreign, undefined(bits).undefined_bits, each.undefined_bits)
        for each, bits in zip(value, type_.widths, strict=True)
    )
    return [Bits(each.value, doubt) for each, doubt in zip(value, doubts, strict=True)]


def escaped(run: Run, value: Value, type_: Type) -> Value:
    """What others may rely on in a source's value: not the addresses of its allocas and LDS variables."""
    variables = run.memory.variables
    if not run.is_source or not variables.by_key or "ptr" not in type_.text:
        return value
    return [
        variables.hidden(scalar.address_space, bits) if scalar.kind is Kind.POINTER else bits
        for bits, scalar in zip(value, type_.scalars, strict=True)
    ]
