"""Repairs to code whose lane modes are already lowered. Each gives None where it would not be safe."""

from functools import cached_property

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.analysis.wqm.mir_code import mir_code
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import copies_exec, masked_with, removes_lanes, sets_exec_by
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import NOTHING
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.wave import Wave


class Repairs:
    def __init__(self, context: MachineContext) -> None:
        self._context, self._graph, self._code = context, value_graph(context.function), mir_code(context)
        self._can_move: dict[MachineInstr, bool] = {}

    def save_live_mask_earlier(self, copy: MachineInstr) -> Rewrite | None:
        """Move a copy of exec above the `S_WQM` before it."""
        if self._enter and copy not in self._can_move:
            self._can_move[copy] = self._is_movable(copy, self._enter)
        if self._enter is None or not self._can_move[copy]:
            return None
        rewrite = Rewrite()
        rewrite.move(copy, self._enter)
        rewrite.because(copy, "above the switch to WQM, exec holds only live lanes")
        return rewrite

    def run_in_exact_mode(self, store: MachineInstr) -> Rewrite | None:
        """AND the saved live mask into exec, and return to WQM afterwards if other code may count on it."""
        save = self._save
        if not save or store.bundle or self._code.is_scc_live(store.block, store.index):
            return None
        live, rewrite = save.operands[0], Rewrite()
        if not self._holds_live_mask(save, store):
            return None
        if self._only_exact_code_follows(store):
            rewrite.insert_before(
                store, self._wave.logic(self._wave.exec, "AND", self._wave.exec, live.spelling)
            )
        elif live.is_virtual and not store.opcode.is_terminator:
            saved = self._wave.fresh("wqm_exec")
            rewrite.insert_before(store, self._wave.save_exec(saved, "AND", live.spelling))
            rewrite.insert_after(store, f"{self._wave.exec} = COPY {saved}")
        else:
            return None
        rewrite.because(store, f"`{live.spelling}` holds the live lanes")
        return rewrite

    def _is_movable(self, copy: MachineInstr, enter: MachineInstr) -> bool:
        """If nothing in between minds, and all that the copy is used for is leaving WQM."""
        block, mask = copy.block, copy.operands[0]
        if block is not enter.block or copy.bundle or enter.bundle:
            return False
        between = block.instructions[enter.index + 1 : copy.index]
        # A load that is still in flight to the register would overwrite the copy.
        loads = [each for each in block.instructions[: enter.index] if each.opcode.may_load]
        return (
            not any(each.writes_exec for each in between)
            and not any(_may_touch(each, mask) for each in (*loads, *between))
            and all(map(masked_with, self._graph.users_after(copy, mask.registers)))
        )

    def _holds_live_mask(self, save: MachineInstr, store: MachineInstr) -> bool:
        """Only kills may have changed it, and reading it must not contradict `killed` or `liveins`."""
        live = save.operands[0]
        writers = self._graph.defs_at(store.block, store.index, live.registers)
        if not all(each is save or (each and _updates(each, live)) for each in writers):
            return False
        if not self._is_marked_killed and (live.is_virtual or store.block is save.block):
            return True
        return self._graph.is_live_at(store.block, store.index, live.registers)

    def _only_exact_code_follows(self, store: MachineInstr) -> bool:
        block = store.block
        later = (block.instructions[index] for index in range(store.index + 1, len(block.instructions)))
        return not any(below.instructions or below.successors for below in block.successors) and all(
            each.opcode.disables_wqm or each.opcode.is_return or not self._code.follows_exec(each)
            for each in later
        )

    @cached_property
    def _enter(self) -> MachineInstr | None:
        """The write that first takes the entry block out of exact mode, if it is an `S_WQM`."""
        entry, contents = self._context.function.blocks[0], exec_contents(self._context)
        origin = next((contents[each].origin for each in entry.instructions if each in contents), None)
        return origin if origin and sets_exec_by(origin, Op.WQM) and not entry.predecessors else None

    @cached_property
    def _save(self) -> MachineInstr | None:
        """The copy of exec above that `S_WQM`, unless a kill leaves the live mask in another register."""
        above = self._enter.block.instructions[: self._enter.index] if self._enter else []
        start = max((each.index for each in above if each.writes_exec), default=0)
        save = next(filter(copies_exec, above[start:]), None)
        if save is None or save.operands[0].is_dead:
            return None
        live = save.operands[0]
        readers = self._graph.users_after(save, live.registers)
        is_superseded = any(removes_lanes(each) and not _updates(each, live) for each in readers)
        return None if is_superseded else save

    @cached_property
    def _is_marked_killed(self) -> bool:
        parts = self._save.operands[0].registers if self._save else NOTHING
        uses = (operand for each in self._context.function.instructions for operand in each.operands)
        return any((operand.is_killed or operand.is_dead) and operand.overlaps(parts) for operand in uses)

    @cached_property
    def _wave(self) -> Wave:
        return Wave(self._context)


@analysis
def repairs(context: MachineContext) -> Repairs:
    return Repairs(context)


def _updates(instruction: MachineInstr, live: Operand) -> bool:
    """As a kill does."""
    names = [operand.name for operand in instruction.operands[:2]]
    return removes_lanes(instruction) and names == [live.name, live.name]


def _may_touch(instruction: MachineInstr, register: Operand) -> bool:
    is_opaque = instruction.opcode.is_call or not instruction.is_known
    return is_opaque or any(operand.overlaps(register.registers) for operand in instruction.operands)
