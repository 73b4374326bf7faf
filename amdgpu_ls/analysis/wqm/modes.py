"""The lane modes, and the parts that instructions play in choosing them."""

import re
from enum import Enum, IntEnum, auto
from functools import cache

from amdgpu_ls.isa.address_spaces import (
    BUFFER_FAT_POINTER,
    BUFFER_STRIDED_POINTER,
    FLAT,
    GLOBAL,
    PRIVATE,
)


class Mode(IntEnum):
    """Ordered by how many lanes run. Where needs meet, the greater wins."""

    EXACT = auto()
    WQM = auto()
    STRICT_WQM = auto()
    STRICT_WWM = auto()

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")

    @property
    def phrase(self) -> str:
        return _PHRASES[self]

    def satisfies(self, need: "Mode") -> bool:
        """More lanes do no harm, except to code that must be exact."""
        return self is need or self > need > Mode.EXACT

    @property
    def is_strict(self) -> bool:
        return self >= Mode.STRICT_WQM


_PHRASES = {
    Mode.EXACT: "exact mode",
    Mode.WQM: "whole quad mode (WQM)",
    Mode.STRICT_WQM: "strict whole quad mode (strict WQM)",
    Mode.STRICT_WWM: "strict whole wave mode (WWM)",
}


class Role(Enum):
    DERIVATIVES = auto()
    """A sample that takes its level of detail from the neighbouring lanes of its quad."""
    WQM = auto()
    SOFT_WQM = auto()
    STRICT_WQM = auto()
    STRICT_WWM = auto()
    SET_INACTIVE = auto()
    QUAD_LOAD = auto()
    """An LDS parameter or direct load."""
    OUTPUT = auto()
    """It sets a returned value under `amdgpu-ps-wqm-outputs`."""
    EXACT = auto()
    BLEND_EXPORT = auto()
    RETURN = auto()
    """A shader's return of a value."""
    STORE = auto()
    """A store or atomic to vector memory that helper lanes may run."""
    KILL = auto()


EXACT_ROLES = frozenset({Role.EXACT, Role.BLEND_EXPORT, Role.RETURN})
BLEND_TARGETS = (21, 22)
VECTOR_ADDRESS_SPACES = (FLAT, GLOBAL, PRIVATE)
BUFFER_ADDRESS_SPACES = (BUFFER_FAT_POINTER, BUFFER_STRIDED_POINTER)

_INTRINSICS = {
    Role.DERIVATIVES: r"image\.(getlod|(sample|gather4)(\.(c|b|cl|o))*)\.([123]d|cube).*",
    Role.WQM: r"wqm",
    Role.SOFT_WQM: r"softwqm",
    Role.STRICT_WQM: r"strict\.wqm",
    Role.STRICT_WWM: r"(strict\.)?wwm",
    Role.SET_INACTIVE: r"set\.inactive(\.chain\.arg)?",
    Role.QUAD_LOAD: r"lds\.(param|direct)\.load",
    Role.EXACT: r"((raw|struct)\.(ptr\.)?t?buffer|image)\.(store|atomic).*|exp(\.compr|\.row)?",
    Role.STORE: r"(global|flat)\.(atomic|store).*|.*buffer\.load\.lds|global\.load\.lds|load\.to\.lds",
    Role.KILL: r"kill",
}


@cache
def intrinsic_role(name: str) -> Role | None:
    """`name` is without the suffix of overloaded types."""
    matches = (role for role, rest in _INTRINSICS.items() if re.fullmatch(rf"llvm\.amdgcn\.({rest})", name))
    return next(matches, None)
