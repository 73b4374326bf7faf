"""A pixel shader's first 16 vector arguments get registers only if SPI_PS_INPUT_ADDR has their bits."""

from collections.abc import Collection

from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.simulator.conventions import Location, Passing, passing_of
from amdgpu_ls.simulator.machine.abi.liveness import live_ins
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Signature

_INPUTS = 16
_UNKNOWN = "it is not known which inputs of the pixel shader have registers"
_INTERPOLATED, _PERSPECTIVE, _POSITION_W = 0x7F, 0xF, 1 << 11


def pixel_shader_passing(
    function: MachineFunction, signature: Signature, taken: Collection[str], source: Program
) -> Passing:
    """With no interpolation asked for the hardware would hang, so LLVM asks for the first and ignores it."""
    inputs = [index for index, each in enumerate(signature.parameters) if "inreg" not in each.attributes][
        :_INPUTS
    ]
    if any(signature.parameters[index].type.is_aggregate for index in inputs):
        raise UnsupportedError("an input of the pixel shader is an aggregate")
    initial = _number(signature.attributes.get("InitialPSInputAddr", ""))
    used = _used(signature, inputs, source)
    address, in_file = function.info.ps_input_addr, function.info.ps_inputs_of_file
    if not address and in_file and _is_only_pixel_shader(source):
        address = in_file
    if not address and isinstance(earlier := source.context.function, MachineFunction):
        address = earlier.info.ps_input_addr
    is_guess = not address
    if not address:
        if used is None:
            raise UnsupportedError(_UNKNOWN)
        address = (initial | used) & (in_file or -1)
    elif address & 1 and not initial & 1 and _needs_dummy(address - 1):
        address -= _is_dummy(function, address, used)
    dummies = ("$vgpr0", "$vgpr1") if _needs_dummy(address) else ()
    skipped = [index for bit, index in enumerate(inputs) if not address >> bit & 1]
    passing = passing_of(signature, function.target, {*taken, *dummies}, skipped)
    doubtful = [
        passing.arguments[index] for bit, index in enumerate(inputs) if (address & ~initial) >> bit & 1
    ]
    if is_guess and address.bit_count() > 1 and doubtful and not _reads_far_enough(function, doubtful):
        raise UnsupportedError(_UNKNOWN)
    return passing


def _is_only_pixel_shader(source: Program) -> bool:
    others = (name for name in source.image.global_names if name != source.name)
    return all(source.image.module.calling_convention(name) != "amdgpu_ps" for name in others)


def _reads_far_enough(function: MachineFunction, inputs: list[list[Location]]) -> bool:
    """Had LLVM found that one of them is dead, the last would end that much lower."""
    step = min(map(len, inputs[:-1] or inputs))
    return not set(inputs[-1][-step:]).isdisjoint(live_ins(function))


def _needs_dummy(address: int) -> bool:
    return not address & _INTERPOLATED or bool(not address & _PERSPECTIVE and address & _POSITION_W)


def _is_dummy(function: MachineFunction, address: int, used: int | None) -> bool:
    """Whether the first bit is only LLVM's. The IR may name the first input in code that is dead."""
    if used is not None and not used & 1:
        return True
    return address != 1 and {"$vgpr0", "$vgpr1"}.isdisjoint(live_ins(function))


def _used(signature: Signature, inputs: list[int], source: Program) -> int | None:
    """A bit for each input that the IR names."""
    function = source.context.function
    if not isinstance(function, IrFunction):
        return None
    named = {operand.name for each in function.instructions for operand in each.operands if operand.is_local}
    return sum(1 << bit for bit, index in enumerate(inputs) if signature.parameters[index].name in named)


def _number(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        return 0
