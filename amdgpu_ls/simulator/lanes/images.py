"""Images. A texel is a hash of all that chooses it, and a store or an atomic is an event.

An offset, a bias, a level and a mip of zero add nothing to the hash, and 16-bit operands are widened first,
so the forms that LLVM turns into each other agree.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics import routes
from amdgpu_ls.isa.semantics.bits import (
    Array,
    Bits,
    Flags,
    computed_from,
    constant,
    in_quads,
    resized,
    spoilt,
    undefined_in,
)
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.lanes.reads import take
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run, UnsupportedError


class Dimension(NamedTuple):
    name: str
    coordinates: int
    gradients: int
    """In each direction."""
    is_layered: bool = False


DIMENSIONS = (
    Dimension("1d", 1, 1),
    Dimension("2d", 2, 2),
    Dimension("3d", 3, 3),
    Dimension("cube", 3, 2, is_layered=True),
    Dimension("1darray", 2, 1, is_layered=True),
    Dimension("2darray", 3, 2, is_layered=True),
    Dimension("2dmsaa", 3, 2),
    Dimension("2darraymsaa", 4, 2, is_layered=True),
)
"""In the order of their encodings."""
_LEADING, _TRAILING = ("o", "b", "c"), ("l", "cl", "mip")
_VARIANTS = {*_LEADING, *_TRAILING, "lz", "d", "cd", "g16", "nortn"}
_OTHER_NAMES = {"atomicfmin": "atomicminflt", "atomicfmax": "atomicmaxflt"}
_FOUR_TEXELS = ("gather4", "gather4h", "msaaload")


class Operation(NamedTuple):
    name: str
    variants: frozenset[str]

    @classmethod
    def named(cls, parts: Sequence[str]) -> "Operation":
        """From the words of an intrinsic's name or an opcode's, such as `sample`, `c` and `lz`."""
        name = "".join(part for part in parts if part not in _VARIANTS)
        if "bvh" in name:
            raise UnsupportedError("a ray's test against eight boxes or two nodes has no semantics")
        return cls(_OTHER_NAMES.get(name, name), frozenset(parts) & _VARIANTS)

    @property
    def leading(self) -> list[str]:
        """The operands that come before the gradients and the coordinates."""
        return [each for each in _LEADING if each in self.variants]

    @property
    def trailing(self) -> list[str]:
        return ["mip"] if self.name == "getresinfo" else [each for each in _TRAILING if each in self.variants]

    @property
    def has_sampler(self) -> bool:
        return self.name.startswith(("sample", "gather", "getlod"))

    @property
    def has_gradients(self) -> bool:
        return not self.variants.isdisjoint(("d", "cd"))

    def takes_derivatives(self, target: Target) -> bool:
        has_quads = target.processor is None or target.has("extended-image-insts")
        return has_quads and self.has_sampler and self.variants.isdisjoint(("l", "lz", "d", "cd"))


class Access(NamedTuple):
    operation: Operation
    target: Target
    dimension: str
    is_layered: bool
    channels: int
    address: Sequence[Bits]
    """Each of 16 or 32 bits."""
    descriptors: Sequence[Bits]
    is_unnormalised: bool

    @property
    def elements(self) -> int:
        """How many it loads or stores."""
        return 4 if self.operation.name in _FOUR_TEXELS else self.channels.bit_count()


def load(run: Run, access: Access, neighbours: Sequence[Bits], *, is_d16: bool) -> tuple[list[Bits], Bits]:
    """The texels, and a status that is 1 where they are not resident.

    `neighbours` is the address as the other lanes of the quad see it.
    """
    key = _key(run, access)
    if access.operation.takes_derivatives(access.target):
        key = _with_derivatives(run, access, neighbours, key)
    if access.operation.name in _FOUR_TEXELS:
        places = [access.channels << 4 | texel for texel in range(4)]
    else:
        places = [channel for channel in range(4) if access.channels >> channel & 1]
    texels = [computed_from(small_float(noise(key.value, place), is_d16), [key]) for place in places]
    return texels, computed_from((noise(key.value) % 8 == 0).astype(np.uint32), [key])


def store(run: Run, access: Access, data: Sequence[Bits]) -> list[Bits]:
    """Returns what an atomic finds there."""
    key, name = _key(run, access), access.operation.name
    values = [resized(each, np.uint32) for each in data]
    place = computed_from(noise(key.value, access.channels).astype(np.uint32), [key])
    run.observe("image atomic" if name.startswith("atomic") else "image store", [*values, place], run.exec)
    return [computed_from(noise(key.value, index).astype(np.uint32), [key]) for index in range(len(data))]


def intersect_ray(run: Run, ray: Sequence[Bits], descriptor: Sequence[Bits]) -> list[Bits]:
    """`ray` has the node's words, the extent, the origin, the direction and its inverse."""
    inputs = [*ray, *descriptor]
    key = noise(run.launch.seeds, _weighted((f"ray {n}", each.value) for n, each in enumerate(inputs)))
    return [computed_from(small_float(noise(key, index)), inputs) for index in range(4)]


