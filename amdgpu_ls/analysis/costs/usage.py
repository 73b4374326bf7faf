"""The registers and memory of a function: what its file states, or more if its code now names more."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

from amdgpu_ls.isa.occupancy import extra_sgprs
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.registers import RegisterSet


class Usage(NamedTuple):
    """With that of its callees, where the file counts them. None is what the file does not say."""

    vgprs: int
    agprs: int
    sgprs: int
    """With `vcc` and the others that are allocated with them."""
    scratch_bytes: int | None
    """For each lane."""
    lds_bytes: int | None
    vgpr_spills: int | None
    sgpr_spills: int | None
    code_bytes: int | None
    has_dynamic_stack: bool
    reserved_vgprs: int
    reserved_sgprs: int
    """What a kernel's descriptor asks for, which may be more than it uses. AGPRs are among the first."""


def usage_of(function: MachineFunction, stated: Mapping[str, int]) -> Usage:
    """`stated` has llc's symbols and comments, the descriptor and the metadata, whose names do not clash."""
    target, info = function.target, function.info
    bits = reduce(or_, (operand.registers.bits for operand in function.operands), 0)
    named = [name for name, _ in RegisterSet.unpack(bits)]

    def first(*keys: str) -> int | None:
        return next((stated[key] for key in keys if key in stated), None)

    def counted(bank: str) -> int:
        return max((int(name[5:]) + 1 for name in named if name.startswith(f"${bank}gpr")), default=0)

    agprs = max(counted("a"), first("num_agpr", "NumAgprs", "agpr_count") or 0)
    vgprs = first("num_vgpr", "NumVgprs", *["vgpr_count"] * (not agprs))
    extra = extra_sgprs(
        target,
        uses_vcc=bool(first("uses_vcc", "reserve_vcc")) or "$vcc_lo" in named,
        uses_flat_scratch=bool(first("uses_flat_scratch", "reserve_flat_scratch")),
    )
    sgprs = max(counted("s"), stated.get("numbered_sgpr", 0)) + extra
    if total := first("sgpr_count", "TotalNumSgprs", "NumSgprs"):
        sgprs = max(total, counted("s") + extra)
    scratch = info.scratch_bytes if function.kernel or not stated else None
    return Usage(
        max(counted("v"), vgprs or 0),
        agprs,
        sgprs,
        first("private_seg_size", "ScratchSize") if scratch is None else scratch,
        info.lds_bytes,
        first("vgpr_spill_count"),
        first("sgpr_spill_count"),
        first("codeLenInByte"),
        any(map(stated.get, ("uses_dynamic_stack", "has_dyn_sized_stack", "has_recursion"))),
        stated.get("next_free_vgpr", 0),
        stated["next_free_sgpr"] + extra if "next_free_sgpr" in stated else 0,
    )
