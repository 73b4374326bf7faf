"""Where a function finds its special inputs. What its source does not state is derived as LLVM assigns it."""

from collections.abc import Iterator, Mapping

from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.function_info import (
    AXES,
    USER_SGPRS,
    SpecialInput,
    architected_sgprs,
    packed_workitem_ids,
    sgprs_in_turn,
    system_sgprs,
    workitem_id_inputs,
)
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.simulator.conventions import CALLABLE
from amdgpu_ls.simulator.dispatch import is_wanted
from amdgpu_ls.simulator.machine.abi.liveness import live_ins
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Signature

Inputs = dict[str, SpecialInput]

_OF_CALLEE = sgprs_in_turn(
    {
        "private_segment_buffer": 4,
        "dispatch_ptr": 2,
        "queue_ptr": 2,
        "implicitarg_ptr": 2,
        "dispatch_id": 2,
        **{f"workgroup_id_{axis}": 1 for axis in AXES},
        "lds_kernel_id": 1,
    }
)
_MOST_PRELOADED = 16


def has_flat_scratch(target: Target) -> bool:
    """Whether the stack is reached by `scratch_` instructions, and not through a buffer."""
    is_asked = target.has("enable-flat-scratch") and target.has("flat-scratch-insts")
    return is_asked or target.has("architected-flat-scratch")


def special_inputs(function: MachineFunction, signature: Signature, system: str) -> Inputs:
    target = function.target
    if signature.is_kernel:
        return _of_kernel(function, signature, system)
    if signature.calling_convention in CALLABLE:
        return _inputs(_OF_CALLEE | architected_sgprs(target)) | packed_workitem_ids("$vgpr31")
    user = {"implicit_buffer_ptr": 2} if system == "mesa3d" and signature.is_shader else {}
    return _inputs(sgprs_in_turn(user) | architected_sgprs(target)) | (
        dict(function.info.inputs) if signature.is_shader and function.info.unnamed_user_sgprs is None else {}
    )


def reserved_in_callee(signature: Signature, target: Target) -> set[str]:
    """The SGPRs that `inreg` arguments skip: those of the special inputs that it does not disclaim."""
    if signature.calling_convention not in CALLABLE:
        return set()
    names = {name for name in _OF_CALLEE if is_wanted(name, signature.attributes)}
    if has_flat_scratch(target):
        names.discard("private_segment_buffer")
    if target.llvm_version < 20:
        names.discard("queue_ptr")
    return {register for name in names for register, _ in _OF_CALLEE[name]}


def _inputs(placed: Mapping[str, RegisterSet]) -> Inputs:
    return {name: SpecialInput(registers) for name, registers in placed.items()}


def _of_kernel(function: MachineFunction, signature: Signature, system: str) -> Inputs:
    target, info = function.target, function.info
    inputs = dict(info.inputs)
    if function.kernel:
        return inputs
    if not inputs or info.unnamed_user_sgprs is not None:
        sizes = _user_sgprs(function, signature, system)
        inputs = _inputs(sgprs_in_turn(sizes)) | (inputs or _system_inputs(signature, sizes, target))
    elif "kernarg_preload" not in inputs and _preloads(signature, target):
        inputs |= _between_user_and_system_sgprs(inputs)
    return inputs | _inputs(architected_sgprs(target))


def _preloads(signature: Signature, target: Target) -> bool:
    return target.has("kernarg-preload") and any("inreg" in each.attributes for each in signature.parameters)


def _user_sgprs(function: MachineFunction, signature: Signature, system: str) -> dict[str, int]:
    """Where the layouts of several LLVMs fit their number, that whose kernarg pointer the code reads."""
    target, count, fitting = function.target, function.info.unnamed_user_sgprs, []
    # Some processors are given 16, however few they use.
    may_have_more = _preloads(signature, target) or target.has("user-sgpr-init16-bug")
    for names in _possible_user_sgprs(signature, system, target):
        sizes = {name: size for name, size in USER_SGPRS.items() if name in names}
        spare = 0 if count is None else count - sum(sizes.values())
        if spare == 0 or (spare > 0 and may_have_more):
            fitting.append(sizes | {"kernarg_preload": spare})
    if not fitting or (count is None and _preloads(signature, target)):
        raise UnsupportedError("it is not known what its user SGPRs hold")

    def is_read(sizes: dict[str, int]) -> bool:
        return any(
            name in live_ins(function) for name, _ in sgprs_in_turn(sizes).get("kernarg_segment_ptr", ())
        )

    return next(filter(is_read, fitting if any(each != fitting[0] for each in fitting) else ()), fitting[0])


def _possible_user_sgprs(signature: Signature, system: str, target: Target) -> Iterator[set[str]]:
    """Under the likeliest LLVM first. Before 19, llc itself finds out which pointers are not used."""
    attributes = signature.attributes
    wanted = {name for name in ("dispatch_ptr", "queue_ptr", "dispatch_id") if is_wanted(name, attributes)}
    base = (
        {"kernarg_segment_ptr"} if signature.parameters or is_wanted("implicitarg_ptr", attributes) else set()
    )
    if system in ("amdhsa", "mesa3d") and not has_flat_scratch(target):
        base.add("private_segment_buffer")
    if not target.has("architected-flat-scratch") and has_flat_scratch(target):
        base.add("flat_scratch_init")
    by_version = {22: base | wanted, 19: base | wanted - {"queue_ptr"}, 16: base}
    for version in sorted(by_version, key=lambda version: abs(version - target.llvm_version)):
        if not signature.parameters:
            yield by_version[version] - {"kernarg_segment_ptr"}
        yield by_version[version]


def _system_inputs(signature: Signature, user_sgprs: Mapping[str, int], target: Target) -> Inputs:
    wanted = [name for axis in "yz" if is_wanted(name := f"workgroup_id_{axis}", signature.attributes)]
    enabled = ["workgroup_id_x", *wanted, "private_segment_wavefront_offset"]
    first = sum(user_sgprs.values())
    if target.has("user-sgpr-init16-bug") and target.wave_size == 32:
        first = max(first, _MOST_PRELOADED - len(wanted) - 1)
    return _inputs(system_sgprs(enabled, first, target)) | workitem_id_inputs(3, target)


def _between_user_and_system_sgprs(inputs: Inputs) -> Inputs:
    """MIR before LLVM 22 does not say where the preloaded arguments are."""
    first = sum(len(each.registers) for name, each in inputs.items() if name in USER_SGPRS)
    taken = {register for each in inputs.values() for register, _ in each.registers}
    end = next((n for n in range(first, _MOST_PRELOADED) if f"$sgpr{n}" in taken), _MOST_PRELOADED)
    return _inputs(sgprs_in_turn({"kernarg_preload": end - first}, first))
