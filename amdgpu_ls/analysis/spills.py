"""Follows a scalar from its reload back to its spill, through stack slots and the lanes of a VGPR."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from amdgpu_ls.analysis.register_flow import RegisterFlow
from amdgpu_ls.analysis.spill_places import LANE_READS, LANE_WRITES, slot_read, slot_written
from amdgpu_ls.analysis.words import Read, word_in
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegUnit

_HOLDER_COPIES = ("COPY", "WWM_COPY", "V_MOV_B32_e32", "V_ACCVGPR_READ_B32_e64", "V_ACCVGPR_WRITE_B32_e64")


class Spills:
    def __init__(self, function: MachineFunction, flow: RegisterFlow) -> None:
        self._function, self._flow = function, flow

    def sources(self, reload: MachineInstr, part: RegUnit) -> list[Read]:
        """What was put where it reads this word, on the paths where that is known."""
        operands = reload.explicit
        if not operands or (word := word_in(operands[0], part)) is None:
            return []
        if reload.name.startswith("SI_SPILL_S") and slot_read(reload):
            return [Read.by(spill, spill.operands[0], word) for spill in self._stores_read_by(reload)]
        if reload.name in LANE_READS and len(operands) == 3 and operands[2].value is not None:
            return list(self._in_lane(reload, operands[1], operands[2].value))
        return []

    def _in_lane(self, reload: MachineInstr, holder: Operand, lane: int) -> Iterator[Read]:
        work, seen = [(reload, holder)], set()
        while work:
            below, holder = work.pop()
            for writer in self._flow.writers_at(below.block, below.index, holder.registers):
                if writer is None or writer in seen:
                    continue
                seen.add(writer)
                operands = writer.explicit
                if writer.name in LANE_WRITES and len(operands) > 2:
                    if operands[2].value == lane:
                        yield Read.by(writer, operands[1])
                    elif operands[2].value is not None:
                        work.append((writer, holder))
                elif writer.name in _HOLDER_COPIES and len(operands) > 1:
                    work.append((writer, operands[1]))
                elif slot_read(writer):
                    work += [(spill, spill.operands[0]) for spill in self._stores_read_by(writer)]

    def _stores_read_by(self, reload: MachineInstr) -> Iterator[MachineInstr]:
        stores = self._stores.get(slot_read(reload), {})
        work, seen = [(reload.block, reload.index)], set[MachineBlock]()
        while work:
            block, end = work.pop()
            if above := [store for store in stores.get(block, ()) if store.index < end]:
                yield above[-1]
                continue
            fresh = [source for source in block.predecessors if source not in seen]
            seen.update(fresh)
            work += [(source, len(source.instructions)) for source in fresh]

    @cached_property
    def _stores(self) -> dict[str, dict[MachineBlock, list[MachineInstr]]]:
        found = defaultdict[str, dict[MachineBlock, list[MachineInstr]]](dict)
        for instruction in self._function.instructions:
            if slot := slot_written(instruction):
                found[slot].setdefault(instruction.block, []).append(instruction)
        return found
