"""What a function's source states of its special inputs and its stack, as SIMachineFunctionInfo does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from amdgpu_ls.isa.float_mode import FloatMode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.kernel import Kernel
from amdgpu_ls.machine.registers import RegisterSet, physical

AXES = "xyz"
WORKITEM_ID_BITS = 10
MOST_USER_SGPRS = 32
USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
}
"""In the order in which the hardware fills them, each with its number of registers."""
SYSTEM_SGPRS = (
    *(f"workgroup_id_{axis}" for axis in AXES),
    "workgroup_info",
    "private_segment_wavefront_offset",
)
_ARCHITECTED = {"workgroup_id_x": "$ttmp9", "workgroup_id_y": "$ttmp7_lo16", "workgroup_id_z": "$ttmp7_hi16"}


class SpecialInput(NamedTuple):
    registers: RegisterSet
    shift: int = 0
    """Of a value that shares its register with others."""


class StackObject(NamedTuple):
    offset: int
    """From the stack pointer on entry. Only a fixed object has one before the frame is laid out."""
    size: int
    alignment: int
    local_offset: int | None
    """Within the block of objects that `localstackalloc` has laid out."""


@dataclass(frozen=True, slots=True)
class FunctionInfo:
    """None is what the source does not say."""

    inputs: Mapping[str, SpecialInput] = field(default_factory=dict)
    """By the names in a kernel descriptor, and `workitem_id_x`, `implicitarg_ptr` and the like."""
    unnamed_user_sgprs: int | None = None
    """Where it says how many user SGPRs there are, but not what they hold."""
    kernarg_preload_offset: int | None = None
    """In bytes, of what the first register of `kernarg_preload` holds."""
    ps_input_addr: int | None = None
    """A bit for each of a pixel shader's first 16 vector arguments, which is set if it has registers."""
    ps_inputs_of_file: int | None = None
    """PAL's metadata has only the bits of all pixel shaders together."""
    stack_objects: Mapping[str, StackObject] = field(default_factory=dict)
    """By the names of their operands: `%stack.0`, `%fixed-stack.0`."""
    scratch_rsrc: RegisterSet | None = None
    stack_pointer: RegisterSet | None = None
    scratch_bytes: int | None = None
    lds_bytes: int | None = None
    float_mode: FloatMode | None = None


def info_of_kernel(kernel: Kernel, target: Target) -> FunctionInfo:
    sgprs = {name: SpecialInput(at) for name, at in {**kernel.user_sgprs, **kernel.system_sgprs}.items()}
    return FunctionInfo(
        {**sgprs, **workitem_id_inputs(kernel.workitem_id_dimensions, target)},
        kernarg_preload_offset=kernel.kernarg_preload_offset,
        scratch_bytes=kernel.scratch_bytes,
        lds_bytes=kernel.lds_bytes,
        float_mode=kernel.float_mode,
    )


def workitem_id_inputs(dimensions: int, target: Target) -> dict[str, SpecialInput]:
    """Those of a kernel."""
    if target.has("packed-tid"):
        return packed_workitem_ids("$vgpr0", dimensions)
    return {f"workitem_id_{AXES[n]}": SpecialInput(physical(f"$vgpr{n}")) for n in range(min(dimensions, 3))}


def packed_workitem_ids(register: str, dimensions: int = 3) -> dict[str, SpecialInput]:
    return {
        f"workitem_id_{axis}": SpecialInput(physical(register), WORKITEM_ID_BITS * index)
        for index, axis in enumerate(AXES[:dimensions])
    }


def architected_sgprs(target: Target) -> dict[str, RegisterSet]:
    """The workgroup's ids, where every wave has them in its trap registers."""
    return {name: physical(at) for name, at in _ARCHITECTED.items() if target.has("architected-sgprs")}


def system_sgprs(enabled: list[str], first: int, target: Target) -> dict[str, RegisterSet]:
    in_ttmps = architected_sgprs(target)
    return sgprs_in_turn({name: 1 for name in enabled if name not in in_ttmps}, first) | in_ttmps


def sgprs_in_turn(sizes: Mapping[str, int], first: int = 0) -> dict[str, RegisterSet]:
    placed = {}
    for name, count in sizes.items():
        if count > 0:
            placed[name] = RegisterSet((f"$sgpr{first + index}", 3) for index in range(count))
            first += count
    return placed
