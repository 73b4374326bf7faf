"""Whether a write of exec lasts, or is undone from a copy that was saved just before it."""

from amdgpu_ls.analysis.values.copy_tracing import Value, consumers
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import (
    constant_exec,
    obeys_exec,
    restores_exec,
    saved_exec,
    sets_exec_by,
)
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr

_CHOOSES_LANES = families.Family(
    families.INIT_EXEC, families.WHOLE_WAVE_SETUP, families.BIT_FIELD_MASK, families.CONDITIONAL_MOVE
)


def is_judged_by_its_block(write: MachineInstr) -> bool:
    """Whether what this write of exec means depends on the code around it."""
    return bool(constant_exec(write)) or sets_exec_by(write, Op.WQM)


def chooses_live_lanes(function: MachineFunction, convention: str, write: MachineInstr) -> bool:
    """Whether the lanes that a write of exec turns on are all the function's own from then on."""
    if write.name in _CHOOSES_LANES:
        return True
    if not (lanes := constant_exec(write)) or write.name in families.ENTER_STRICT:
        return False
    if not sets_exec_by(write, Op.OR):
        return lanes != -1 or convention == "amdgpu_gfx_whole_wave" or not is_temporary(function, write)
    # That leaves `init.whole.wave`, lowered. Only in a chain function does a prologue come before it.
    above = write.block.instructions[: write.index] if "chain" not in convention else []
    is_at_start = write.block.index == 0 and not any(
        each.opcode.is_valu or each.opcode.is_vmem for each in above
    )
    return is_at_start and convention != "amdgpu_ps" and not is_temporary(function, write)


def is_temporary(function: MachineFunction, write: MachineInstr) -> bool:
    """Whether exec is saved just before this write, and later put back."""
    code = write.block.instructions
    for index in range(write.index, -1, -1):
        if saved_exec(code[index]):
            users = users_of_save(function, code[index])
            return any(restores_exec(each) or _ends_in_wqm(write, each) for each in users)
        if code[index].writes_exec and index < write.index:
            break
    return False


def _ends_in_wqm(write: MachineInstr, user: MachineInstr) -> bool:
    """Whether code in a constant's lanes ends by a switch straight to the quads of the saved mask."""
    if not (constant_exec(write) and user.block is write.block and sets_exec_by(user, Op.WQM)):
        return False
    return any(map(obeys_exec, write.block.instructions[write.index : user.index]))


def users_of_save(function: MachineFunction, save: MachineInstr) -> list[MachineInstr]:
    word = (saved := saved_exec(save)) and saved.word(0)
    return [each for each, _ in consumers(value_graph(function), Value(save, word))] if word else []
