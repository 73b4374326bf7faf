"""Which lanes exec holds at each instruction of lowered MIR, read off the writes to it.

Masks are followed through copies, scalar logic, phis and spills. A copy of exec holds the lanes of the mode
that it was made in, so one made in WQM is no live mask, whatever the code takes it for.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.analysis.exec_writes import (
    EXEC_BRANCHES,
    is_move,
    operation_of,
    restores_exec,
    saves_exec,
    sets_exec,
)
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.spill_places import lane_read, lane_written, slot_read, slot_written
from amdgpu_ls.analysis.wqm.lanes import EMPTY, LIVE, Lanes, combine, either, union
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.analysis.wqm.places import (
    EXEC,
    State,
    copy_lanes,
    is_all_ones,
    keys_of,
    store,
    value_of,
)
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

_STRICT_ENTRIES = {"ENTER_STRICT_WQM": Mode.STRICT_WQM, "ENTER_STRICT_WWM": Mode.STRICT_WWM}
_VECTOR_COPIES = ("COPY", "WWM_COPY", "V_MOV_B32_e32")
_STRUCTURED = ("SI_IF", "SI_ELSE", "SI_IF_BREAK", "SI_LOOP", "SI_END_CF")


@analysis
def exec_contents(context: MachineContext) -> dict[MachineInstr, Lanes]:
    """Exec just before each instruction. Where it is left out, only live lanes are on."""
    if not any(map(_may_add_lanes, context.function.instructions)):
        return {}
    return _Reader(context).read()


def return_to_exact(context: MachineContext, instruction: MachineInstr) -> MachineInstr | None:
    """The nearest instruction above an exact one that runs in another mode: the one that ends that mode."""
    contents, blocks, seen = exec_contents(context), [instruction.block], {instruction.block}
    for block in blocks:
        above = block.instructions[: instruction.index] if block is instruction.block else block.instructions
        if found := next((each for each in reversed(above) if each in contents), None):
            return found
        blocks += [each for each in block.predecessors if each not in seen]
        seen.update(block.predecessors)
    return None


def _may_add_lanes(instruction: MachineInstr) -> bool:
    operation = operation_of(instruction.name)
    return operation == "WQM" or (
        sets_exec(instruction) and (operation == "NOT" or _has_all_ones(instruction))
    )


def _has_all_ones(instruction: MachineInstr) -> bool:
    return any(map(is_all_ones, instruction.operands))


class _Reader:
    def __init__(self, context: MachineContext) -> None:
        self.function = context.function
        self.convention = context.calling_convention
        self.flow = register_flow(context)
        self.unsure = context.function.opaque_blocks
        self.steps = _steps_towards_exec(self.function)
        self.spill_registers = {
            each.operands[1].name for steps in self.steps.values() for each in steps if lane_read(each)
        }
        self.brackets: dict[MachineInstr, bool] = {}
        self.stretches: dict[MachineBlock, list[tuple[int, Lanes]]] = {}
        """Where each run of instructions with one exec stops, and that exec."""

    def read(self) -> dict[MachineInstr, Lanes]:
        contents: dict[MachineInstr, Lanes] = {}
        for block in solve_forward(self.function, {EXEC: LIVE}, self.through, _join, _along):
            start = 0
            for stop, lanes in self.stretches[block]:
                if lanes.mode is not Mode.EXACT:
                    contents |= dict.fromkeys(block.instructions[start:stop], lanes)
                start = stop
        return contents

    def through(self, block: MachineBlock, at_top: State) -> State:
        """The solver's last visit to a block has the final state, so what that records stands."""
        state = self.enter(block, at_top)
        stretches = self.stretches[block] = []
        for instruction in self.steps[block]:
            stretches.append((instruction.index + 1, state[EXEC]))
            self.step(instruction, state)
        stretches.append((len(block.instructions), state[EXEC]))
        return state

    def enter(self, block: MachineBlock, at_top: State) -> State:
        if block in self.unsure:
            return {EXEC: at_top[EXEC].doubted()}
        state = dict(at_top)
        for instruction in self.steps[block]:
            if instruction.name == "SI_ELSE":  # it brings its lanes back at the top of the block
                self.set_exec(instruction, union(state[EXEC], _sources(instruction, state)[0]), state)
        return state

    def step(self, instruction: MachineInstr, state: State) -> None:
        if instruction.is_phi:
            return  # done on the edges
        if _spills(instruction, state):
            return
        before, result = state[EXEC], self.result(instruction, state)
        for operand in instruction.defs:
            if not operand.is_implicit:
                store(state, keys_of(operand), None if operand.subregister else result)
                self.overwrite_lanes(instruction, operand, state)
            elif not is_move(instruction) and not lane_read(instruction):  # theirs name a super-register
                store(state, keys_of(operand), result if _compares(instruction) else None)
        if sets_exec(instruction):
            self.set_exec(instruction, result, state)
        if (saves_exec(instruction) or instruction.name in _STRICT_ENTRIES) and instruction.operands:
            store(state, keys_of(instruction.operands[0]), before)
        if not instruction.is_known or instruction.block in self.unsure or _hides_exec_write(instruction):
            state[EXEC] = state[EXEC].doubted()

    def overwrite_lanes(self, instruction: MachineInstr, result: Operand, state: State) -> None:
        for key in self.spill_registers.intersection(keys_of(result)):
            is_copy = instruction.name in _VECTOR_COPIES and len(instruction.operands) > 1
            source = instruction.operands[1].name if is_copy else slot_read(instruction)
            copy_lanes(state, source, key)

    def result(self, instruction: MachineInstr, state: State) -> Lanes | None:
        name, operation, current = instruction.name, operation_of(instruction.name), state[EXEC]
        if place := lane_read(instruction) or slot_read(instruction):
            return state.get(place)
        if name in _STRICT_ENTRIES:
            return Lanes(_STRICT_ENTRIES[name], origin=instruction)
        if name == "IMPLICIT_DEF":
            return EMPTY
        if _compares(instruction) or name in ("SI_IF", "SI_ELSE", "SI_LOOP"):
            return current.without_inverse()
        first, second = _sources(instruction, state)
        if is_move(instruction):
            return first
        if operation == "WQM":
            is_strict = sets_exec(instruction) and self.is_bracketed(instruction)
            return Lanes(Mode.STRICT_WQM if is_strict else Mode.WQM, origin=instruction)
        if name == "SI_END_CF":
            return union(current, first)
        if name == "SI_IF_BREAK":
            return union(current, second)
        return combine(operation, first, current if "EXEC_" in name else second)

    def set_exec(self, write: MachineInstr, lanes: Lanes | None, state: State) -> None:
        if self.initialises(write):
            lanes = LIVE
        elif lanes is None:
            lanes = state[EXEC].doubted()
        elif lanes.is_empty:  # with no lane on, the mode goes on for whatever rejoins
            lanes = state[EXEC].doubted() if write.block.successors else LIVE
        elif lanes.origin is None and lanes.mode is not Mode.EXACT:
            lanes = lanes._replace(origin=write)
        state[EXEC] = lanes

    def initialises(self, write: MachineInstr) -> bool:
        """Whether it chooses the live lanes, as the `init.exec` family and a whole-wave function do."""
        name, explicit = write.name, write.explicit
        if name.startswith(("S_BFM_", "S_CMOV_")):
            return True
        if len(explicit) != 2 or explicit[1].kind is not OperandKind.IMMEDIATE or explicit[1].value == 0:
            return False
        if is_move(write):
            is_whole_wave = self.convention == "amdgpu_gfx_whole_wave"
            return is_whole_wave or not (_has_all_ones(write) and self.is_bracketed(write))
        return name.startswith("S_OR_SAVEEXEC") and self.is_at_start(write) and not self.is_bracketed(write)

    def is_at_start(self, write: MachineInstr) -> bool:
        """Where `init.whole.wave` goes. Only in a chain function does a prologue come before it."""
        if write.block.index or self.convention == "amdgpu_ps":
            return False
        above = islice(write.block.instructions, write.index)
        return "chain" in self.convention or not any(
            each.opcode.is_valu or each.opcode.is_vmem for each in above
        )

    def is_bracketed(self, write: MachineInstr) -> bool:
        """Whether exec is saved just before this write, and later put back as it was."""
        if write not in self.brackets:
            above = (write.block.instructions[index] for index in range(write.index, -1, -1))
            save = next(
                (each for each in above if saves_exec(each) or (sets_exec(each) and each is not write)), write
            )
            self.brackets[write] = saves_exec(save) and self.is_put_back(save)
        return self.brackets[write]

    def is_put_back(self, save: MachineInstr) -> bool:
        """A copy of the live mask is spilled too, so a spill tells only for the save of whole-wave code."""
        spill_tells = sets_exec(save) and "chain" not in self.convention
        readers = self.flow.readers_from(save.block, save.index + 1, save.operands[0].registers[:1])
        return any(
            restores_exec(each) or (spill_tells and (lane_written(each) or slot_written(each)))
            for each in readers
        )


