"""LLVM's intrinsics, for every target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from amdgpu_ls.isa.table import Table

_INTRINSICS = Table("intrinsics")
_SIGNATURES = Table("intrinsic-signatures")
_NEWEST = Table("other-intrinsics")
_MOST_NAME_PARTS = 24
_OTHER_TARGET = re.compile(
    r"llvm\.(?:x86|aarch64|arm|nvvm|riscv|ppc|wasm|hexagon|mips|s390|loongarch|ve|spv|dx|bpf|xcore)\."
)


@dataclass(frozen=True, slots=True, eq=False)
class Intrinsic:
    """Types read as in IR. Overloaded ones read `anyint`, or `T0: anyint` if others are derived from them."""

    name: str  # without the suffix that names overloaded types
    results: tuple[str, ...]
    parameters: tuple[str, ...]  # without the `...` of a variadic intrinsic
    immediate_args: tuple[int, ...]  # counted from 0
    is_overloaded: bool = False
    is_variadic: bool = False
    is_convergent: bool = False
    reads_memory: bool = False
    writes_memory: bool = False
    only_inaccessible_memory: bool = False
    has_side_effects: bool = False  # other than on memory
    never_returns: bool = False
    is_source_of_divergence: bool = False
    is_always_uniform: bool = False

    @property
    def result(self) -> str:
        if len(self.results) > 1:
            return "{ " + ", ".join(self.results) + " }"
        return self.results[0] if self.results else "void"


@lru_cache(maxsize=8192)
def intrinsic(name: str) -> Intrinsic | None:
    """Finds `llvm.amdgcn.ballot` for `llvm.amdgcn.ballot.i64`. Only an overloaded one may have a suffix."""
    if not name.startswith("llvm."):
        return None
    parts = name.split(".", _MOST_NAME_PARTS)
    for count in range(len(parts), 1, -1):
        if found := _named(".".join(parts[:count])):
            if found.is_overloaded or count == len(parts):
                return found
            newest = newest_signature(found.name)
            return newest if newest and newest.is_overloaded else None
    return None


def is_of_other_target(name: str) -> bool:
    """The tables do not follow these from one LLVM to the next."""
    return bool(_OTHER_TARGET.match(name))


@cache
def intrinsic_names() -> Sequence[str]:
    return sorted({*_INTRINSICS.keys, *_NEWEST.keys})


@cache
def _named(name: str) -> Intrinsic | None:
    number = _INTRINSICS.get(name)
    return newest_signature(name) if number is None else _intrinsic(name, _SIGNATURES.get(number))


@cache
def newest_signature(name: str) -> Intrinsic | None:
    """LLVM 24's, where LLVM 22 has another or none. `name` has no suffix."""
    row = _NEWEST.get(name)
    return row and _intrinsic(name, row)


def _intrinsic(name: str, row: Sequence[Any]) -> Intrinsic:
    results, parameters, immediates, traits = row
    flags = dict.fromkeys(traits, True)
    return Intrinsic(name, tuple(results), tuple(parameters), tuple(immediates), **flags)
