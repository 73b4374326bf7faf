"""A function's occupancy, what limits it, and how much of that would have to go for one more wave."""

from bisect import bisect_left
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from amdgpu_ls.analysis.costs.usage import Usage
from amdgpu_ls.isa.occupancy import Capacity


class Resource(StrEnum):
    VGPRS = "vgprs"
    SGPRS = "sgprs"
    LDS = "lds"
    WORKGROUP_SIZE = "workgroup_size"
    WAVES_PER_EU = "waves_per_eu"
    """Registers that are reserved and not used, which is how LLVM keeps to that attribute."""


class Limit(NamedTuple):
    resource: Resource
    amount: int
    enough: int | None = None
    """The most of it that would allow more waves."""


class Occupancy(NamedTuple):
    waves: int
    most: int
    limits: list[Limit]
    """All that allow no more waves. Empty at the processor's most."""
    next_waves: int
    """With each of them at what is enough."""


def occupancy_of(usage: Usage, capacity: Capacity, sizes: range, lds: int) -> Occupancy:
    """`sizes` are those that a workgroup may have. As in LLVM, the better of its ends counts."""

    def with_lds(amount: int) -> int:
        return max(capacity.waves_with_workgroups(size, amount) for size in (sizes[0], sizes[-1]))

    by_amount: dict[Resource, tuple[Callable[[int], int], int]] = {
        Resource.VGPRS: (capacity.waves_with_vgprs, capacity.vector_registers(usage.vgprs, usage.agprs)),
        Resource.SGPRS: (capacity.waves_with_sgprs, usage.sgprs),
        Resource.LDS: (with_lds, lds),
    }
    waves = min(allowed(amount) for allowed, amount in by_amount.values())
    reserved = min(
        capacity.waves_with_vgprs(usage.reserved_vgprs), capacity.waves_with_sgprs(usage.reserved_sgprs)
    )
    if reserved < waves:
        return Occupancy(
            reserved, capacity.waves, [Limit(Resource.WAVES_PER_EU, usage.reserved_vgprs)], waves
        )
    limits, after = [], []
    for resource, (allowed, amount) in by_amount.items():
        if allowed(amount) == waves < capacity.waves:
            enough = _most_for_more(allowed, amount)
            enough -= enough % capacity.lds_granule if resource is Resource.LDS else 0
            limits.append(
                Limit(resource, amount, enough) if enough >= 0 else Limit(Resource.WORKGROUP_SIZE, sizes[-1])
            )
            after.append(allowed(max(enough, 0)))
        else:
            after.append(allowed(amount))
    return Occupancy(waves, capacity.waves, limits, min(after))


def _most_for_more(allowed: Callable[[int], int], amount: int) -> int:
    """-1 if doing with none of it gives no more waves."""
    waves = allowed(amount)
    return bisect_left(range(min(amount, 1 << 30)), True, key=lambda each: allowed(each) <= waves) - 1