def _steps_towards_exec(function: MachineFunction) -> defaultdict[MachineBlock, list[MachineInstr]]:
    """The instructions that write exec, or a place from which a mask may get there."""
    writers = defaultdict(list)
    for instruction in function.instructions:
        if instruction.name != "BUNDLE":
            for key in _keys_written(instruction):
                writers[key].append(instruction)
    work, found = [EXEC], set()
    while work:
        for instruction in writers.pop(work.pop(), ()):
            if instruction not in found:
                found.add(instruction)
                work += _keys_read(instruction)
    steps = defaultdict(list)
    for instruction in sorted(found, key=lambda instruction: instruction.index):
        steps[instruction.block].append(instruction)
    return steps


def _keys_written(instruction: MachineInstr) -> Iterator[str]:
    if sets_exec(instruction) or not instruction.is_known or _hides_exec_write(instruction):
        yield EXEC
    if slot := slot_written(instruction):
        yield slot
    for operand in instruction.defs:
        yield from keys_of(operand)


def _keys_read(instruction: MachineInstr) -> list[str]:
    name = instruction.name
    if slot := slot_read(instruction):
        return [slot]
    is_spill = lane_read(instruction) or lane_written(instruction) or slot_written(instruction)
    is_copy = is_move(instruction) or instruction.is_phi or name in _VECTOR_COPIES
    if is_spill or is_copy or operation_of(name) or name in _STRUCTURED:
        return [key for operand in instruction.uses for key in keys_of(operand)]
    return []


