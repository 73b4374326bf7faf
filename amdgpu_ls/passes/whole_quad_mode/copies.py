"""The pseudos that only mark a value, and become plain copies once the modes are in place."""

from amdgpu_ls.isa.registers import Bank, register_class, subregister
from amdgpu_ls.machine.banks import is_scalar
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.passes.instruction_edits import become
from amdgpu_ls.passes.registry import NotApplicable
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.readers.mir.function import MirFunction

_VECTOR_MOVES = {32: "V_MOV_B32_e32", 64: "V_MOV_B64_PSEUDO"}


def lower_marker(rewrite: Rewrite, function: MirFunction, marker: MachineInstr) -> None:
    result, source = marker.operands[:2]
    if not marker.name.startswith("STRICT_"):
        rewrite.replace(marker.name_span, "COPY")
        rewrite.because(marker, "the switches now give it its mode, so a copy is all that is left")
    elif is_scalar(function, result):
        rewrite.replace(marker.operand_span(0), result.text.replace("early-clobber ", ""))
        become(rewrite, marker, f"COPY {source.text}")
        rewrite.because(marker, "a scalar is the same in every mode")
    else:
        # A copy could be coalesced, and the result would then share a register with whole-wave values.
        rewrite.replace(marker.name_span, _VECTOR_MOVES.get(_vgpr_bits(function, marker), "COPY"))
        rewrite.because(marker, "it moves the active lanes' values out of the strict region")


def drop_inactive_value(rewrite: Rewrite, set_inactive: MachineInstr) -> None:
    modifiers, active = set_inactive.operands[1:3]
    if modifiers.value:
        raise NotApplicable("a `V_SET_INACTIVE_B32` that is only a copy has source modifiers")
    become(
        rewrite,
        set_inactive,
        f"{'COPY' if active.is_register else 'V_MOV_B32_e32'} {active.text}, implicit $exec",
    )
    rewrite.because(set_inactive, "no strict code depends on its inactive lanes, so it is a copy")


def _vgpr_bits(function: MirFunction, marker: MachineInstr) -> int:
    """The width of a result in VGPRs, or 0."""
    result = marker.operands[0]
    if result.physical:
        return result.physical.bits if result.physical.bank is Bank.VGPR else 0
    whole = register_class(function.register_classes.get(result.name, ""))
    if whole is None or whole.banks != {Bank.VGPR}:
        return 0
    return (subregister(result.subregister) or whole).bits
