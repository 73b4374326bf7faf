"""Which scalars of one loop change from one iteration to the next, as a lane that has left would see them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain

from amdgpu_ls.analysis.exec_writes import is_exec
from amdgpu_ls.analysis.temporal_divergence.links import ScalarLinks
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand

_MOVE = re.compile(r"COPY$|S_MOVK?_[BI]\d+")
_BITWISE = re.compile(r"S_(AND|ANDN2|OR|ORN2|XOR|XNOR|NAND|NOR|NOT|CSELECT)_B\d|G_(AND|OR|XOR)$|SI_IF_BREAK")
_SCALAR_BRANCH = re.compile(r"S_CBRANCH_[SV]CC|G_BRCOND")
_NEW_EACH_TIME = re.compile(r"S_MEM(REAL)?TIME|S_SENDMSG_RTN|GET_SHADERCYCLES")
_READS_LANE = re.compile(r"V_READ(FIRST)?LANE")
_ASM_HAS_SIDE_EFFECTS = 1


class LoopScalars:
    def __init__(self, links: ScalarLinks, blocks: list[MachineBlock]) -> None:
        """The header comes first."""
        self._links, self._header, self.blocks = links, blocks[0], set(blocks)
        self._in_order = blocks
        self.is_readable = not any(block.has_parse_error for block in blocks)
        self.writers = list(chain.from_iterable(map(links.writers_in, blocks)))

    def maybe_read_after(self) -> list[MachineInstr]:
        """The writers, less those that are plainly read only in the loop."""
        links = self._links
        blocks = (block for block in self._in_order if not links.blocks_reading(block) <= self.blocks)
        return list(chain.from_iterable(map(links.writers_in, blocks)))

    def __contains__(self, instruction: MachineInstr | None) -> bool:
        return instruction is not None and instruction.block in self.blocks

    @cached_property
    def masks(self) -> set[MachineInstr]:
        """The writers of lane masks."""
        return self._spread(filter(_makes_mask, self.writers), _is_bitwise)

    def changing(self) -> list[MachineInstr]:
        merged = self._spread(filter(self._merges, self.writers), self._keeps_idle_bits)
        seeds = [each for each in self.writers if each not in merged and self._starts_change(each)]
        # As a number, a merged mask does change.
        for mask in merged & self.masks:
            seeds += [reader for reader in self._readers(mask) if not _is_bitwise(reader)]
        changing = self._spread(seeds, lambda each: each not in merged)
        if any(_SCALAR_BRANCH.match(each.name) for each in changing):
            picks = [each for each in self.writers if each.is_phi and len(self._origins(each)) > 1]
            changing = self._spread(changing | (set(picks) - merged), lambda each: each not in merged)
        return [each for each in self.writers if each in changing]

    def _merges(self, writer: MachineInstr) -> bool:
        """Whether it builds on a mask of the iteration before, so that lanes that left keep their bit."""
        if writer.name == "SI_IF_BREAK" or _is_reload(writer):
            return True
        return writer in self.masks and self._keeps_idle_bits(writer) and self._comes_round(writer)

    def _keeps_idle_bits(self, instruction: MachineInstr) -> bool:
        """Whether the bits of lanes that are off get through it."""
        name = instruction.name
        gates = 2 if name.startswith("S_AND_") else 1 if name.startswith("S_ANDN2_") else 0
        is_gated = any(self._is_clean(instruction, gate) for gate in instruction.operands[1 : 1 + gates])
        return _is_bitwise(instruction) and not is_gated

    def _is_clean(self, reader: MachineInstr, operand: Operand) -> bool:
        writer = self._links.flow.sole_writer(reader, operand)
        return is_exec(operand) or bool(writer and writer in self and writer.name.startswith("V_CMP"))

    def _starts_change(self, writer: MachineInstr) -> bool:
        if _READS_LANE.match(writer.name):
            return self._reads_other_lane_value(writer)
        if writer.is_inline_asm:
            return any((flags.value or 0) & _ASM_HAS_SIDE_EFFECTS for flags in writer.operands[1:2])
        is_shared = any("volatile" in access.flags or access.ordering for access in writer.memory)
        return (
            is_shared
            or bool(_NEW_EACH_TIME.match(writer.name))
            or _makes_mask(writer)
            or self._is_carried(writer)
        )

    def _reads_other_lane_value(self, read: MachineInstr) -> bool:
        """The first active lane moves on as lanes leave. A fixed lane changes only if it is written."""
        vectors = [use for use in read.uses if self._links.banks.is_vector(use)]
        writers = [each for use in vectors for each in self._links.flow.writers(read, use)]
        if len(writers) == 1 and writers[0] and self._is_splat(writers[0]):
            return writers[0] in self and any(each in self for each in self._links.writers(writers[0]))
        return "FIRST" in read.name or any(each in self for each in writers)

    def _is_splat(self, writer: MachineInstr) -> bool:
        is_move = writer.name.startswith(("COPY", "V_MOV_B"))
        return is_move and not any(map(self._links.banks.is_vector, writer.uses))

    def _comes_round(self, instruction: MachineInstr) -> bool:
        """Whether it is the header's phi, or reads what is written both before the loop and in it."""
        if instruction.is_phi:
            return instruction.block is self._header or not all(
                each in self for each in self._origins(instruction)
            )
        parts = self._links.writers_by_part(instruction)
        return any(len({each in self for each in writers}) > 1 for writers in parts)

    def _is_carried(self, instruction: MachineInstr) -> bool:
        """Whether it reads one value in the first iteration and another in later ones."""
        if instruction.is_phi:
            return instruction.block is self._header and len(self._origins(instruction)) > 1
        return self._comes_round(instruction) and any(
            each in self and not _is_reload(each) for each in self._origins(instruction)
        )

    def _origins(self, instruction: MachineInstr) -> list[MachineInstr]:
        """What it reads, seen through the loop's copies and phis. Equal constants count once."""
        found = dict.fromkeys(self._links.writers(instruction))
        work, origins = list(found), dict[object, MachineInstr]()
        for writer in work:
            if writer in self and (
                writer.is_phi or (_MOVE.match(writer.name) and self._links.inputs(writer))
            ):
                fresh = dict.fromkeys(each for each in self._links.writers(writer) if each not in found)
                found |= fresh
                work += fresh
            elif not writer.name.endswith("IMPLICIT_DEF"):
                key = _constant(writer) or writer
                if key not in origins or writer not in self:
                    origins[key] = writer
        return list(origins.values())

    def _readers(self, writer: MachineInstr) -> list[MachineInstr]:
        return [
            reader
            for reader, _ in self._links.readers(writer)
            if reader in self and not reader.opcode.is_call
        ]

    def _spread(
        self, seeds: Iterable[MachineInstr], enters: Callable[[MachineInstr], bool]
    ) -> set[MachineInstr]:
        """The seeds and what reads them in the loop, as far as `enters` allows."""
        work = list(seeds)
        found = set(work)
        for writer in work:
            for reader in self._readers(writer):
                if reader not in found and enters(reader):
                    found.add(reader)
                    work.append(reader)
        return found


def _makes_mask(writer: MachineInstr) -> bool:
    if writer.opcode.is_valu:
        return not _READS_LANE.match(writer.name) and not writer.opcode.is_spill
    return any(is_exec(use) and not use.is_implicit for use in writer.uses)


def _is_bitwise(instruction: MachineInstr) -> bool:
    return instruction.is_phi or bool(_MOVE.match(instruction.name) or _BITWISE.match(instruction.name))


def _is_reload(instruction: MachineInstr) -> bool:
    """What was spilled is not followed, so it is no evidence. In late code a reload reads a fixed lane."""
    is_lane = instruction.name == "V_READLANE_B32" and not any(
        each.is_register for each in instruction.explicit[2:]
    )
    return instruction.opcode.is_spill or (is_lane and not any(each.is_virtual for each in instruction.defs))


def _constant(writer: MachineInstr) -> str:
    is_constant = (_MOVE.match(writer.name) or writer.name == "G_CONSTANT") and not writer.uses
    return writer.explicit[-1].text if is_constant and writer.explicit else ""