def _spills(instruction: MachineInstr, state: State) -> bool:
    """Carries the instruction out if it puts a register into a lane or a stack slot."""
    if lane := lane_written(instruction):
        store(state, [lane], value_of(instruction.operands[1], state))
    elif slot := slot_written(instruction):
        store(state, [slot], value_of(instruction.operands[0], state))
        copy_lanes(state, instruction.operands[0].name, slot)
    else:
        return False
    return True


def _hides_exec_write(instruction: MachineInstr) -> bool:
    return instruction.is_inline_asm and any("exec" in operand.text for operand in instruction.operands[:1])


def _compares(instruction: MachineInstr) -> bool:
    return instruction.name.startswith("V_CMP")


def _sources(instruction: MachineInstr, state: State) -> tuple[Lanes | None, Lanes | None]:
    values = [value_of(each, state) for each in instruction.explicit if not each.is_def]
    first, second, *_ = *values, None, None
    return first, second


def _join(first: State, second: State) -> State:
    return {
        key: lanes if lanes is other else either(lanes, other)
        for key, lanes in first.items()
        if (other := second.get(key))
    }


def _along(source: MachineBlock, target: MachineBlock, leaving: State) -> State:
    state = dict(leaving)
    if _has_no_lane_on(source, target):
        state[EXEC] = state[EXEC].doubted()
    for phi in target.instructions:
        if not phi.is_phi:
            break
        for value, block in phi.incoming:
            if block.name == source.name:
                store(state, keys_of(phi.operands[0]), value_of(value, leaving))
    return state


def _has_no_lane_on(source: MachineBlock, target: MachineBlock) -> bool:
    """Whether the edge is taken only when exec is zero."""
    if len(source.successors) != 2:
        return False
    for branch in source.instructions[-2:]:
        if branch.name in EXEC_BRANCHES and branch.operands:
            return (branch.operands[0].name == target.name) == (branch.name == "S_CBRANCH_EXECZ")
    return False
