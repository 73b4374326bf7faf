"""The launches on which a kernel is checked.

Its scalar arguments and all of memory are marked undefined, though they hold values. The marks reach every
address that is computed from them, and such an address is no evidence. Branches go by the values.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from math import prod
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL
from amdgpu_ls.isa.semantics.bits import Array, Bits
from amdgpu_ls.simulator.dispatch import KERNARG
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.memory.addresses import generated_pointer
from amdgpu_ls.simulator.memory.buffers import descriptor
from amdgpu_ls.simulator.memory.space import fill_key
from amdgpu_ls.simulator.noise import GOLDEN, noise
from amdgpu_ls.simulator.sides import Sides
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import cut, literal, repacked


class Data(IntEnum):
    """What memory holds."""

    FLOATS = 0
    """All different and about 1, as halves and as floats."""
    ZEROS = 1
    SMALL = 2
    MINUS_ONE = 3
    RANDOM = 4


_FIXED = np.array([0x38003800, 0, 0, 0xFFFFFFFF, 0], np.uint32)
_FREE = np.array([0x07FF07FF, 0, 7, 0, 0xFFFFFFFF], np.uint32)


class Scenario(NamedTuple):
    """One trial."""

    numbers: tuple[int, ...]
    """The integer arguments take them in turn."""
    workgroup: int = 0
    """Its id along each axis."""
    data: Data = Data.FLOATS
    is_off_axis: bool = False
    """Every work-item has 1 for its y and z, which shows whether the kernel reads them."""


def launch_for(sides: Sides, size: Sequence[int], scenarios: Sequence[Scenario]) -> Launch:
    x, y, z = (*size, 1, 1)[:3]
    waves = -(-prod(size) // sides.wave_size)
    trial = np.repeat(np.arange(len(scenarios)), waves)

    def column(values: Sequence[int]) -> Array:
        each: Array = np.array(values, np.uint64)[trial, None]
        return each

    flat = np.resize(np.arange(waves * sides.wave_size, dtype=np.uint32), (len(trial), sides.wave_size))
    off_axis = column([each.is_off_axis for each in scenarios]).astype(np.uint32)
    numbers = [
        column([each.numbers[index % len(each.numbers)] for each in scenarios])
        for index in range(max(len(each.numbers) for each in scenarios))
    ]
    data = column([each.data for each in scenarios])
    fixed, free, in_kernarg = _FIXED[data], _FREE[data], numbers[0].astype(np.uint32)

    def fill(seeds: Array, keys: Array) -> Array:
        """A struct that is passed by reference holds arguments too."""
        chance = keys * GOLDEN
        words = fixed | ((chance ^ chance >> 29) * GOLDEN >> 32).astype(np.uint32) & free
        return np.where(keys >> 22 == fill_key(GLOBAL, KERNARG) >> 22, in_kernarg, words)

    launch = Launch(
        flat < x * y * z,
        trial,
        np.repeat(noise("workgroup"), len(trial), axis=0),
        [literal(each, 32).value for each in (x, y, z)],
        (column([each.workgroup for each in scenarios]).astype(np.uint32),) * 3,
        (flat % x, flat // x % y + off_axis, flat // (x * y) % z + off_axis),
        fill=fill,
        dynamic_lds=sides.before.context.configuration.overrides.dynamic_lds,
        has_unknown_memory=True,
    )
    arguments, count = [], 0
    for parameter in sides.signature.parameters if sides.signature else ():
        scalars = enumerate(parameter.type.scalars, count)
        arguments.append([_argument(type_, index, numbers[index % len(numbers)]) for index, type_ in scalars])
        count += len(arguments[-1])
    return replace(launch, arguments=arguments)


def _argument(type_: Type, index: int, number: Array) -> Bits:
    bits = type_.bits
    if type_.kind is not Kind.POINTER:
        one = type_.float_format.one if type_.float_format else None
        value = cut(number if bits > 1 else number != 0, bits) if one is None else literal(one, bits).value
        return Bits(value, literal(-1, bits).value)
    address = generated_pointer(type_.address_space, literal(index + 1 << 32 | index % 64 << 22, 64).value)
    if bits <= 64:
        return Bits(address)
    words = [literal(0, 32)] * (bits // 32 - 4) + [*map(Bits, descriptor(address, literal(-1, 32).value))]
    return repacked(words, (32,) * len(words), (bits,))[0]
