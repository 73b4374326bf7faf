"""Follows one 32-bit word of a register through copies, phis and register sequences."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.exec_writes import MOVES, is_exec, writes_exec
from amdgpu_ls.analysis.register_flow import RegisterFlow, Writer
from amdgpu_ls.isa.registers import subregister
from amdgpu_ls.machine.banks import bits_of
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegisterSet, RegUnit

_COPIES = MOVES | {"S_MOV_B64_IMM_PSEUDO", "WQM", "SOFT_WQM", "EXIT_STRICT_WWM", "EXIT_STRICT_WQM"}


class Read(NamedTuple):
    """One word of an operand, as it is just above `block.instructions[place]`."""

    operand: Operand
    word: int
    block: MachineBlock
    place: int

    @classmethod
    def by(cls, reader: MachineInstr, operand: Operand, word: int = 0) -> "Read":
        return cls(operand, word, reader.block, reader.index)

    @property
    def part(self) -> RegUnit | None:
        return word_of(self.operand, self.word)

    def writers(self, flow: RegisterFlow) -> list[Writer]:
        part = self.part
        return flow.writers_at(self.block, self.place, (part,)) if part and not self.operand.is_undef else []


def word_of(operand: Operand, word: int) -> RegUnit | None:
    if not operand.is_virtual:
        return operand.registers[word] if word < len(operand.registers) else None
    index = subregister(operand.subregister) if operand.subregister else None
    if index and word * 32 >= index.bits:
        return None
    return operand.name, 3 << 2 * word + (index.offset // 16 if index else 0)


def word_in(operand: Operand, part: RegUnit) -> int | None:
    """Which of the operand's words this is."""
    if not operand.overlaps(RegisterSet([part])):
        return None
    if not operand.is_virtual:
        return [key for key, _ in operand.registers].index(part[0])
    index = subregister(operand.subregister) if operand.subregister else None
    return max(part[1].bit_length() - 2 - (index.offset // 16 if index else 0), 0) // 2


def result_word(writer: MachineInstr, part: RegUnit) -> tuple[Operand, int] | None:
    """The operand through which an instruction writes a word, and the word's place in it."""
    words = ((operand, word_in(operand, part)) for operand in writer.defs)
    return next(((operand, word) for operand, word in words if word is not None), None)


def copied_from(function: MachineFunction, writer: MachineInstr, part: RegUnit) -> list[Read] | None:
    """Where a word comes from, or None unless the writer only passes it on."""
    operands = writer.explicit
    word = word_in(operands[0], part) if len(operands) > 1 and operands[0].is_def else None
    if word is None:
        return None
    if writer.name in _COPIES:
        return [Read.by(writer, operands[1], word)]
    if writer.name == "G_MERGE_VALUES" and len(operands) == 3 and operands[0].type == "s64":
        return [Read.by(writer, each) for each in operands[1 + word : 2 + word]]
    pairs = list(zip(operands[1::2], operands[2::2], strict=False))
    if writer.is_phi:
        blocks = [(value, function.blocks_by_name.get(label.name)) for value, label in pairs]
        return [Read(value, word, block, len(block.instructions)) for value, block in blocks if block]
    if writer.name == "INSERT_SUBREG" and len(operands) == 4:
        inserted = _placed(writer, [(operands[2], operands[3])], word)
        return inserted if inserted != [] else [Read.by(writer, operands[1], word)]
    return _placed(writer, pairs, word) if writer.name == "REG_SEQUENCE" else None


def _placed(writer: MachineInstr, pairs: list[tuple[Operand, Operand]], word: int) -> list[Read] | None:
    for value, name in pairs:
        if (index := subregister(name.name) if name.name else None) is None:
            return None
        if index.offset <= word * 32 < index.offset + index.bits:
            return [Read.by(writer, value, word - index.offset // 32)]
    return []


def copied_to(function: MachineFunction, reader: MachineInstr, part: RegUnit) -> list[RegUnit] | None:
    """Where a word goes, or None unless the reader only passes it on."""
    if not reader.defs:
        return None
    result, found = reader.defs[0], []
    for word in range(max(bits_of(function, result) // 32, 1)):
        target = word_of(result, word)
        if target is None or (sources := copied_from(function, reader, target)) is None:
            return None
        if any(source.part == part for source in sources):
            found.append(target)
    return found


def origins(function: MachineFunction, flow: RegisterFlow, start: Read) -> Iterator[tuple[Read, Writer]]:
    """What computes a word, behind any copies. None for a constant, exec, a live-in or no value at all."""
    work, seen = [start], set()
    while work:
        read = work.pop()
        part = read.part
        writers = [] if part is None or is_exec(read.operand) else read.writers(flow)
        for writer in writers or [None]:
            if writer is None or part is None or (sources := copied_from(function, writer, part)) is None:
                yield read, writer
            elif (writer, part) not in seen:
                seen.add((writer, part))
                work += sources


def consumers(
    function: MachineFunction, flow: RegisterFlow, writer: MachineInstr, part: RegUnit
) -> Iterator[tuple[MachineInstr, RegUnit]]:
    """What reads a word that is there after `writer`, behind any copies. A copy into exec is one too."""
    work, seen = [(writer, part)], {(writer, part)}
    while work:
        writer, part = work.pop()
        for reader in flow.readers_from(writer.block, writer.index + 1, (part,)):
            targets = None if writes_exec(reader) else copied_to(function, reader, part)
            if targets is None:
                yield reader, part
            fresh = [(reader, target) for target in targets or () if (reader, target) not in seen]
            seen.update(fresh)
            work += fresh
