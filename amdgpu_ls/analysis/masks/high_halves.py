"""In wave32 MIR, the 64-bit lane masks whose high half is not zero. It only traces copies."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from amdgpu_ls.analysis.masks.ballots import is_generic_ballot
from amdgpu_ls.analysis.values.copy_tracing import Read, Value, consumers, copied_to, origins
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.banks import bits_of
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.effects import BITWISE, Apply, Op
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import EXEC, VCC, RegisterSet, RegUnit
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

_LEAVES_UNDEFINED = families.Family(families.PAIRING, families.UNDEFINED)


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
    search = _HighHalves(context.function)
    suspects = [each for each in context.function.instructions if _may_show_high_half(each.decoded)]
    return [half for each in suspects for half in search.at(each)]


@analysis
def _may_show_high_half(instruction: DecodedInstr) -> bool:
    return (
        instruction.name in _LEAVES_UNDEFINED
        or any(result.is_undef for result in instruction.defs)
        or any(map(_names_high_half, instruction.uses))
    )


def _names_high_half(use: Operand) -> bool:
    return use.name in ("$exec", "$exec_hi", "$vcc") and not (use.is_implicit or use.is_undef)


class _HighHalves:
    def __init__(self, function: MachineFunction) -> None:
        self._function, self._graph = function, value_graph(function)

    def at(self, instruction: MachineInstr) -> Iterator[HighHalf]:
        for operand in filter(_names_high_half, instruction.uses):
            yield from self._read_of_high_half(instruction, operand)
        for result in instruction.defs[:1]:
            if instruction.name in families.PAIRING:
                yield from self._pair(instruction, result, is_alone=False)
            elif result.is_undef and result.subregister == "sub0":
                yield from self._pair(
                    instruction, result, is_alone=len(self._graph.all_defs(result.name)) == 1
                )
            elif instruction.name in families.UNDEFINED:
                yield from self._undefined_neighbour(instruction, result)

    def _read_of_high_half(self, reader: MachineInstr, operand: Operand) -> Iterator[HighHalf]:
        """A high half that the code itself sets is what its author wants there."""
        high, mask = EXEC[1] if operand.is_exec else VCC[1], None
        if any(self._graph.defs_at(reader.block, reader.index, [high])):
            return
        if not operand.is_exec and (mask := self._mask_in(Read.by(reader, operand))) is None:
            return
        if user := self._user([(reader, high)]):
            yield HighHalf(reader, operand, user, mask)

    def _pair(self, writer: MachineInstr, result: Operand, *, is_alone: bool) -> Iterator[HighHalf]:
        """It makes both words of a register, or `is_alone` in making the low one."""
        if (
            not (result.is_virtual and self._graph.halves_of(result.name) == 0xF)
            and bits_of(self._function, result) != 64
        ):
            return
        low = Read(_as_use(result), 0, writer.block, writer.index + 1)
        high = (result.name, 3 << 2) if is_alone else result.word(1)
        if high and (is_alone or self._is_undefined(low._replace(word=1))) and (mask := self._mask_in(low)):
            users = list(consumers(self._graph, Value(writer, high)))
            if user := self._user(users):
                yield HighHalf(writer, None, user, None if mask is writer else mask)

    def _undefined_neighbour(self, writer: MachineInstr, result: Operand) -> Iterator[HighHalf]:
        """The high word is undefined on its own, and the pair is read with a mask in the low one."""
        bits = bits_of(self._function, result)
        high = result.word(bits // 32 - 1) if bits in (32, 64) else None
        if high is None or (result.is_virtual and bits == 32 and not result.subregister):
            return
        for reader, pair in self._graph.uses_after(writer, [high]):
            is_pair = pair.index_of(high) == 1 and bits_of(self._function, pair) == 64
            if is_pair and reader.name not in families.PAIRING:
                is_sole = Read.by(reader, pair, 1).values(self._graph) == [Value(writer, high)]
                mask = self._mask_in(Read.by(reader, pair)) if is_sole else None
                if mask and (user := self._user([(reader, high)])):
                    yield HighHalf(writer, None, user, mask)
                    return

    def _is_undefined(self, read: Read) -> bool:
        found = origins(self._graph, read)
        return any(
            value.is_made_by(Op.UNDEFINED) if value else source.operand.is_undef for source, value in found
        )

    def _mask_in(self, read: Read) -> MachineInstr | None:
        for source, value in origins(self._graph, read):
            if value and _is_mask(value):
                return value.instruction
            if source.operand.is_exec and source.place < len(source.block.instructions):
                return source.block.instructions[source.place]
        return None

    def _user(self, work: list[tuple[MachineInstr, RegUnit]]) -> MachineInstr | None:
        """What takes a word as data. None if it goes back into exec, as a saved mask does."""
        seen, users = set(work), []
        while work:
            reader, word = work.pop()
            if reader.writes_exec:
                return None
            targets = self._passed_on(reader, word)
            if targets is None and _observes(reader, word):
                users.append(reader)
            for target in targets or ():
                fresh = set(consumers(self._graph, target)) - seen
                seen |= fresh
                work += fresh
        return min(users, key=lambda user: user.line, default=None)

    def _passed_on(self, reader: MachineInstr, word: RegUnit) -> list[Value] | None:
        result, term, _ = reader.effect[0] if reader.effect else (None, None, None)
        if not (
            isinstance(term, Apply)
            and term.op in BITWISE
            and result
            and bits_of(self._function, result) == 64
        ):
            return copied_to(self._graph, reader, word, None)
        masks = [each for each in term.inputs if isinstance(each, Operand)] if term.op is Op.AND else []
        if any(
            source.constant == 0
            for each in masks
            for source, _ in origins(self._graph, Read.by(reader, each, 1))
        ):
            return []
        return [Value(reader, high)] if (high := result.word(1)) else []


def _as_use(result: Operand) -> Operand:
    return replace(result, is_undef=False) if result.is_undef else result


def _is_mask(value: Value) -> bool:
    writer = value.instruction
    is_masked = value.is_made_by(Op.AND) and any(use.name == "$exec_lo" for use in writer.uses)
    return value.lane is None and (is_masked or is_generic_ballot(writer) or value.is_made_by(Op.CONDITION))


def _observes(reader: MachineInstr, word: RegUnit) -> bool:
    if reader.name in families.COUNTS_HIGH_LANES or reader.opcode.is_meta or not reader.is_known:
        return False
    keeps_alive = reader.opcode.is_return or reader.opcode.is_call or reader.name in families.NOP
    return any(
        use.overlaps(RegisterSet([word])) and (keeps_alive or not use.is_implicit) for use in reader.uses
    )
