"""Reads `machineFunctionInfo` and the lists of stack objects."""

from collections.abc import Mapping

from amdgpu_ls.isa.float_mode import FloatMode
from amdgpu_ls.isa.registers import register
from amdgpu_ls.machine.function_info import (
    AXES,
    MOST_USER_SGPRS,
    FunctionInfo,
    SpecialInput,
    StackObject,
    sgprs_in_turn,
)
from amdgpu_ls.machine.registers import RegisterSet, physical
from amdgpu_ls.syntax.mir.fields import Node, number_at

_INPUTS = {
    "privateSegmentBuffer": "private_segment_buffer",
    "dispatchPtr": "dispatch_ptr",
    "queuePtr": "queue_ptr",
    "kernargSegmentPtr": "kernarg_segment_ptr",
    "dispatchID": "dispatch_id",
    "flatScratchInit": "flat_scratch_init",
    "privateSegmentSize": "private_segment_size",
    "workGroupInfo": "workgroup_info",
    "LDSKernelId": "lds_kernel_id",
    "privateSegmentWaveByteOffset": "private_segment_wavefront_offset",
    "implicitArgPtr": "implicitarg_ptr",
    "implicitBufferPtr": "implicit_buffer_ptr",
    **{f"workGroupID{axis.upper()}": f"workgroup_id_{axis}" for axis in AXES},
    **{f"workItemID{axis.upper()}": f"workitem_id_{axis}" for axis in AXES},
}


def read_function_info(fields: Mapping[str, Node], generation: int | None) -> FunctionInfo:
    objects = {
        f"%{prefix}.{item.text_of('id')}": _stack_object(item)
        for key, prefix in (("fixedStack", "fixed-stack"), ("stack", "stack"))
        for item in (fields[key].children if key in fields else ())
    }
    scratch_bytes = number_at(fields.get("frameInfo"), "stackSize")
    if (info := fields.get("machineFunctionInfo")) is None:
        return FunctionInfo(stack_objects=objects, scratch_bytes=scratch_bytes)
    mode = info.get("mode")
    return FunctionInfo(
        _inputs(info),
        ps_input_addr=number_at(info, "psInputAddr"),
        stack_objects=objects,
        scratch_rsrc=_registers(info.text_of("scratchRSrcReg")),
        stack_pointer=_registers(info.text_of("stackPtrOffsetReg")),
        scratch_bytes=scratch_bytes,
        lds_bytes=number_at(info, "ldsSize"),
        float_mode=_float_mode(mode, has_mode_bits=(generation or 0) < 12) if mode else None,
    )


def _stack_object(item: Node) -> StackObject:
    offset, size, alignment = (number_at(item, key) or 0 for key in ("offset", "size", "alignment"))
    return StackObject(offset, max(size, 0), max(alignment, 1), number_at(item, "local-offset"))


def _registers(name: str) -> RegisterSet | None:
    return physical(name) if register(name[1:]) else None


def _inputs(info: Node) -> dict[str, SpecialInput]:
    if (listed := info.get("argumentInfo")) is None:
        return {}
    inputs = {}
    for key, name in _INPUTS.items():
        if (entry := listed.get(key)) and (registers := _registers(entry.text_of("reg"))):
            mask = number_at(entry, "mask") or 1
            inputs[name] = SpecialInput(registers, (mask & -mask).bit_length() - 1)
    preload = listed.get("firstKernArgPreloadReg")
    if preload and (first := preload.text_of("reg").removeprefix("$sgpr").partition("_")[0]).isdecimal():
        count = min(number_at(info, "numKernargPreloadSGPRs") or 0, MOST_USER_SGPRS)
        placed = sgprs_in_turn({"kernarg_preload": count}, int(first))
        inputs |= {name: SpecialInput(at) for name, at in placed.items()}
    return inputs


def _float_mode(mode: Node, *, has_mode_bits: bool) -> FloatMode:
    def is_on(key: str) -> bool:
        return mode.text_of(key) != "false"

    single, others = (
        is_on(f"{kind}-input-denormals") + 2 * is_on(f"{kind}-output-denormals")
        for kind in ("fp32", "fp64-fp16")
    )
    ieee, dx10_clamp = (is_on(key) if has_mode_bits else None for key in ("ieee", "dx10-clamp"))
    return FloatMode(0, 0, single, others, ieee, dx10_clamp, fp16_overflow=False)
