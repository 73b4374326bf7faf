"""The stack slot, or the lane of a VGPR, that an instruction spills to or reloads from. "" for none."""

from amdgpu_ls.machine.instruction import MachineInstr

LANE_WRITES = ("V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR")
LANE_READS = ("V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR")


def lane_written(instruction: MachineInstr) -> str:
    operands = instruction.operands
    is_write = instruction.name in LANE_WRITES and len(operands) > 2
    return f"{operands[0].name}[{operands[2].text}]" if is_write else ""


def lane_read(instruction: MachineInstr) -> str:
    operands = instruction.operands
    is_read = instruction.name in LANE_READS and len(operands) > 2
    return f"{operands[1].name}[{operands[2].text}]" if is_read else ""


def slot_written(instruction: MachineInstr) -> str:
    """The stack slot that its first operand is stored to."""
    is_store = instruction.opcode.may_store and instruction.operands and not instruction.operands[0].is_def
    return _slot(instruction) if is_store else ""


def slot_read(instruction: MachineInstr) -> str:
    """The stack slot that its first operand is loaded from."""
    is_load = instruction.opcode.may_load and instruction.operands and instruction.operands[0].is_def
    return _slot(instruction) if is_load else ""


def _slot(instruction: MachineInstr) -> str:
    if instruction.name.startswith("SI_SPILL_") and len(instruction.operands) > 1:
        return instruction.operands[1].name
    pointers = (access.pointer for access in instruction.memory)
    return next((pointer for pointer in pointers if pointer.startswith("%stack.")), "")
