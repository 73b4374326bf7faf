"""Proves that a wave never leaves a loop.

The path through a loop follows from the registers that its branches depend on. If a wave comes round with
those as they were, and none of them is loaded or set from outside, it will do so for ever.
"""

from collections import Counter

import numpy as np

from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import Array, Flags, in_any_lane
from amdgpu_ls.machine.banks import is_scalar
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.machine.waves import Waves

ENDLESS_LOOP = "endless loop"
_ENDS_WAVE = families.Family(families.EARLY_TERMINATE, families.DROPS_LANES)
_TURNS_BETWEEN_LOOKS = 12
_REACHES_UNNAMED = families.Family(families.INDEXED, families.SETS_INDEX_MODE, families.INLINE_ASM)


class EndlessLoops:
    """For one call of a function."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._last: dict[Cycle[MachineInstr], tuple[Flags, dict[object, Array]]] = {}
        """For each loop, the waves that are in it, and what they had when they were last looked at."""
        self._turns: Counter[Cycle[MachineInstr]] = Counter()

    def enter(self, waves: Waves, block: MachineBlock) -> None:
        """Ends the running waves that are caught, with an event."""
        cycles, running = cycles_of(self._function), waves.running
        for left, (inside, state) in self._last.items():
            if not cycles.contains(left, block):
                self._last[left] = inside & ~running, state
        cycle = cycles.innermost.get(block)
        if cycle is None or cycle.header is not block:
            return
        self._turns[cycle] += 1
        if self._turns[cycle] % _TURNS_BETWEEN_LOOKS or (names := _deciding(self._function)[cycle]) is None:
            return
        now, (inside, before) = waves.words_of(names), self._last.get(cycle, (running & False, {}))
        caught = inside & running & (now.keys() == before.keys())
        for key in now.keys() & before.keys():
            caught = caught & ~in_any_lane(now[key] != before[key])
        kept = {key: np.where(running[:, None], word, before.get(key, word)) for key, word in now.items()}
        self._last[cycle] = inside & (now.keys() == before.keys()) | running, kept
        if caught.any():
            waves.at = block.instructions[0] if block.instructions else waves.at
            on = waves.exec | ~in_any_lane(waves.exec)[:, None] & waves.launch.lanes
            waves.observe(ENDLESS_LOOP, [], on & caught[:, None])
            waves.end(caught)


@analysis
def _deciding(function: MachineFunction) -> dict[Cycle[MachineInstr], set[str] | None]:
    return {cycle: _registers(function, cycle) for cycle in cycles_of(function).all}


def _registers(function: MachineFunction, cycle: Cycle[MachineInstr]) -> set[str] | None:
    """None if they do not settle the path. Any write of a vector may live on, in lanes that were off."""
    graph, code = (
        value_graph(function),
        {each for block in cycles_of(function).blocks(cycle) for each in block.instructions},
    )
    if any(each.opcode.is_call or each.name in _REACHES_UNNAMED for each in code):
        return None
    names = {name for name, _ in EXEC}
    work = [each for each in code if each.opcode.is_terminator or each.writes_exec or each.name in _ENDS_WAVE]
    seen = set(work)
    while work:
        if _takes_from_outside(reader := work.pop()):
            return None
        for operand in reader.uses:
            own = {name for name, _ in operand.registers}
            is_whole = is_scalar(function, operand)
            if not is_whole or operand.is_virtual or graph.is_live_at(cycle.header, 0, operand.registers):
                names |= own
            writers = (
                graph.reaching_defs(reader, operand)
                if is_whole
                else [each for name in own for each in graph.all_defs(name)]
            )
            work += (new := code.intersection(writers) - seen)
            seen |= new
    return names


def _takes_from_outside(instruction: MachineInstr) -> bool:
    """The pseudos of control flow claim to touch memory, only to stay in their places."""
    traits = instruction.opcode
    is_memory = traits.is_vmem or traits.is_smrd or traits.is_ds or (traits.is_spill and traits.may_load)
    is_plain = bool(instruction.effect) or traits.is_branch or instruction.name in _ENDS_WAVE
    return is_memory or (not is_plain and (traits.may_load or traits.has_side_effects))
