"""What a function's declared workgroup size says about the work-item IDs within one wave."""

import re
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from amdgpu_ls.isa.processors import LARGEST_WORKGROUP
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.module import Module

_OPENCL_DEFAULT = 256
_LIMITS = re.compile(r"\s*(\d{1,9})\s*,\s*(\d{1,9})\s*")
_REQUIRED_SIZE = re.compile(r"!reqd_work_group_size\s+(?:(!\d+)|(!\{[^}]*\}))")
_DIMENSION = re.compile(r"\bi\d+\s+(\d{1,9})\b")


@dataclass(frozen=True)
class Workgroup:
    size: tuple[int, ...]
    """Empty unless it is declared."""
    wave_size: int
    has_one_lane: bool

    @property
    def keeps_x_in_order(self) -> bool:
        """Whether x, divided by the wave size, is the same throughout a wave."""
        return bool(self.size) and (self.size[1:] == (1, 1) or self.size[0].bit_count() == 1)

    def is_same_in_wave(self, axis: str) -> bool:
        if not self.size or axis == "x":
            return False
        fills_waves = self.size[0].bit_count() == 1 and self.size[0] >= self.wave_size
        return fills_waves or self.size["xyz".index(axis)] == 1


def workgroup_of(context: AnyContext) -> Workgroup:
    size = context.module.ask(_required_size, context.function.name)
    return Workgroup(
        size, context.target.wave_size or 64, size == (1, 1, 1) or flat_size_limits(context) == (1, 1)
    )


def flat_size_limits(context: AnyContext) -> tuple[int, int] | None:
    """The fewest and the most work-items that the function's attribute allows."""
    stated = _LIMITS.fullmatch(context.attributes.get("amdgpu-flat-work-group-size", ""))
    return (int(stated[1]), int(stated[2])) if stated else None


def _required_size(module: Module, name: str) -> tuple[int, ...]:
    header = module.declaration("@" + name)
    found = _REQUIRED_SIZE.search(header.text) if header else None
    if not found:
        return ()
    node = module.declaration(found[1]) if found[1] else None
    size = tuple(map(int, _DIMENSION.findall(node.text if node else found[2] or "")))
    return size if len(size) == 3 else ()


class LaunchSize(NamedTuple):
    size: tuple[int, ...]
    has_shape: bool
    """False where only the number of work-items is known, and they are taken to lie along x."""


def launch_size(context: AnyContext) -> LaunchSize | None:
    """The size that a kernel requires, or else the user's, or else the largest that it allows.

    The limit that clang writes when the source has none says nothing.
    """
    function = context.function
    kernel = function.kernel if isinstance(function, MachineFunction) else None
    if required := workgroup_of(context).size or (kernel and kernel.required_workgroup_size):
        return LaunchSize(required, True) if 0 < prod(required) <= LARGEST_WORKGROUP else None
    least, most = flat_size_limits(context) or (
        1,
        (kernel and kernel.max_workgroup_size) or LARGEST_WORKGROUP,
    )
    if (given := context.configuration.overrides.workgroup_size) and least <= prod(given) <= most:
        return LaunchSize(given, True)
    default = _OPENCL_DEFAULT if context.module.ask(_is_from_opencl, function.name) else LARGEST_WORKGROUP
    return (
        LaunchSize((most,), False)
        if 0 < least <= most <= LARGEST_WORKGROUP and (least, most) != (1, default)
        else None
    )


def _is_from_opencl(module: Module, name: str) -> bool:
    header = module.declaration("@" + name)
    return bool(header and "!kernel_arg_addr_space" in header.text)
