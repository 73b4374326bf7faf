"""What a function of assembly is for: what its file states, then the user's options, then what it shows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from amdgpu_ls.isa.mnemonics import forms, targets_with
from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.memo import analysis
from amdgpu_ls.readers.assembly.reader import kernel_metadata
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.asm.surroundings import Surroundings
from amdgpu_ls.syntax.mir.fields import number_at
from amdgpu_ls.syntax.section import Section

# With no `-mcpu`, llc states one of these, whatever processor the functions' attributes name.
_LLC_DEFAULTS = ("gfx600", "gfx700")
_MNEMONIC = re.compile(r"^\s*+([a-z]++_\w++)(?!:)", re.MULTILINE)
_WIDE_MASK = re.compile(
    r"v_cmp_\w++\s++(?:vcc\b|s\[)|v_cndmask_b32.{0,200}(?:vcc|s\[\d+:\d+\])$", re.MULTILINE
)


class TargetSigns(NamedTuple):
    cpu: str | None = None
    features: str = ""
    has_wide_masks: bool = False
    """It writes a mask as only wave64 can."""
    belies_cpu: bool = False


@analysis
def target_signs_of(section: Section) -> TargetSigns:
    if not isinstance(section, AsmSection):
        return TargetSigns()
    file = section.surroundings.file
    if not section.is_function:
        return TargetSigns(file.cpu, file.features)
    code, stated = "\n".join(section.code.lines), make_target("amdgcn", file.cpu)
    mnemonics = set(_MNEMONIC.findall(code)) if file.cpu in _LLC_DEFAULTS else ()
    belies_cpu = any(not forms(each, stated) and targets_with(each) for each in mnemonics)
    return TargetSigns(file.cpu, file.features, bool(_WIDE_MASK.search(code)), belies_cpu)


def pooled_signs(sections: Iterable[Section]) -> TargetSigns:
    every = list(map(target_signs_of, sections)) or [TargetSigns()]
    is_belied = any(each.belies_cpu for each in every)
    stated = TargetSigns() if is_belied else every[0]
    return stated._replace(has_wide_masks=any(each.has_wide_masks for each in every))


def file_target(signs: TargetSigns, assumed: Target) -> Target:
    if not signs.cpu or (signs.cpu in _LLC_DEFAULTS and assumed.cpu):
        return make_target("amdgcn", assumed.cpu, assumed.mattr)
    same = assumed.mattr if assumed.cpu in (None, signs.cpu) else ""
    features = dict.fromkeys(filter(None, f"{same},{signs.features}".split(",")))
    return make_target("amdgcn", signs.cpu, ",".join(features))


def possible_targets(name: str, around: Surroundings, signs: TargetSigns, assumed: Target) -> list[Target]:
    """The likeliest first."""
    target = file_target(signs, assumed)
    if size := _stated_wave_size(name, around):
        return [with_wave_size(target, size)]
    if target.wave_size != 32 or "wavefrontsize" in target.mattr:
        return [target]
    # Shaders and callable functions have no descriptor.
    is_wide = around.file.wave_size == 64 if around.file.wave_size else signs.has_wide_masks
    return [target, with_wave_size(target, 64)][:: -1 if is_wide else 1]


def _stated_wave_size(name: str, around: Surroundings) -> int | None:
    """The hardware goes by the descriptor, so the metadata counts only where that gives no plain number."""
    if around.descriptor is None:
        return None
    if (is_narrow := dict(around.descriptor).get("wavefront_size32")) is not None:
        return 32 if is_narrow else 64
    size = number_at(kernel_metadata(around.file.kernel_list).get(name), ".wavefront_size")
    return size if size in (32, 64) else None


def with_wave_size(target: Target, size: int) -> Target:
    if size == target.wave_size or (target.generation or 10) < 10:
        return target
    return make_target(target.arch, target.cpu, f"{target.mattr},+wavefrontsize{size}".lstrip(","))
