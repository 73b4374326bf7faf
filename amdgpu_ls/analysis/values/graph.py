"""The value graph: reaching definitions, uses and liveness, for each register when it is asked for.

Lattice: for one register or stack slot, a set of its 16-bit halves. Transfer: a def ends the halves that it
sets, and a use makes its halves live. Meet: union, so every answer says "on some path".

It trusts neither `dead`, `killed` nor `liveins`, which can be stale.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from amdgpu_ls.isa.registers import register_class
from amdgpu_ls.machine.effects import operands_in
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.machine.registers import EXEC, M0, MODE, SCC, SGPRS, VCC, VECTORS, WHOLE, RegUnit
from amdgpu_ls.memo import analysis

_KEPT_BY_CALLS = {"$exec_lo", "$exec_hi", "$mode"}
_LOST_IN_CALLS = {name for name, _ in SCC | VCC}
_REGISTER_FILES = {name: file.bits for file in (SCC, VCC, EXEC, M0, MODE, SGPRS, VECTORS) for name, _ in file}
_ANY_FILE, _STACK = 0, -1
_SLOTS = ("%stack.", "%fixed-stack.")
_PLACE = attrgetter("place")

Def = MachineInstr | None
"""None stands for what the register held on entry to the function."""


class Use(NamedTuple):
    instruction: MachineInstr
    operand: Operand


@dataclass(slots=True)
class _Access:
    place: int
    instruction: MachineInstr
    operand: Operand | None
    """None for what a call may do."""
    halves: int
    ends: int
    """The halves whose earlier value does not survive. `undef %0.sub0 = …` ends more than it sets."""


_Occurrence = tuple[MachineInstr, Operand, int]
"""With the halves that the operand has of one register."""
_ByBlock = dict[MachineBlock, list[_Access]]


class _Index:
    """Either the defs or the uses of a function, by register.

    Most are asked only about SCC, vcc and exec, so each register file is gathered when it is needed.
    """

    def __init__(self, code: list[MachineInstr], *, of_defs: bool) -> None:
        self._code, self._of_defs = code, of_defs
        self._files: dict[int, dict[str, list[_Occurrence]]] = {}
        self.asked: set[str] = set()

    def occurrences(self, name: str) -> Sequence[_Occurrence]:
        """In text order."""
        self.asked.add(name)
        file = _REGISTER_FILES.get(name) or (_STACK if name.startswith(_SLOTS) else _ANY_FILE)
        return (self._files.get(file) or self.of_file(file)).get(name, ())

    def names(self) -> set[str]:
        return {*self.of_file(_ANY_FILE), *self.of_file(_STACK)}

    def of_file(self, file: int) -> dict[str, list[_Occurrence]]:
        """It is whole only for the registers of that file."""
        if file not in self._files:
            found = self._files[file] = defaultdict(list)
            for instruction, operands in self._slots() if file == _STACK else self._registers(file):
                for operand in operands:
                    if operand.is_def or not operand.is_undef:
                        for name, halves in operand.registers:
                            found[name].append((instruction, operand, halves))
        return self._files[file]

    def _registers(self, file: int) -> Iterator[tuple[MachineInstr, Iterable[Operand]]]:
        is_any = file == _ANY_FILE
        if self._of_defs:
            return ((each, each.defs) for each in self._code if is_any or each.decoded.def_bits & file)
        return ((each, each.uses) for each in self._code if is_any or each.decoded.use_bits & file)

    def _slots(self) -> Iterator[tuple[MachineInstr, Iterable[Operand]]]:
        """A spill defines its stack slot, and a reload uses it."""
        for each in self._code:
            for result, value, _ in each.effect if each.opcode.may_load or each.opcode.may_store else ():
                if self._of_defs and result.kind is OperandKind.STACK:
                    yield each, [result]
                elif not self._of_defs and result.is_register:
                    yield each, operands_in(value)


class Footprint(NamedTuple):
    """The registers whose defs, and those whose uses, a graph has looked at."""

    defs: frozenset[str]
    uses: frozenset[str]

    def is_clear_of(self, patch: Patch) -> bool:
        """Whether a graph of the patched function would give each of those answers again."""
        return (
            not any(each.opcode.is_call for each in patch.changed)
            and self.defs.isdisjoint(_Index(patch.changed, of_defs=True).names())
            and self.uses.isdisjoint(_Index(patch.changed, of_defs=False).names())
        )


class ValueGraph:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self._def_index = _Index(function.instructions, of_defs=True)
        self._use_index = _Index(function.instructions, of_defs=False)
        self._defs: dict[str, _ByBlock] = {}
        self._uses: dict[str, _ByBlock] = {}
        self._only_defs: dict[str, _Occurrence | None] = {}
        self._at_top: dict[tuple[MachineBlock, str, int], tuple[Def, ...]] = {}
        self._live_out: dict[str, dict[MachineBlock, int]] = {}

    def footprint(self) -> Footprint:
        """Of all the questions so far, whoever asked them. `used_registers` is not among them."""
        return Footprint(frozenset(self._def_index.asked), frozenset(self._use_index.asked))

    # Reaching definitions

    def reaching_defs(self, user: MachineInstr, operand: Operand) -> list[Def]:
        if operand.is_undef:
            return []
        if operand.is_virtual and (only := self._only_def(operand.name)):
            return [only[0]] if only[2] & operand.registers[0][1] else []
        if not user.is_phi or operand.is_def:
            return self.defs_at(user.block, user.index, operand.registers)
        ends = ((block, len(block.instructions)) for block in self._sources(user, operand))
        return [*dict.fromkeys(each for end in ends for each in self.defs_at(*end, operand.registers))]

    def sole_def(self, user: MachineInstr, operand: Operand) -> MachineInstr | None:
        defs = self.reaching_defs(user, operand)
        return defs[0] if len(defs) == 1 else None

    def defs_at(self, block: MachineBlock, index: int, registers: Iterable[RegUnit]) -> list[Def]:
        """Those that reach the point just above `block.instructions[index]`."""
        found: dict[Def, None] = {}
        for name, halves in registers:
            if only := self._only_def(name):
                definition, _, written = only
                if written & halves:
                    found[definition] = None
            elif rest := self._search_up(block, index, name, halves & self.halves_of(name), found):
                found.update(dict.fromkeys(self._from_predecessors(block, name, rest)))
        return list(found)

    def def_in_block(self, block: MachineBlock, index: int, name: str) -> MachineInstr | None:
        """The last one above that index, of any of its halves."""
        defs = self._defs_of(name).get(block, ())
        above = bisect_left(defs, index, key=_PLACE)
        return defs[above - 1].instruction if above else None

    def all_defs(self, name: str) -> list[MachineInstr]:
        """Of a virtual register or of 32 bits of a physical one, in text order, and without calls."""
        return _in_text_order(self._defs_of(name))

    def halves_of(self, name: str) -> int:
        """Defs of all the parts of a virtual register hide what it held before."""
        known = register_class(self.function.register_classes.get(name, "")) if name[0] == "%" else None
        return (1 << known.bits // 16) - 1 if known and known.bits >= 16 else WHOLE

    def _only_def(self, name: str) -> _Occurrence | None:
        """Of a virtual register or a stack slot. As in SSA form, it then reaches every use."""
        if name not in self._only_defs:
            defs = self._def_index.occurrences(name) if name[0] == "%" else ()
            self._only_defs[name] = defs[0] if len(defs) == 1 else None
        return self._only_defs[name]

    def _search_up(
        self, block: MachineBlock, index: int, name: str, halves: int, found: dict[Def, None]
    ) -> int:
        """Add the defs above `index`, and return the halves that come from further up."""
        if not (defs := self._defs_of(name).get(block)):
            return halves
        position = bisect_left(defs, index, key=_PLACE)
        while position and halves:
            position -= 1
            if defs[position].halves & halves:
                found[defs[position].instruction] = None
            halves &= ~defs[position].ends
        return halves

    def _from_predecessors(self, block: MachineBlock, name: str, wanted: int) -> tuple[Def, ...]:
        if (block, name, wanted) not in self._at_top:
            found: dict[Def, None] = {}
            work, seen, defining = [(block, wanted)], dict[MachineBlock, int](), self._defs_of(name)
            while work:
                current, halves = work.pop()
                if (known := self._at_top.get((current, name, halves))) is not None:
                    found.update(dict.fromkeys(known))
                    continue
                if current.index == 0 and name[0] == "$":
                    found[None] = None
                for above in current.predecessors:
                    if rest := halves & ~(passed := seen.get(above, 0)):
                        seen[above] = passed | rest
                        if above in defining:
                            rest = self._search_up(above, len(above.instructions), name, rest, found)
                        if rest:
                            work.append((above, rest))
            self._at_top[block, name, wanted] = tuple(found)
        return self._at_top[block, name, wanted]

    # Uses and liveness

    def uses_after(self, instruction: MachineInstr, registers: Iterable[RegUnit]) -> list[Use]:
        """What may read the values that the registers have just below it."""
        found: list[Use] = []
        for name, halves in registers:
            if (only := self._only_def(name)) and only[0] is instruction:
                uses = self._use_index.occurrences(name)
                found += [Use(user, operand) for user, operand, used in uses if used & halves]
            else:
                found += self._uses_below(instruction, name, halves & self.halves_of(name))
        return [*dict.fromkeys(found)]

    def all_uses(self, name: str) -> list[MachineInstr]:
        return _in_text_order(self._uses_of(name))

    def users_after(self, instruction: MachineInstr, registers: Iterable[RegUnit]) -> list[MachineInstr]:
        return [*dict.fromkeys(use.instruction for use in self.uses_after(instruction, registers))]

    def _uses_below(self, instruction: MachineInstr, name: str, wanted: int) -> list[Use]:
        """Those in its own block come first."""
        found, rest = self._search_down(instruction.block, instruction.index + 1, name, wanted)
        if not rest:
            return found
        live_out, work, seen = self.live_out(name), [(instruction.block, rest)], dict[MachineBlock, int]()
        while work:
            block, halves = work.pop()
            for successor in block.successors if (halves := halves & live_out.get(block, 0)) else ():
                if name[0] == "%":
                    found += self._phi_uses(block, successor, name, halves)
                if fresh := halves & ~seen.get(successor, 0):
                    seen[successor] = seen.get(successor, 0) | fresh
                    uses, rest = self._search_down(successor, 0, name, fresh)
                    found += uses
                    work.append((successor, rest))
        return found

    def is_live_at(self, block: MachineBlock, index: int, registers: Iterable[RegUnit]) -> bool:
        for name, halves in registers:
            uses, rest = self._search_down(block, index, name, halves, first_only=True)
            if uses or (rest and rest & self.live_out(name).get(block, 0)):
                return True
        return False

    def live_out(self, name: str) -> dict[MachineBlock, int]:
        """The halves that are live at the bottom of each block. A phi's use is at the end of its source."""
        if name not in self._live_out:
            live = self._live_out[name] = {}
            work = [*self._exposed_uses(name)]
            while work:
                block, halves = work.pop()
                if fresh := halves & ~live.get(block, 0):
                    live[block] = live.get(block, 0) | fresh
                    if rest := self._search_up(block, len(block.instructions), name, fresh, {}):
                        work += [(above, rest) for above in block.predecessors]
        return self._live_out[name]

    @property
    def used_registers(self) -> Iterable[str]:
        return self._use_index.of_file(_ANY_FILE).keys()

    def _exposed_uses(self, name: str) -> Iterator[tuple[MachineBlock, int]]:
        whole = self.halves_of(name)
        for block, uses in self._uses_of(name).items():
            exposed = 0
            for use in uses:
                halves = use.halves & whole
                if use.operand and use.instruction.is_phi:
                    yield from ((source, halves) for source in self._sources(use.instruction, use.operand))
                elif halves & ~exposed:
                    exposed |= self._search_up(block, use.place, name, halves, {})
            yield from ((above, exposed) for above in block.predecessors if exposed)

    def _search_down(
        self, block: MachineBlock, index: int, name: str, halves: int, *, first_only: bool = False
    ) -> tuple[list[Use], int]:
        """The uses from `index` on, and the halves that get to the bottom."""
        uses, defs = self._uses_of(name).get(block, ()), self._defs_of(name).get(block, ())
        next_use, next_def = bisect_left(uses, index, key=_PLACE), bisect_left(defs, index, key=_PLACE)
        found: list[Use] = []
        while halves and not (found and first_only):
            if next_use < len(uses) and (
                next_def == len(defs) or uses[next_use].place <= defs[next_def].place
            ):
                use = uses[next_use]
                if use.halves & halves and use.operand and not use.instruction.is_phi:
                    found.append(Use(use.instruction, use.operand))
                next_use += 1
            elif next_def < len(defs):
                halves &= ~defs[next_def].ends
                next_def += 1
            else:
                break
        return found, halves

    def _phi_uses(self, source: MachineBlock, block: MachineBlock, name: str, halves: int) -> Iterator[Use]:
        for use in self._uses_of(name).get(block, ()):
            if not use.instruction.is_phi:
                break
            if use.operand and use.halves & halves and source in self._sources(use.instruction, use.operand):
                yield Use(use.instruction, use.operand)

    def _sources(self, phi: MachineInstr, operand: Operand) -> list[MachineBlock]:
        blocks = (
            self.function.blocks_by_name.get(label.name) for value, label in phi.incoming if value is operand
        )
        return [block for block in blocks if block]

    # The indices

    def _defs_of(self, name: str) -> _ByBlock:
        if name not in self._defs:
            defs = _accesses(self._def_index, name)
            if name[0] == "$" and name not in _KEPT_BY_CALLS:
                ends = WHOLE if name in _LOST_IN_CALLS else 0
                calls = (call for call in self._calls if name not in (call.decoded.preserved or ()))
                defs += [_Access(call.index, call, None, WHOLE, ends) for call in calls]
            self._defs[name] = _by_block(defs)
        return self._defs[name]

    def _uses_of(self, name: str) -> _ByBlock:
        if name not in self._uses:
            self._uses[name] = _by_block(_accesses(self._use_index, name))
        return self._uses[name]

    @cached_property
    def _calls(self) -> list[MachineInstr]:
        return [instruction for instruction in self.function.instructions if instruction.opcode.is_call]


def _accesses(index: _Index, name: str) -> list[_Access]:
    return [
        _Access(
            each.index, each, operand, halves, WHOLE if operand.is_undef and operand.is_virtual else halves
        )
        for each, operand, halves in index.occurrences(name)
    ]


def _in_text_order(accesses: _ByBlock) -> list[MachineInstr]:
    blocks = sorted(accesses, key=attrgetter("index"))
    return [*dict.fromkeys(each.instruction for block in blocks for each in accesses[block] if each.operand)]


def _by_block(accesses: list[_Access]) -> _ByBlock:
    blocks: _ByBlock = {}
    for access in sorted(accesses, key=_PLACE):
        blocks.setdefault(access.instruction.block, []).append(access)
    return blocks


@analysis
def value_graph(function: MachineFunction) -> ValueGraph:
    return ValueGraph(function)
