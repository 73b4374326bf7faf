"""Where masks are kept: registers, stack slots, and single lanes of the VGPRs that scalars are spilled to."""

from collections.abc import Iterable
from functools import lru_cache

from amdgpu_ls.analysis.exec_writes import is_exec
from amdgpu_ls.analysis.wqm.lanes import ALL, EMPTY, Lanes, union
from amdgpu_ls.machine.operands import Operand, OperandKind

State = dict[str, Lanes]
"""By `EXEC`, virtual register, 32-bit register, stack slot or lane (`$vgpr0[3]`). The unknown is absent."""

EXEC = "exec"
_ALL_ONES = (-1, 2**32 - 1, 2**64 - 1)


def is_all_ones(operand: Operand) -> bool:
    return operand.kind is OperandKind.IMMEDIATE and operand.value in _ALL_ONES


@lru_cache(maxsize=1 << 12)
def keys_of(operand: Operand) -> tuple[str, ...]:
    return () if is_exec(operand) else tuple([key for key, _ in operand.registers])


def value_of(operand: Operand, state: State) -> Lanes | None:
    if is_exec(operand):
        return state[EXEC]
    if operand.registers and not operand.is_undef:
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
