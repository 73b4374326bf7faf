"""What the rules share that run a kernel as a whole workgroup."""

import re

from amdgpu_ls.analysis.uniformity.workgroup import launch_size
from amdgpu_ls.model.context import KERNELS, AnyContext, is_assembly
from amdgpu_ls.rules.rule import ByRunning

GIVE_SIZE = "give it with --workgroup-size, or the setting `workgroupSize`"


def _may_be_kernel(context: AnyContext) -> bool:
    return is_assembly(context) and not context.calling_convention and "S_ENDPGM" in context.function.opcodes


def _obstacle(context: AnyContext) -> str:
    if _may_be_kernel(context):
        return "there is no kernel descriptor to say how it starts; check HSA assembly, or the code object"
    if context.calling_convention not in KERNELS:
        return "only a kernel says how its work-items are numbered, and this is a compute shader"
    return "" if launch_size(context) else f"the workgroup's size is not stated; {GIVE_SIZE}"


AS_WORKGROUP = ByRunning(
    "workgroup",
    "LDS accesses and barriers",
    KERNELS | {"amdgpu_cs"},
    re.compile(
        r"addrspace\(3\)|s[._]barrier|S_BARRIER|src_shared_base"
        r"|[ \t](?:ds|DS)_(?!swizzle|SWIZZLE|b?permute|B?PERMUTE|nop|NOP)"
    ),
    _obstacle,
    _may_be_kernel,
)
