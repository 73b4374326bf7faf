"""What code is compiled for: an architecture, a processor and its features."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeAlias

from amdgpu_ls.isa.processors import Processor, implied_features, processor
from amdgpu_ls.isa.versions import TABLES_VERSION, clamped, closest

Xnack: TypeAlias = Literal["any", "on", "off"]

_WAVE_FEATURES = {"wavefrontsize32": 32, "wavefrontsize64": 64}
_AMDGPU_ARCH = re.compile(r"amdgpu(?:(\d+)(?:\.([0-9a-f]{1,2}))?)?")
_FAMILY_ALIASES = {("9", "5"): "4", ("10", ""): "1"}


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """Get one from `make_target`. Equal targets are one object, which makes them cheap as keys."""

    arch: str  # "" when unknown
    cpu: str | None
    mattr: str
    llvm_version: int = field(repr=False)  # whose rules hold: see `FunctionContext.written_for`
    processor: Processor | None = field(repr=False)
    generation: int | None = field(repr=False)
    wave_size: int | None = field(repr=False)
    is_amdgcn: bool = field(repr=False)
    features: frozenset[str] = field(repr=False)
    xnack: Xnack = field(repr=False)
    hardware_mode: int | None = field(repr=False)  # selects operands' register classes

    def has(self, feature: str) -> bool:
        return feature in self.features

    @property
    def newness(self) -> tuple[bool, tuple[int, ...]]:
        """Sort key under which the newest amdgcn processor is the greatest."""
        return self.is_amdgcn, self.processor.version if self.processor else ()

    def __reduce__(self) -> tuple[object, ...]:
        return make_target, (self.arch, self.cpu, self.mattr, self.llvm_version)


@cache
def make_target(arch: str, cpu: str | None, mattr: str = "", llvm_version: int = TABLES_VERSION) -> Target:
    """`arch` is a triple's first part. The newer `amdgpu9.42` becomes amdgcn, and gfx942 if `cpu` is None."""
    cpu = cpu or cpu_of_arch(arch)
    chip = processor(cpu) if cpu else None
    version = closest(chip.llvm_versions, llvm_version) if chip else clamped(llvm_version)
    return _target("amdgcn" if _AMDGPU_ARCH.fullmatch(arch) else arch, cpu, mattr, version)


@cache
def _target(arch: str, cpu: str | None, mattr: str, llvm_version: int) -> Target:
    may_be_amdgcn = arch in ("amdgcn", "")
    chip = processor(cpu) if cpu and may_be_amdgcn else None
    switches = _switches(mattr) if may_be_amdgcn else []
    wave_size = _wave_size(chip, switches)
    return Target(
        arch,
        cpu,
        mattr,
        llvm_version,
        processor=chip,
        generation=chip.generation if chip else None,
        wave_size=wave_size,
        is_amdgcn=arch == "amdgcn" or chip is not None,
        features=_features(chip, switches, wave_size),
        xnack=_xnack(chip, switches),
        hardware_mode=chip.hardware_modes[wave_size] if chip and wave_size else None,
    )


def cpu_of_arch(arch: str) -> str | None:
    """The processor in a newer triple: gfx90a for `amdgpu9.0a`, gfx10-3-generic for `amdgpu10.3`."""
    match = _AMDGPU_ARCH.fullmatch(arch)
    if not match or not match[1]:
        return None
    major, minor = match[1], match[2] or ""
    if len(minor) == 2:
        return f"gfx{major}{minor}"
    minor = _FAMILY_ALIASES.get((major, minor), minor)
    family = f"gfx{major}-{minor}-generic" if minor else f"gfx{major}-generic"
    return family if processor(family) else None


def _switches(mattr: str) -> list[tuple[str, bool]]:
    flags = filter(None, map(str.strip, mattr.lower().split(",")))
    return [(flag.lstrip("+-"), not flag.startswith("-")) for flag in flags]


def _wave_size(chip: Processor | None, switches: list[tuple[str, bool]]) -> int | None:
    """Turning a size off does not turn the other on: llc falls back on wave32."""
    settings = dict(switches)
    for name, _ in reversed(switches):
        if name in _WAVE_FEATURES and settings[name]:
            return _WAVE_FEATURES[name]
    if chip is None:
        return None
    return 64 if settings.get("wavefrontsize64", chip.generation < 10) else 32


def _features(chip: Processor | None, switches: list[tuple[str, bool]], wave: int | None) -> frozenset[str]:
    features = set(chip.features if chip else ())
    for name, on in switches:
        if on:
            features |= implied_features(name)
        else:
            features = {feature for feature in features if name not in implied_features(feature)}
    features -= _WAVE_FEATURES.keys()
    return frozenset(features | {f"wavefrontsize{wave}"} if wave else features)


def _xnack(chip: Processor | None, switches: list[tuple[str, bool]]) -> Xnack:
    if chip and "xnack-support" not in chip.features:
        return "off"
    requested = dict(switches).get("xnack")
    return "any" if requested is None else "on" if requested else "off"
