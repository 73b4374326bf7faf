"""Moves scalar instructions to the top of their block, with what computes their operands."""

from collections.abc import Sequence

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.families import CONSTANT, MOVE, READ_LANE, Family
from amdgpu_ls.machine.banks import is_vector
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.instruction_edits import drop_kill, drop_term
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.spare_registers import is_scc_live

_PLAIN = Family(MOVE, CONSTANT, READ_LANE)


def hoist(context: MachineContext, group: Sequence[MachineInstr], above: MachineInstr) -> Rewrite | None:
    """Moves writers of exec above an earlier instruction. None if any register but exec would change."""
    last = max(group, key=lambda each: each.index)
    moved, crossed = list[MachineInstr](), list[MachineInstr]()
    for instruction in reversed(last.block.instructions[above.index : last.index + 1]):
        if instruction in group or _feeds(context, instruction, moved):
            if instruction.bundle or not (instruction in group or _is_movable(context, instruction)):
                return None
            moved.insert(0, instruction)
        elif not instruction.is_debug:
            if any(_conflict(instruction, later) for later in moved):
                return None
            crossed.append(instruction)
    if not crossed or above.bundle or not _keeps_scc(context, moved, above):
        return None
    rewrite = Rewrite()
    for instruction in moved:
        for index, operand in enumerate(instruction.operands):
            if operand.is_killed and any(_shares(operand, each.uses) for each in crossed):
                drop_kill(rewrite, instruction, index)
        if instruction.is_term_variant:
            drop_term(rewrite, instruction)
        rewrite.move(instruction, crossed[-1])
    return rewrite


def _holds_data(operand: Operand) -> bool:
    return not operand.is_exec and operand.name != "$scc"


def _shares(operand: Operand, others: Sequence[Operand]) -> bool:
    return _holds_data(operand) and any(operand.overlaps(other.registers) for other in others)


def _feeds(context: MachineContext, instruction: MachineInstr, moved: list[MachineInstr]) -> bool:
    graph = value_graph(context.function)
    reads = ((each, use) for each in moved for use in each.uses if not use.is_exec)
    return any(instruction in graph.reaching_defs(reader, use) for reader, use in reads)


def _is_movable(context: MachineContext, instruction: MachineInstr) -> bool:
    opcode = instruction.opcode
    is_pure = instruction.name in _PLAIN or (opcode.is_salu and not opcode.has_side_effects)
    return (
        is_pure
        and not any(each.is_exec for each in instruction.operands)
        and not any(is_vector(context.function, result) for result in instruction.defs)
    )


def _conflict(earlier: MachineInstr, later: MachineInstr) -> bool:
    """A wait may be what makes the later one's operands ready."""
    if earlier.name.startswith("S_WAIT"):
        return any(use.registers and _holds_data(use) for use in later.uses)
    if earlier.opcode.is_call or not earlier.is_known:
        return True
    return any(_shares(result, earlier.uses + earlier.defs) for result in later.defs)


def _keeps_scc(context: MachineContext, moved: list[MachineInstr], above: MachineInstr) -> bool:
    writers = [each for each in moved if each.writes_scc]
    graph = value_graph(context.function)
    readers = (reader for each in writers for reader in graph.users_after(each, SCC))
    return not writers or (
        not is_scc_live(context, above.block, above.index) and all(reader in moved for reader in readers)
    )
