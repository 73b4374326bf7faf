"""What a wait instruction waits for."""

from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Wait, decode_wait, is_wait
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind

_NO_REGISTER = ("$sgpr_null", "$noreg")


def wait_of(instruction: MachineInstr | DecodedInstr, target: Target) -> Wait | None:
    """None if it is no wait, or its counts are malformed or depend on a register or an unknown processor."""
    if not is_wait(instruction.name) or not (operands := instruction.explicit):
        return None
    *registers, counts = operands
    if any(register.name not in _NO_REGISTER for register in registers):
        return None
    if counts.kind is OperandKind.SYMBOLIC:
        return decode_wait(instruction.name, counts.text, target)
    if counts.kind is OperandKind.IMMEDIATE and counts.value is not None:
        return decode_wait(instruction.name, counts.value, target)
    return None
