"""Where masks are kept: registers, stack slots, and single lanes of the VGPRs that scalars are spilled to."""

from collections.abc import Iterable
from functools import lru_cache

from amdgpu_ls.analysis.lane_modes.exec_writes import is_exec
from amdgpu_ls.analysis.lane_modes.lanes import ALL, EMPTY, Lanes, union
from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.syntax.mir.operand import Operand, OperandKind

State = dict[str, Lanes]
"""By `EXEC`, virtual register, 32-bit register, stack slot or lane (`$vgpr0[3]`). The unknown is absent."""

EXEC = "exec"
_ALL_ONES = (-1, 2**32 - 1, 2**64 - 1)
_LANE_WRITES = ("V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR")
_LANE_READS = ("V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR")


def is_all_ones(operand: Operand) -> bool:
    return operand.kind is OperandKind.IMMEDIATE and operand.value in _ALL_ONES


@lru_cache(maxsize=1 << 12)
def keys_of(operand: Operand) -> tuple[str, ...]:
    return () if is_exec(operand) else tuple([key for key, _ in operand.parts])


def value_of(operand: Operand, state: State) -> Lanes | None:
    if is_exec(operand):
        return state[EXEC]
    if operand.parts and not operand.is_undef:
        low, *others = map(state.get, keys_of(operand))
        return low if others.count(low) == len(others) else union(low, others[0])
    if operand.kind is OperandKind.IMMEDIATE:
        return EMPTY if operand.value == 0 else ALL if is_all_ones(operand) else None
    return None


def store(state: State, keys: Iterable[str], lanes: Lanes | None) -> None:
    for key in keys:
        if lanes:
            state[key] = lanes
        else:
            state.pop(key, None)


def copy_lanes(state: State, source: str, target: str) -> None:
    """The scalars in one VGPR or stack slot replace those in another."""
    moved = {
        target + key[len(source) :]: lanes for key, lanes in state.items() if key.startswith(f"{source}[")
    }
    store(state, [key for key in state if key.startswith(f"{target}[")], None)
    state.update(moved)


def lane_written(instruction: MirInstruction) -> str:
    operands = instruction.operands
    is_write = instruction.name in _LANE_WRITES and len(operands) > 2
    return f"{operands[0].name}[{operands[2].text}]" if is_write else ""


def lane_read(instruction: MirInstruction) -> str:
    operands = instruction.operands
    is_read = instruction.name in _LANE_READS and len(operands) > 2
    return f"{operands[1].name}[{operands[2].text}]" if is_read else ""


def slot_written(instruction: MirInstruction) -> str:
    """The stack slot that its first operand is stored to."""
    is_store = instruction.opcode.may_store and instruction.operands and not instruction.operands[0].is_def
    return _slot(instruction) if is_store else ""


def slot_read(instruction: MirInstruction) -> str:
    """The stack slot that its first operand is loaded from."""
    is_load = instruction.opcode.may_load and instruction.operands and instruction.operands[0].is_def
    return _slot(instruction) if is_load else ""


def _slot(instruction: MirInstruction) -> str:
    if instruction.name.startswith("SI_SPILL_") and len(instruction.operands) > 1:
        return instruction.operands[1].name
    pointers = (access.pointer for access in instruction.memory)
    return next((pointer for pointer in pointers if pointer.startswith("%stack.")), "")
