"""What a function's declared workgroup size says about the work-item IDs within one wave."""

import re
from dataclasses import dataclass

from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.module import Module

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
    limits = context.attributes.get("amdgpu-flat-work-group-size", "").replace(" ", "")
    return Workgroup(size, context.target.wave_size or 64, size == (1, 1, 1) or limits == "1,1")


def _required_size(module: Module, name: str) -> tuple[int, ...]:
    header = module.declaration("@" + name)
    found = _REQUIRED_SIZE.search(header.text) if header else None
    if not found:
        return ()
    node = module.declaration(found[1]) if found[1] else None
    size = tuple(map(int, _DIMENSION.findall(node.text if node else found[2] or "")))
    return size if len(size) == 3 else ()
