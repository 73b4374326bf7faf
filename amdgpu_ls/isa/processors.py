"""AMD's GPU processors and their features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from amdgpu_ls.isa.table import Table
from amdgpu_ls.isa.versions import ALL_VERSIONS, Versions, varying_names, versions_with

LARGEST_WORKGROUP = 1024
"""In work-items, on every processor."""
_PROCESSORS = Table("processors")
_FEATURES = Table("features")
_OTHER_PROCESSORS = Table("other-processors")
_OTHER_FEATURES = Table("other-features")
_SYMBOLS = Table("symbols")


@dataclass(frozen=True, slots=True)
class Processor:
    name: str
    canonical_name: str  # gfx803 for fiji
    generation: int
    version: tuple[int, int, int]
    features: frozenset[str] = field(repr=False, compare=False)
    hardware_modes: Mapping[int, int] = field(repr=False, compare=False)  # by wave size
    _symbols: Mapping[str, int] = field(repr=False, compare=False)

    @property
    def llvm_versions(self) -> Versions:
        return versions_with("processor", self.name) or ALL_VERSIONS

    def symbol(self, kind: str, number: int) -> str | None:
        """The assembler's name for a `hwreg`, `message`, `operation`, `export` or buffer `format`."""
        return _symbol_names(self._symbols[kind]).get(str(number))


@cache
def processor(name: str) -> Processor | None:
    if (row := _PROCESSORS.get(name) or _OTHER_PROCESSORS.get(name)) is None:
        return None
    canonical, version, features, (wave32, wave64), symbols = row
    modes = {32: wave32, 64: wave64}
    return Processor(name, canonical, version[0], tuple(version), frozenset(features), modes, symbols)


@cache
def processor_names() -> Sequence[str]:
    """Of every LLVM, with those that the main tables lack last."""
    return [*sorted(_PROCESSORS.keys), *sorted(_OTHER_PROCESSORS.keys)]


@cache
def hardware_modes(wave_size: int | None) -> Sequence[int]:
    """The modes of all the processors that run waves of this size, or of any size."""
    chips = list(filter(None, map(processor, processor_names())))
    sizes = [wave_size] if wave_size else [32, 64]
    return sorted(
        {c.hardware_modes[size] for c in chips for size in sizes if size == 64 or c.generation >= 10}
    )


@cache
def feature_names() -> Sequence[str]:
    """Of every LLVM."""
    return sorted({*_FEATURES.keys, *varying_names("feature")})


@cache
def implied_features(feature: str) -> frozenset[str]:
    """The feature and all that it turns on."""
    implied = _FEATURES.get(feature) or _OTHER_FEATURES.get(feature) or ()
    return frozenset({feature}).union(*map(implied_features, implied))


@cache
def _symbol_names(number: int) -> Mapping[str, str]:
    return dict(_SYMBOLS.get(number))
