"""Reads a kernel's `.amdhsa_*` values and its metadata. What is not written has the assembler's default."""

from collections.abc import Mapping

from amdgpu_ls.isa.float_mode import FloatMode
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.function_info import (
    MOST_USER_SGPRS,
    SYSTEM_SGPRS,
    USER_SGPRS,
    sgprs_in_turn,
    system_sgprs,
)
from amdgpu_ls.machine.kernel import Kernel, KernelArgument
from amdgpu_ls.syntax.mir.fields import Node, number_at

_DEFAULTS = {"float_denorm_mode_16_64": 3, "ieee_mode": 1, "dx10_clamp": 1, "system_sgpr_workgroup_id_x": 1}
# The fields of the older `.amd_kernel_code_t` that are not named `enable_sgpr_` and a user SGPR.
_KERNEL_CODE_FIELDS = {
    "enable_sgpr_private_segment_wave_byte_offset": "system_sgpr_private_segment_wavefront_offset",
    **{f"enable_sgpr_{name}": f"system_sgpr_{name}" for name in SYSTEM_SGPRS},
    **{f"enable_sgpr_{name}": f"user_sgpr_{name}" for name in USER_SGPRS},
    "enable_vgpr_workitem_id": "system_vgpr_workitem_id",
    "enable_ieee_mode": "ieee_mode",
    "enable_dx10_clamp": "dx10_clamp",
    "user_sgpr_count": "user_sgpr_count",
    "workgroup_group_segment_byte_size": "group_segment_fixed_size",
    "workitem_private_segment_byte_size": "private_segment_fixed_size",
    "is_dynamic_callstack": "uses_dynamic_stack",
    "kernarg_segment_byte_size": "kernarg_size",
}
_MODE_FIELDS = ("round_mode_32", "round_mode_16_64", "denorm_mode_32", "denorm_mode_16_64")


def descriptor_of_kernel_code(fields: Mapping[str, int | None]) -> dict[str, int | None]:
    """The `.amdhsa_` values that mean the same as those of an `.amd_kernel_code_t`."""
    mode = fields.get("float_mode") or 0
    descriptor = {new: fields.get(old, 0) for old, new in _KERNEL_CODE_FIELDS.items()}
    return descriptor | {f"float_{name}": mode >> 2 * index & 3 for index, name in enumerate(_MODE_FIELDS)}


def read_kernel(descriptor: Mapping[str, int | None], metadata: Node | None, target: Target) -> Kernel:
    def stated(name: str) -> int | None:
        return descriptor.get(name, _DEFAULTS.get(name, 0))

    def number(name: str) -> int:
        return stated(name) or 0

    sizes = {name: count for name, count in USER_SGPRS.items() if number(f"user_sgpr_{name}")}
    sizes["kernarg_preload"] = min(number("user_sgpr_kernarg_preload_length"), MOST_USER_SGPRS)
    enabled = [name for name in SYSTEM_SGPRS if number(f"system_sgpr_{name}")]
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
        user_sgprs=sgprs_in_turn(sizes),
        system_sgprs=system_sgprs(enabled, first_system, target),
        kernarg_preload_offset=4 * number("user_sgpr_kernarg_preload_offset"),
        workitem_id_dimensions=1 + number("system_vgpr_workitem_id"),
        lds_bytes=stated("group_segment_fixed_size"),
        scratch_bytes=stated("private_segment_fixed_size"),
        has_dynamic_stack=None if is_dynamic is None else bool(is_dynamic),
        descriptor=descriptor,
        arguments=tuple(map(_argument, listed.children if listed else ())) if metadata else None,
        max_workgroup_size=number_at(metadata, ".max_flat_workgroup_size"),
        required_workgroup_size=tuple(each.number or 1 for each in required.children) if required else None,
    )


def _argument(entry: Node) -> KernelArgument:
    offset, size = (number_at(entry, key) or 0 for key in (".offset", ".size"))
    kind, name, space = map(entry.text_of, (".value_kind", ".name", ".address_space"))
    # LLVM states the actual access only of a `noalias` pointer.
    is_noalias = entry.text_of(".is_restrict") == "true" or bool(entry.text_of(".actual_access"))
    return KernelArgument(offset, size, kind, name, space, is_noalias)
