"""The sources of divergence that IR and MIR have in common."""

from collections.abc import Iterable

from amdgpu_ls.analysis.uniformity.facts import Source
from amdgpu_ls.isa.address_spaces import FLAT, PRIVATE
from amdgpu_ls.isa.intrinsics import Intrinsic
from amdgpu_ls.isa.target import Target

ATOMIC = Source("is an atomic, which lanes perform one after another")
_SCRATCH_ADDRESS = Source("makes a flat address of private memory, which holds the lane's number")
ONE_RESULT = "gives one result for the whole wave"
PRIVATE_LOAD = Source("loads private memory, of which each lane has its own", is_assumed=True)
_LOADS = {
    PRIVATE: PRIVATE_LOAD,
    FLAT: Source("loads through a flat pointer, which may point to private memory", is_assumed=True),
}


def load_source(address_spaces: Iterable[int | None]) -> Source | None:
    return next((_LOADS[space] for space in address_spaces if space in _LOADS), None)


def intrinsic_source(intrinsic: Intrinsic) -> Source | None:
    if not intrinsic.is_source_of_divergence:
        return None
    if intrinsic.name.startswith("llvm.amdgcn.workitem.id."):
        return Source("is the work-item's own ID")
    return ATOMIC if ".atomic." in intrinsic.name else Source("gives each lane a result of its own")


def cast_source(target: Target, from_space: int | None, to_space: int | None) -> Source | None:
    is_per_lane = (from_space, to_space) == (PRIVATE, FLAT) and target.has("globally-addressable-scratch")
    return _SCRATCH_ADDRESS if is_per_lane else None
