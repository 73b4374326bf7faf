"""Reads a kernel's `.amdhsa_*` values and its metadata. What is not written has the assembler's default."""

from collections.abc import Mapping

from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.kernel import FloatMode, Kernel, KernelArgument
from amdgpu_ls.machine.registers import RegisterSet, physical
from amdgpu_ls.syntax.mir.fields import Node

_DEFAULTS = {"float_denorm_mode_16_64": 3, "ieee_mode": 1, "dx10_clamp": 1, "system_sgpr_workgroup_id_x": 1}
# In the order in which the hardware fills them, each with its number of registers.
_USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
}
_SYSTEM_SGPRS = (
    *(f"workgroup_id_{axis}" for axis in "xyz"),
    "workgroup_info",
    "private_segment_wavefront_offset",
)
_ARCHITECTED = {"workgroup_id_x": "$ttmp9", "workgroup_id_y": "$ttmp7_lo16", "workgroup_id_z": "$ttmp7_hi16"}
_MOST_USER_SGPRS = 32


def read_kernel(descriptor: Mapping[str, int | None], metadata: Node | None, target: Target) -> Kernel:
    def stated(name: str) -> int | None:
        return descriptor.get(name, _DEFAULTS.get(name, 0))

    def number(name: str) -> int:
        return stated(name) or 0

    sizes = {name: count for name, count in _USER_SGPRS.items() if number(f"user_sgpr_{name}")}
    sizes["kernarg_preload"] = min(number("user_sgpr_kernarg_preload_length"), _MOST_USER_SGPRS)
    enabled = [name for name in _SYSTEM_SGPRS if number(f"system_sgpr_{name}")]
    in_ttmps = {name: physical(at) for name, at in _ARCHITECTED.items() if target.has("architected-sgprs")}
    first_system = max(sum(sizes.values()), number("user_sgpr_count"))
    has_mode_bits = (target.generation or 0) < 12
    is_dynamic = stated("uses_dynamic_stack")
    listed = metadata.get(".args") if metadata else None
    required = metadata.get(".reqd_workgroup_size") if metadata else None
    return Kernel(
        float_mode=FloatMode(
            round_32=number("float_round_mode_32"),
            round_16_64=number("float_round_mode_16_64"),
            denorm_32=number("float_denorm_mode_32"),
            denorm_16_64=number("float_denorm_mode_16_64"),
            ieee=bool(number("ieee_mode")) if has_mode_bits else None,
            dx10_clamp=bool(number("dx10_clamp")) if has_mode_bits else None,
            fp16_overflow=bool(number("fp16_overflow")),
        ),
        user_sgprs=_in_turn(sizes, 0),
        system_sgprs=_in_turn({name: 1 for name in enabled if name not in in_ttmps}, first_system) | in_ttmps,
        kernarg_preload_offset=4 * number("user_sgpr_kernarg_preload_offset"),
        workitem_id_dimensions=1 + number("system_vgpr_workitem_id"),
        lds_bytes=stated("group_segment_fixed_size"),
        scratch_bytes=stated("private_segment_fixed_size"),
        has_dynamic_stack=None if is_dynamic is None else bool(is_dynamic),
        kernarg_bytes=descriptor.get("kernarg_size", number_in(metadata, ".kernarg_segment_size")),
        descriptor=descriptor,
        arguments=tuple(map(_argument, listed.children if listed else ())) if metadata else None,
        max_workgroup_size=number_in(metadata, ".max_flat_workgroup_size"),
        required_workgroup_size=tuple(_number(each.text) or 1 for each in required.children)
        if required
        else None,
    )


def number_in(metadata: Node | None, key: str) -> int | None:
    return _number(metadata.text_of(key)) if metadata else None


def _number(text: str) -> int | None:
    try:
        return int(text, 0)
    except ValueError:
        return None


def _argument(entry: Node) -> KernelArgument:
    offset, size = (number_in(entry, key) or 0 for key in (".offset", ".size"))
    return KernelArgument(offset, size, *map(entry.text_of, (".value_kind", ".name", ".address_space")))


def _in_turn(sizes: Mapping[str, int], first: int) -> dict[str, RegisterSet]:
    placed = {}
    for name, count in sizes.items():
        if count > 0:
            placed[name] = RegisterSet((f"$sgpr{first + index}", 3) for index in range(count))
            first += count
    return placed
