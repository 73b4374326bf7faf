"""The versions of LLVM, and which of them know a name."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal, TypeAlias

from amdgpu_ls.isa.table import Table

OLDEST_VERSION = 16
TABLES_VERSION = 22
"""The LLVM that the main tables describe. Those named `other-` hold what is different in the rest."""
NEWEST_VERSION = 24
KNOWN_VERSIONS = (*range(OLDEST_VERSION, TABLES_VERSION + 1), NEWEST_VERSION)
"""Those whose tables were read."""

Versions: TypeAlias = frozenset[int]
NameKind: TypeAlias = Literal[
    "processor", "feature", "intrinsic", "keyword", "class", "register", "mask", "flag", "key"
]

ALL_VERSIONS: Versions = frozenset(range(OLDEST_VERSION, NEWEST_VERSION + 1))
NEWER_VERSIONS: Versions = frozenset(range(TABLES_VERSION + 1, NEWEST_VERSION + 1))

_NAMES = Table("other-names")


def spanned(known: Iterable[int]) -> Versions:
    """With LLVM 23, whose tables were not read, if either neighbour is among them."""
    versions = frozenset(known)
    return (
        versions if versions.isdisjoint((TABLES_VERSION, NEWEST_VERSION)) else versions | {TABLES_VERSION + 1}
    )


def clamped(version: int) -> int:
    """An LLVM from after the newest that is known counts as that one."""
    return max(OLDEST_VERSION, min(version, NEWEST_VERSION))


def surely_has(version: int, versions: Versions) -> bool:
    """A build of LLVM 23 may be like either neighbour, so it surely has only what both have."""
    own = clamped(version)
    return own in versions if own in KNOWN_VERSIONS else {own - 1, own + 1} <= versions


def closest(versions: Collection[int], wanted: int) -> int:
    """`wanted` if it is among them. Otherwise the nearest whose tables were read."""
    if clamped(wanted) in versions:
        return clamped(wanted)
    return min(versions, key=lambda each: (each not in KNOWN_VERSIONS, abs(each - wanted), -each))


@lru_cache(maxsize=4096)
def versions_with(kind: NameKind, name: str) -> Versions | None:
    """None if none has the name. Except for keywords of IR and keys of MIR, also if all have it."""
    row = _NAMES.get(f"{kind} {name}")
    return None if row is None else spanned(row)


def varying_names(kind: NameKind) -> list[str]:
    """Those for which `versions_with` has an answer."""
    return [key.partition(" ")[2] for key in _NAMES.keys if key.startswith(f"{kind} ")]


def described(versions: Collection[int]) -> str:
    """Such as `LLVM 16 to 19`."""
    known = [each for each in versions if each in KNOWN_VERSIONS] or versions
    first, last = min(known), max(known)
    return f"LLVM {first}" if first == last else f"LLVM {first} to {last}"
