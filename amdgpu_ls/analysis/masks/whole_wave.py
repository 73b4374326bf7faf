"""Where exec may have every lane on."""

from functools import cached_property

from amdgpu_ls.analysis.exec_writes import MOVES, is_exec, writes_exec
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.model.context import MachineContext

_FILLING = MOVES | {"SI_INIT_EXEC", "S_OR_B32", "S_OR_B64", "S_OR_SAVEEXEC_B32", "S_OR_SAVEEXEC_B64"}
_ALWAYS_FILLING = {"ENTER_STRICT_WWM", "SI_INIT_WHOLE_WAVE", "SI_WHOLE_WAVE_FUNC_SETUP"}
_RESTORING = (*MOVES, "S_OR_", "SI_END_CF", "EXIT_STRICT_", "S_WQM_")

_Fact = tuple[MachineInstr, bool]
"""That an instruction leaves all lanes in exec (True), or keeps them in its result (False)."""


class WholeWave:
    def __init__(self, context: MachineContext) -> None:
        self._flow = register_flow(context)
        self._ruled_out: set[_Fact] = set()
        self._confirmed: set[_Fact] = set()

    def may_hold_at(self, block: MachineBlock, index: int) -> bool:
        return bool(self._fills) and any(map(self._may_hold, self._exec_at(block, index)))

    @cached_property
    def _fills(self) -> set[MachineInstr]:
        return {
            writer
            for writer in self._flow.all_writers("$exec_lo")
            if writer.name in _ALWAYS_FILLING
            or (writer.name in _FILLING and any(each.value in (-1, 0xFFFFFFFF) for each in writer.explicit))
        }

    def _may_hold(self, start: _Fact) -> bool:
        work, seen = [start], {start}
        while work:
            fact = work.pop()
            if fact in self._confirmed or (fact[1] and fact[0] in self._fills):
                self._confirmed.add(start)
                return True
            fresh = set() if fact in self._ruled_out else set(self._sources(*fact)) - seen
            seen |= fresh
            work += fresh
        self._ruled_out |= seen
        return False

    def _exec_at(self, block: MachineBlock, index: int) -> list[_Fact]:
        return [(writer, True) for writer in self._flow.writers_at(block, index, EXEC[:1]) if writer]

    def _sources(self, instruction: MachineInstr, in_exec: bool) -> list[_Fact]:
        """A restore brings back what exec was where its mask was saved."""
        before = self._exec_at(instruction.block, instruction.index)
        if in_exec != writes_exec(instruction):
            return before
        if in_exec and not instruction.name.startswith(_RESTORING):
            return []
        if not in_exec and instruction.name.startswith(("V_", "S_AND_")):
            return []
        reads = [operand for operand in instruction.explicit if operand.registers and not operand.is_def]
        saved = [self._flow.writers(instruction, operand) for operand in reads if not is_exec(operand)]
        found = [(writer, False) for writers in saved for writer in writers if writer]
        reads_exec = any(map(is_exec, reads)) or instruction.name == "SI_IF_BREAK"
        return found + before if reads_exec else found
