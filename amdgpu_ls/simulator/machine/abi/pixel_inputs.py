"""A pixel shader's first 16 vector arguments get registers only if SPI_PS_INPUT_ADDR has their bits."""

from collections.abc import Collection

from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.simulator.conventions import Passing, passing_of
from amdgpu_ls.simulator.machine.abi.liveness import live_ins
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Signature

_INPUTS = 16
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
    address = function.info.ps_input_addr
    if not address:
        if used is None:
            raise UnsupportedError("it is not known which inputs of the pixel shader have registers")
        address = initial | used
    elif address & 1 and not initial & 1 and _needs_dummy(address - 1) and "$vgpr0" not in live_ins(function):
        has_both = used is None or used & 1
        address -= not (has_both and _reads_first(function, signature, inputs, address))
    dummies = ("$vgpr0", "$vgpr1") if _needs_dummy(address) else ()
    skipped = [index for bit, index in enumerate(inputs) if not address >> bit & 1]
    passing = passing_of(signature, function.target, {*taken, *dummies}, skipped)
    if not function.info.ps_input_addr:
        last = [passing.arguments[index] for bit, index in enumerate(inputs) if (used or 0) >> bit & 1][-1:]
        if address.bit_count() > 1 and last and set(last[0]).isdisjoint(live_ins(function)):
            raise UnsupportedError("it is not known which inputs of the pixel shader have registers")
    return passing


def _needs_dummy(address: int) -> bool:
    return not address & _INTERPOLATED or bool(not address & _PERSPECTIVE and address & _POSITION_W)


def _reads_first(function: MachineFunction, signature: Signature, inputs: list[int], address: int) -> bool:
    """Where `$vgpr0` is not read, the first input may still be real, if the next register is."""
    return bool(inputs) and (address == 1 or "$vgpr1" in live_ins(function))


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
