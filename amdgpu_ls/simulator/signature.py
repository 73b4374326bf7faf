"""What a function takes and gives, and what a global variable holds."""

from collections.abc import Mapping
from typing import NamedTuple

from amdgpu_ls.model.context import KERNELS, SHADERS
from amdgpu_ls.simulator.constants import Constant
from amdgpu_ls.simulator.types import Type


class Parameter(NamedTuple):
    name: str
    """Without `%`, or its number."""
    type: Type
    attributes: Mapping[str, str]
    """`inreg` maps to "", `align 4` to "4", `range(i32 0, 8)` to "i32 0, 8" and `byref(%T)` to "%T"."""


class Signature(NamedTuple):
    calling_convention: str
    parameters: tuple[Parameter, ...]
    result: Type
    result_attributes: Mapping[str, str]
    attributes: Mapping[str, str]
    """The function's own, with groups resolved."""
    is_variadic: bool = False

    @property
    def is_kernel(self) -> bool:
        return self.calling_convention in KERNELS

    @property
    def is_shader(self) -> bool:
        return self.calling_convention in SHADERS

    @property
    def is_entry(self) -> bool:
        return self.is_kernel or self.is_shader


class Variable(NamedTuple):
    name: str
    type: Type
    """Of what it holds."""
    address_space: int
    alignment: int
    is_constant: bool
    initializer: Constant | None
    """None for one that is defined elsewhere."""