def small_float(hashed: Array, is_half: bool = False) -> Array:
    """From -1 to 3, with so few bits that sums and products of a few are exact."""
    number = ((hashed & 0xFF).astype(np.float32) - 64) / 64
    return np.asarray(number.astype(np.float16).view(np.uint16) if is_half else number.view(np.uint32))


def _key(run: Run, access: Access) -> Bits:
    operation = access.operation
    first, stop = len(operation.leading), len(access.address) - len(operation.trailing)
    names = [*operation.leading, *(f"coordinate {n}" for n in range(stop - first)), *operation.trailing]
    fields = [
        (name, _widened(operation, name, each)) for name, each in zip(names, access.address, strict=True)
    ]
    variants = {"l" if each == "lz" else each for each in operation.variants} - {
        "o",
        "b",
        "mip",
        "g16",
        "nortn",
    }
    # Up to GFX9 only the descriptor has the dimension.
    shape = access.is_layered if (access.target.generation or 9) < 10 else access.dimension
    form = f"{operation.name} {sorted(variants)} {shape} {operation.has_sampler and access.is_unnormalised}"
    descriptors = _weighted((f"descriptor {n}", each.value) for n, each in enumerate(access.descriptors))
    value = noise(run.launch.seeds, form, descriptors) + _weighted(fields)
    return computed_from(value, [*access.descriptors, *access.address])


def _with_derivatives(run: Run, access: Access, address: Sequence[Bits], key: Bits) -> Bits:
    operation = access.operation
    coordinates = address[len(operation.leading) : len(address) - len(operation.trailing) - access.is_layered]
    value, is_undefined = key.value, key.is_undefined
    for word in (each.value for each in access.descriptors if each.value.shape[1] > 1):
        # A waterfall loop runs such a quad's lanes apart.
        is_undefined = is_undefined | in_quads(word != word[:, ::4].repeat(4, axis=1))
    for corner in range(4):
        route = routes.in_quad(corner * 0x55, run.launch.wave_size)
        seen = take(run, coordinates, route, ignores_exec=True).words
        named = ((f"corner {corner} {n}", _widened(operation, "", each)) for n, each in enumerate(seen))
        value, is_undefined = value + _weighted(named), is_undefined | undefined_in(seen)
    return spoilt(Bits(value), is_undefined)


def _widened(operation: Operation, name: str, field: Bits) -> Array:
    value = field.value
    if not operation.has_sampler or name == "o":
        return value
    number = value.view(np.float16 if value.itemsize == 2 else np.float32).astype(np.float32)
    is_zero: Flags = number <= 0 if name == "l" else number == 0
    return np.where(is_zero, 0, number.view(np.uint32))


def _weighted(fields: Iterable[tuple[str, Array]]) -> Array:
    return sum(
        (value.astype(np.uint64) * _weight(name) for name, value in fields), constant(0, np.uint64).value
    )


@cache
def _weight(name: str) -> Array:
    return noise(name) | 1
