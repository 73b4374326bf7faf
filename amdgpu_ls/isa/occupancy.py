"""How many waves fit on a SIMD, by each resource that they share."""

import re
from dataclasses import dataclass
from functools import cache

from amdgpu_ls.isa.target import Target

_LDS_FEATURE = re.compile(r"(?:addressable)?localmemorysize([1-9][0-9]{0,8})")
# The most SGPRs with which 10 waves fit, then 9, and so on. From GFX10 each wave has its own.
_SGPR_STEPS = {6: (48, 56, 64, 72, 80), 8: (80, 88, 100)}


def rounded_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


@dataclass(frozen=True)
class Capacity:
    """Of a compute unit, or of a workgroup processor where a workgroup may spread over that."""

    waves: int
    """For each SIMD."""
    wave_size: int
    simds: int
    vgprs: int
    """For each lane of a SIMD."""
    vgpr_granule: int
    has_unified_vgprs: bool
    """AGPRs come out of the same file, above the VGPRs."""
    sgpr_steps: tuple[int, ...]
    lds: int
    lds_granule: int
    """LLVM leaves this out of its occupancy."""
    barriers: int

    def vector_registers(self, vgprs: int, agprs: int) -> int:
        return rounded_up(vgprs, 4) + agprs if agprs and self.has_unified_vgprs else max(vgprs, agprs)

    def waves_with_vgprs(self, count: int) -> int:
        return max(min(self.vgprs // rounded_up(max(count, 1), self.vgpr_granule), self.waves), 1)

    def waves_with_sgprs(self, count: int) -> int:
        return (
            min(self.waves, 10 - sum(count > step for step in self.sgpr_steps))
            if self.sgpr_steps
            else self.waves
        )

    def waves_with_workgroups(self, size: int, lds: int) -> int:
        """On the fullest SIMD. 0 if not even one workgroup fits."""
        each = -(-size // self.wave_size)
        groups = self.waves * self.simds // each
        if each > 1:
            groups = min(groups, self.barriers)
        if lds:
            groups = min(groups, self.lds // lds)
        return min(-(-groups * each // self.simds), self.waves)


@cache
def capacity_of(target: Target) -> Capacity | None:
    """None for an unknown processor."""
    if not (generation := target.generation) or not (wave_size := target.wave_size):
        return None
    sizes = (int(found[1]) for found in map(_LDS_FEATURE.fullmatch, target.features) if found)
    lds = max(sizes, default=32768 if generation < 7 else 65536)
    is_unified, narrowness = target.has("gfx90a-insts"), 64 // wave_size
    if generation < 10:
        waves, vgprs, granule = (8, 512, 8) if is_unified else (10, 256, 4)
    elif any(map(target.has, ("allocate1_5xvgprs", "gfx11-full-vgprs", "1536-physical-vgprs"))):
        waves, vgprs, granule = 16, 768 * narrowness, 12 * narrowness
    elif target.has("gfx10-3-insts"):
        waves, vgprs, granule = 16, 512 * narrowness, 8 * narrowness
    else:
        waves, vgprs, granule = 20, 512 * narrowness, 4 * narrowness
    is_paired = generation >= 10 and not target.has("cumode") and not target.has("gfx1250-insts")
    return Capacity(
        waves,
        wave_size,
        simds=2 if generation >= 10 and not is_paired and not target.has("gfx1250-insts") else 4,
        vgprs=vgprs,
        vgpr_granule=granule,
        has_unified_vgprs=is_unified,
        sgpr_steps=_SGPR_STEPS.get(generation // 2 * 2, ()),
        lds=lds * (1 + is_paired),
        lds_granule=lds // 128,
        barriers=16 * (1 + is_paired),
    )


def extra_sgprs(target: Target, *, uses_vcc: bool, uses_flat_scratch: bool) -> int:
    """Before GFX10, `flat_scratch` and `xnack_mask` lie above the numbered SGPRs, as `vcc` does."""
    generation = target.generation or 10
    if generation < 10 and (uses_flat_scratch or target.has("architected-flat-scratch")):
        return 6 if generation >= 8 else 4
    return 4 if generation in (8, 9) and target.xnack != "off" else 2 * uses_vcc
