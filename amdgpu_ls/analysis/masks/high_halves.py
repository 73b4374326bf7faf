"""In wave32 MIR, the 64-bit lane masks whose high half is not zero."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from amdgpu_ls.analysis.exec_writes import MOVES, is_exec, writes_exec
from amdgpu_ls.analysis.masks.ballots import is_generic_ballot
from amdgpu_ls.analysis.masks.lane_masks import is_vector_condition
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.words import (
    Read,
    consumers,
    copied_from,
    copied_to,
    origins,
    result_word,
    word_in,
    word_of,
)
from amdgpu_ls.machine.banks import bits_of
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegisterSet, RegUnit
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

_EXEC_HI, _VCC_HI = ("$exec_hi", 3), ("$vcc_hi", 3)
_UNDEFINED = ("IMPLICIT_DEF", "G_IMPLICIT_DEF")
_PAIRING = ("REG_SEQUENCE", "INSERT_SUBREG", "G_MERGE_VALUES")
_PASSES_BITS_ON = re.compile(r"S_(?:X?N?OR|NOT|N?AND|ANDN2|ORN2)_B64")


class HighHalf(NamedTuple):
    """One that is not zero, and is used."""

    at: MachineInstr
    source: Operand | None
    """The operand that reads `$exec_hi` or `$vcc_hi`. None where `at` leaves the half undefined."""
    user: MachineInstr
    mask: MachineInstr | None = None
    """What makes the low half, if that is another instruction."""


@analysis
def stray_high_halves(context: MachineContext) -> list[HighHalf]:
    if context.target.wave_size != 32 or context.function.opaque_blocks:
        return []
    search = _HighHalves(context)
    found = [half for each in context.function.instructions for half in search.at(each)]
    return [] if found and search.is_wave64_code() else found


class _HighHalves:
    def __init__(self, context: MachineContext) -> None:
        self._function, self._flow = context.function, register_flow(context)

    def is_wave64_code(self) -> bool:
        """Tests run such code under any processor, and its masks have 64 bits of their own."""
        return any(
            result.name == "$exec"
            or (is_vector_condition(each, result) and bits_of(self._function, result) == 64)
            for each in self._function.instructions
            for result in each.defs
            if not result.is_implicit
        )

    def at(self, instruction: MachineInstr) -> Iterator[HighHalf]:
        for operand in instruction.operands:
            if operand.name in ("$exec", "$exec_hi", "$vcc") and not operand.is_def:
                yield from self._read_of_high_half(instruction, operand)
        result = instruction.operands[0] if instruction.operands else None
        if result is None or not result.is_def:
            return
        if instruction.name in _PAIRING:
            if result.name in self._may_hold_mask and bits_of(self._function, result) == 64:
                yield from self._pairing(instruction, result)
        elif result.is_undef and result.subregister == "sub0":
            if result.name in self._may_hold_mask and len(self._flow.all_writers(result.name)) == 1:
                yield from self._low_half_alone(instruction, result)
        elif instruction.name == "IMPLICIT_DEF" and _low_neighbour(result) in self._may_hold_mask:
            yield from self._undefined_neighbour(instruction, result)

    @cached_property
    def _may_hold_mask(self) -> set[str]:
        """The registers that a mask is ever put or copied into. The others need no tracing."""
        copies, work = defaultdict[str, list[str]](list), ["$exec_lo"]
        for instruction in self._function.instructions:
            if instruction.name in MOVES or instruction.name in _PAIRING or instruction.is_phi:
                for key in (key for use in instruction.uses for key, _ in use.registers):
                    copies[key] += [name for result in instruction.defs for name, _ in result.registers]
            else:
                work += [each.registers[0][0] for each in instruction.defs if _makes_mask(instruction, each)]
        found = set(work)
        while work:
            fresh = set(copies.pop(work.pop(), ())) - found
            found |= fresh
            work += fresh
        return found

    def _read_of_high_half(self, reader: MachineInstr, operand: Operand) -> Iterator[HighHalf]:
        if operand.is_implicit or operand.is_undef or reader.is_debug:
            return
        mask = None
        if operand.name == "$vcc":
            mask = self._mask_in(Read.by(reader, operand))
            if mask is None or any(Read.by(reader, operand, 1).writers(self._flow)):
                return
        if user := self._user([(reader, _EXEC_HI if is_exec(operand) else _VCC_HI)]):
            yield HighHalf(reader, operand, user, mask)

    def _pairing(self, pair: MachineInstr, result: Operand) -> Iterator[HighHalf]:
        low, high = word_of(result, 0), word_of(result, 1)
        if low is None or high is None:
            return
        lows, highs = (copied_from(self._function, pair, part) for part in (low, high))
        if lows and highs is not None and all(map(self._is_undefined, highs)):
            yield from self._if_used(pair, high, self._mask_in(lows[0]))

    def _low_half_alone(self, writer: MachineInstr, result: Operand) -> Iterator[HighHalf]:
        whole = self._function.register_classes.get(result.name, "")
        if "64" in whole:
            after = Read(result, 0, writer.block, writer.index + 1)
            sources = copied_from(self._function, writer, (result.name, 3))
            mask = self._mask_in(sources[0]) if sources else writer if self._is_mask(after, writer) else None
            yield from self._if_used(writer, (result.name, 3 << 2), mask)

    def _undefined_neighbour(self, writer: MachineInstr, result: Operand) -> Iterator[HighHalf]:
        """The high word is undefined on its own, and the pair is read with a mask in the low one."""
        bits = bits_of(self._function, result)
        high = word_of(result, bits // 32 - 1) if bits in (32, 64) else None
        if high is None or (result.is_virtual and bits == 32 and not result.subregister):
            return
        for reader in self._flow.readers_from(writer.block, writer.index + 1, (high,)):
            pairs = (
                each
                for each in reader.uses
                if word_in(each, high) == 1 and bits_of(self._function, each) == 64
            )
            pair = None if reader.name in _PAIRING else next(pairs, None)
            is_sole = pair and Read.by(reader, pair, 1).writers(self._flow) == [writer]
            mask = self._mask_in(Read.by(reader, pair)) if pair and is_sole else None
            if mask and (user := self._user([(reader, high)])):
                yield HighHalf(writer, None, user, mask)
                return

    def _if_used(self, writer: MachineInstr, high: RegUnit, mask: MachineInstr | None) -> Iterator[HighHalf]:
        if mask and (user := self._user(list(consumers(self._function, self._flow, writer, high)))):
            yield HighHalf(writer, None, user, None if mask is writer else mask)

    def _is_undefined(self, read: Read) -> bool:
        return any(
            source.operand.is_undef if writer is None else writer.name in _UNDEFINED
            for source, writer in origins(self._function, self._flow, read)
        )

    def _mask_in(self, read: Read) -> MachineInstr | None:
        for source, writer in origins(self._function, self._flow, read):
            if writer is None and is_exec(source.operand) and source.place < len(source.block.instructions):
                return source.block.instructions[source.place]
            if writer and self._is_mask(source, writer):
                return writer
        return None

    def _is_mask(self, read: Read, writer: MachineInstr) -> bool:
        written = result_word(writer, read.part) if read.part else None
        return written is not None and _makes_mask(writer, written[0])

    def _user(self, work: list[tuple[MachineInstr, RegUnit]]) -> MachineInstr | None:
        """What takes a word as data. None if it goes back into exec, as a saved mask does."""
        seen, users = set(work), []
        while work:
            reader, part = work.pop()
            if writes_exec(reader):
                return None
            targets = self._passed_on(reader, part)
            if targets is None and _observes(reader, part):
                users.append(reader)
            for target in targets or ():
                fresh = set(consumers(self._function, self._flow, reader, target)) - seen
                seen |= fresh
                work += fresh
        return min(users, key=lambda user: user.line, default=None)

    def _passed_on(self, reader: MachineInstr, part: RegUnit) -> list[RegUnit] | None:
        if not _PASSES_BITS_ON.fullmatch(reader.name) or not reader.defs:
            return copied_to(self._function, reader, part)
        highs = [Read.by(reader, each, 1) for each in reader.explicit[1:]]
        sources = (source for read in highs for source, _ in origins(self._function, self._flow, read))
        if "AND_" in reader.name and any(_is_zero(source) for source in sources):
            return []
        return [high] if (high := word_of(reader.defs[0], 1)) else []


def _makes_mask(writer: MachineInstr, result: Operand) -> bool:
    is_masked = writer.name == "S_AND_B32" and not result.is_implicit and any(map(is_exec, writer.uses))
    return is_masked or is_generic_ballot(writer) or is_vector_condition(writer, result)


def _low_neighbour(high: Operand) -> str:
    """The register in which the low word of its pair would be."""
    if high.is_virtual:
        return high.name
    number = high.registers[-1][0].removeprefix("$sgpr") if high.registers else ""
    return f"$sgpr{int(number) - 1}" if number.isdigit() and int(number) % 2 else ""


def _is_zero(read: Read) -> bool:
    return read.operand.value is not None and read.operand.value >> 32 * read.word & 0xFFFFFFFF == 0


def _observes(reader: MachineInstr, part: RegUnit) -> bool:
    """`mbcnt_hi` counts the lanes from 32 up, so in wave32 it ignores its mask."""
    if reader.name.startswith("V_MBCNT_HI") or not reader.is_known or reader.name == "KILL":
        return False
    keeps_alive = reader.opcode.is_return or reader.opcode.is_call or reader.name in ("S_ENDPGM", "S_NOP")
    return any(
        use.overlaps(RegisterSet([part])) and (keeps_alive or not use.is_implicit) for use in reader.uses
    )
