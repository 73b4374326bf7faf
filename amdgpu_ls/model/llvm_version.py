"""Which LLVM a function was written for, and what follows from that for its target."""

import re
from functools import lru_cache
from itertools import groupby

from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.isa.versions import (
    ALL_VERSIONS,
    NEWER_VERSIONS,
    NEWEST_VERSION,
    TABLES_VERSION,
    Versions,
    versions_with,
)
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.mir.keys import Key, before_body, keys_in

TG_SPLIT_ATTRIBUTE = "amdgpu-tg-split"
MODULE_FEATURES = ("xnack", "sramecc")
"""LLVM 24 takes these from module flags, such as `amdgpu.xnack`, and no longer from features."""

_ONE_LINE_ITEM = re.compile(r" *+- \{[^{}]*+\}$")
_KEY = re.compile(r" [-\w]++:")
_OLD_EMPTY_POINT = re.compile(r"\s+(?:save|restore)Point:\s*''")
_NEW_EMPTY_POINT = re.compile(r"\s+(?:save|restore)Point:\s*\[\s*\]")
_WITH_LISTS_OF_POINTS = frozenset(each for each in ALL_VERSIONS if each >= 22)
_MOVED_FEATURE = re.compile(r"[-+]?(?:xnack|sramecc|tgsplit)")


def narrowed(*evidence: Versions | None) -> Versions:
    """Evidence that contradicts what comes before it is a fault in the file, and says nothing of its age."""
    versions = ALL_VERSIONS
    for each in filter(None, evidence):
        versions = versions & each or versions
    return versions


def shown_by_target(target: Target, has_newer_triple: bool) -> Versions:
    by_processor = target.processor.llvm_versions if target.processor else None
    return narrowed(NEWER_VERSIONS if has_newer_triple else None, by_processor)


def shown_by_fields(lines: tuple[str, ...]) -> Versions:
    """By the keys of a machine function's document. llc prints all that it knows."""
    return _shown_by_fields(tuple([line for line in before_body(lines) if not line.startswith("name:")]))


@lru_cache(maxsize=256)
def _shown_by_fields(lines: tuple[str, ...]) -> Versions:
    # A kernel lists thousands of registers, each with the same keys.
    alike = groupby(lines, lambda line: _KEY.findall(line) if _ONE_LINE_ITEM.match(line) else object())
    distinct = [next(group) for _, group in alike]
    return narrowed(*(versions_reading(key, distinct[key.line]) for key in keys_in(distinct)))


def versions_reading(key: Key, line: str) -> Versions | None:
    """None for a key that no LLVM is known to read."""
    if key.path.endswith("Point"):
        if _OLD_EMPTY_POINT.fullmatch(line):
            return ALL_VERSIONS - _WITH_LISTS_OF_POINTS
        if _NEW_EMPTY_POINT.fullmatch(line):
            return _WITH_LISTS_OF_POINTS
    return versions_with("key", key.path)


def module_features(module: Module) -> str:
    """What the module's flags say, as `-mattr` would."""
    flags = {name: module.flag(f"amdgpu.{name}") for name in MODULE_FEATURES}
    return ",".join(f"{'+' if value else '-'}{name}" for name, value in flags.items() if value is not None)


def without_moved_features(features: str) -> str:
    return ",".join(each for each in features.split(",") if not _MOVED_FEATURE.fullmatch(each.strip()))


def in_version(target: Target, version: int, written_for: Versions, moved: str, kept: str) -> Target:
    """`moved` has the features that the file gives in LLVM 24's way. Of `kept`, xnack counts in any LLVM."""
    features = [target.mattr]
    if min(written_for) > TABLES_VERSION:
        features = [
            without_moved_features(target.mattr),
            *(each for each in kept.split(",") if "xnack" in each),
        ]
    if NEWEST_VERSION in written_for or len(written_for) == 1:
        features.append(moved)
    return make_target(target.arch, target.cpu, ",".join(filter(None, features)), version)
