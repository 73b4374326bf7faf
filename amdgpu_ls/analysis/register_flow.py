"""Which writes reach a read of a register, and whether a value is read again.

It trusts neither `dead`, `killed` nor `liveins`, which can be stale. Answers are worked out when asked for.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from amdgpu_ls.isa.registers import register_class
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import WHOLE, RegUnit
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

_KEPT_BY_CALLS = {"$exec_lo", "$exec_hi", "$mode"}
_LOST_IN_CALLS = {"$scc", "$vcc_lo", "$vcc_hi"}
_PLACE = attrgetter("place")

Writer = MachineInstr | None
"""None stands for what the register held on entry to the function."""


@dataclass(slots=True)
class _Write:
    place: int
    instruction: MachineInstr
    sets: int
    ends: int
    """The halves whose earlier value does not survive. `undef %0.sub0 = …` ends more than it sets."""


class RegisterFlow:
    def __init__(self, function: MachineFunction, wave_size: int | None) -> None:
        self._function = function
        self._is_wave32 = wave_size == 32
        self._by_block: dict[str, dict[MachineBlock, list[_Write]]] = {}
        self._at_top: dict[tuple[MachineBlock, str, int], tuple[Writer, ...]] = {}

    def parts(self, operand: Operand) -> tuple[RegUnit, ...]:
        return operand.registers

    def writers(self, reader: MachineInstr, operand: Operand) -> list[Writer]:
        """The instructions whose result this operand may read, by any path."""
        if operand.is_undef:
            return []
        if reader.is_phi and not operand.is_def:
            return self._through_phi(reader, operand)
        return self.writers_at(reader.block, reader.index, self.parts(operand))

    def sole_writer(self, reader: MachineInstr, operand: Operand) -> MachineInstr | None:
        writers = self.writers(reader, operand)
        return writers[0] if len(writers) == 1 else None

    def writers_at(self, block: MachineBlock, index: int, parts: tuple[RegUnit, ...]) -> list[Writer]:
        """The same for any register, just above `block.instructions[index]`."""
        found: dict[Writer, None] = {}
        for key, mask in parts:
            writes = self._writes.get(key, ())
            if key[0] == "%" and len(writes) == 1:
                if writes[0].sets & mask:
                    found[writes[0].instruction] = None
            elif rest := self._search_block(block, index, key, mask & self._halves_of(key), found):
                found.update(dict.fromkeys(self._from_predecessors(block, key, rest)))
        return list(found)

    def _halves_of(self, key: str) -> int:
        """Writes to all the parts of a virtual register hide what it held before."""
        known = register_class(self._function.register_classes.get(key, "")) if key[0] == "%" else None
        return (1 << known.bits // 16) - 1 if known and known.bits >= 16 else WHOLE

    def all_writers(self, key: str) -> list[MachineInstr]:
        """Every instruction that writes a virtual register or one 32-bit part, in text order."""
        return [write.instruction for write in self._writes.get(key, ())]

    def readers_from(
        self, block: MachineBlock, index: int, parts: tuple[RegUnit, ...]
    ) -> Iterator[MachineInstr]:
        """What may read the value that the register has just above `block.instructions[index]`."""
        for key, wanted in parts:
            naming = self._operands_naming.get(key, set())
            work = [(block, index, wanted)]
            seen: dict[MachineBlock, int] = defaultdict(int)
            while work:
                current, start, mask = work.pop()
                code = current.instructions
                for position in range(start, len(code)):
                    instruction = code[position]
                    if naming.isdisjoint(instruction.operands) or instruction.is_debug:
                        continue
                    if instruction.name == "BUNDLE":
                        continue
                    if self._touched(instruction.uses, key) & mask:
                        yield instruction
                    if not (mask := mask & ~self._touched(instruction.defs, key)):
                        break
                for successor in current.successors:
                    if fresh := mask & ~seen[successor]:
                        seen[successor] |= fresh
                        work.append((successor, 0, fresh))

    def is_live_at(self, block: MachineBlock, index: int, parts: tuple[RegUnit, ...]) -> bool:
        return next(self.readers_from(block, index, parts), None) is not None

    def _touched(self, operands: Sequence[Operand], key: str) -> int:
        mask = 0
        for operand in operands:
            if operand.is_def or not operand.is_undef:
                for other, bits in self.parts(operand):
                    if other == key:
                        mask |= bits
        return mask

    @cached_property
    def _operands_naming(self) -> dict[str, set[Operand]]:
        naming = defaultdict(set)
        for operand in self._function.operands:
            for key, _ in operand.registers:
                naming[key].add(operand)
        return naming

    @cached_property
    def _writes(self) -> dict[str, list[_Write]]:
        writes = defaultdict(list)
        for instruction in self._function.instructions:
            if instruction.name != "BUNDLE":  # it only repeats its members' operands
                for operand in instruction.defs:
                    for key, mask in self.parts(operand):
                        ends = WHOLE if operand.is_undef and operand.is_virtual else mask
                        writes[key].append(_Write(instruction.index, instruction, mask, ends))
        return dict(writes)

    @cached_property
    def _calls(self) -> list[MachineInstr]:
        return [instruction for instruction in self._function.instructions if instruction.opcode.is_call]

    def _writes_by_block(self, key: str) -> dict[MachineBlock, list[_Write]]:
        if key not in self._by_block:
            writes = list(self._writes.get(key, ()))
            if key[0] == "$" and key not in _KEPT_BY_CALLS:  # a callee may write any of the others
                ends = WHOLE if key in _LOST_IN_CALLS else 0
                writes += [_Write(call.index, call, WHOLE, ends) for call in self._calls]
            blocks = self._by_block[key] = {}
            for write in sorted(writes, key=_PLACE):
                blocks.setdefault(write.instruction.block, []).append(write)
        return self._by_block[key]

    def _search_block(
        self, block: MachineBlock, index: int, key: str, mask: int, found: dict[Writer, None]
    ) -> int:
        """Add the writers above `index`, and return the halves that come from further up."""
        writes = self._writes_by_block(key).get(block, ())
        for position in range(bisect_left(writes, index, key=_PLACE) - 1, -1, -1):
            if writes[position].sets & mask:
                found[writes[position].instruction] = None
            if not (mask := mask & ~writes[position].ends):
                break
        return mask

    def _from_predecessors(self, block: MachineBlock, key: str, wanted: int) -> tuple[Writer, ...]:
        if (block, key, wanted) not in self._at_top:
            found: dict[Writer, None] = {}
            work, written_in = [(block, wanted)], self._writes_by_block(key)
            seen: dict[MachineBlock, int] = defaultdict(int)
            while work:
                current, mask = work.pop()
                if (known := self._at_top.get((current, key, mask))) is not None:
                    found.update(dict.fromkeys(known))
                    continue
                if current.index == 0 and key[0] == "$":
                    found[None] = None
                for above in current.predecessors:
                    if fresh := mask & ~seen[above]:
                        seen[above] |= fresh
                        if above not in written_in:
                            work.append((above, fresh))
                        elif rest := self._search_block(above, len(above.instructions), key, fresh, found):
                            work.append((above, rest))
            self._at_top[block, key, wanted] = tuple(found)
        return self._at_top[block, key, wanted]

    def _through_phi(self, phi: MachineInstr, operand: Operand) -> list[Writer]:
        found: dict[Writer, None] = {}
        for value, source in phi.incoming:
            if value is operand and (block := self._function.blocks_by_name.get(source.name)):
                found.update(
                    dict.fromkeys(self.writers_at(block, len(block.instructions), operand.registers))
                )
        return list(found)


@analysis
def register_flow(context: MachineContext) -> RegisterFlow:
    return RegisterFlow(context.function, context.target.wave_size)
