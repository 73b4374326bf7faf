"""Follows one 32-bit word over the value graph: through copies, phis, register sequences and spills."""

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu_ls.analysis.values.graph import ValueGraph
from amdgpu_ls.machine.banks import is_scalar
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.effects import Apply, Assignment, Op, Term
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegUnit
from amdgpu_ls.memo import keyed_analysis


class Value(NamedTuple):
    """One word, as an instruction leaves it."""

    instruction: MachineInstr
    word: RegUnit
    lane: int | None = None
    """Set for a scalar that is spilled to this lane of a vector."""

    @property
    def term(self) -> tuple[Term, int] | None:
        """What its instruction's effect puts there, and which word of that."""
        return _term_of(self.instruction.decoded, self.word)

    def is_made_by(self, op: Op) -> bool:
        found = self.term
        return found is not None and isinstance(found[0], Apply) and found[0].op is op


@keyed_analysis
def _term_of(instruction: DecodedInstr, word: RegUnit) -> tuple[Term, int] | None:
    for result, term, part in reversed(instruction.effect):
        if (index := result.index_of(word)) is not None:
            if part is None:
                return term, index
            if part.offset <= index * 32 < part.offset + part.bits:
                return term, index - part.offset // 32
    return None


class Read(NamedTuple):
    """One word of an operand, as it is just above `block.instructions[place]`."""

    operand: Operand
    word: int
    block: MachineBlock
    place: int
    lane: int | None = None

    @classmethod
    def by(cls, user: MachineInstr, operand: Operand, word: int = 0, lane: int | None = None) -> "Read":
        return cls(operand, word, user.block, user.index, lane)

    @property
    def constant(self) -> int | None:
        return None if self.operand.value is None else self.operand.value >> 32 * self.word & 0xFFFFFFFF

    def values(self, graph: ValueGraph) -> list[Value | None]:
        """None for what the function was entered with. Code that reads past a call counts on the callee."""
        if self.operand.is_undef or (word := self.operand.word(self.word)) is None:
            return []
        defs = graph.defs_at(self.block, self.place, [word])
        kept = [each for each in defs if not (each and each.opcode.is_call) or _names(each, word)]
        return [Value(each, word, self.lane) if each else None for each in kept or defs]


def _names(instruction: MachineInstr, word: RegUnit) -> bool:
    return any(result.index_of(word) is not None for result in instruction.defs)


def copied_from(graph: ValueGraph, value: Value) -> list[Read] | None:
    """Where it comes from, or None unless its instruction only passes it on."""
    copy = value.instruction
    if copy.is_phi and copy.defs and (index := copy.defs[0].index_of(value.word)) is not None:
        blocks = [(source, graph.function.blocks_by_name.get(label.name)) for source, label in copy.incoming]
        return [
            Read(each, index, block, len(block.instructions), value.lane) for each, block in blocks if block
        ]
    if (found := value.term) and (source := _source(graph, found[0], value.lane)):
        return [Read.by(copy, source[0], found[1], source[1])]
    return None


def _source(graph: ValueGraph, term: Term, lane: int | None) -> tuple[Operand, int | None] | None:
    """The operand and the lane that a term passes on. Vector moves only matter for the scalars in them."""
    match term:
        case Operand() if lane is None:
            return term, None
        case Apply(Op.READ_LANE, (Operand() as vector, Operand(value=int(chosen)))) if lane is None:
            return vector, chosen
        case Apply(Op.WRITE_LANE, (Operand() as old, Operand(value=int(chosen)), Operand() as scalar)):
            return None if lane is None else (scalar, None) if lane == chosen else (old, lane)
        case (Operand() as vector) | Apply(Op.PER_LANE, (Operand() as vector,)) if lane is not None:
            return (vector, lane) if vector.registers and not is_scalar(graph.function, vector) else None
    return None


def copied_to(graph: ValueGraph, user: MachineInstr, word: RegUnit, lane: int | None) -> list[Value] | None:
    """Where a word goes, or None unless its user only passes it on, or leaves it alone."""
    if user.is_phi and user.defs:
        indices = (index for each in user.uses if (index := each.index_of(word)) is not None)
        return [Value(user, unit, lane) for index in indices if (unit := user.defs[0].word(index))]
    found, is_copy = [], False
    for assignment in user.effect:
        for target in _targets(graph, user, assignment, word, lane):
            is_copy = True
            if (final := target.term) and final[0] is assignment.value:
                found.append(target)
        is_copy |= lane is not None and _lane_in(assignment.value) is not None
    return found if is_copy else None


def _targets(
    graph: ValueGraph, user: MachineInstr, assignment: Assignment, word: RegUnit, lane: int | None
) -> Iterator[Value]:
    result, term, part = assignment
    for target_lane in dict.fromkeys((None, lane, _lane_in(term))):
        source = _source(graph, term, target_lane)
        index = source[0].index_of(word) if source and source[1] == lane else None
        if index is not None and (target := result.word(index + (part.offset // 32 if part else 0))):
            yield Value(user, target, target_lane)


def _lane_in(term: Term) -> int | None:
    match term:
        case Apply(Op.READ_LANE | Op.WRITE_LANE, (_, Operand(value=lane), *_)):
            return lane
    return None


def origins(graph: ValueGraph, start: Read) -> Iterator[tuple[Read, Value | None]]:
    """What computes a word, behind any copies. None for a constant, exec, a live-in or no value at all."""
    work, seen = [start], set()
    while work:
        read = work.pop()
        for value in ([] if read.operand.is_exec else read.values(graph)) or [None]:
            if value is None or (sources := copied_from(graph, value)) is None:
                yield read, value
            elif value not in seen:
                seen.add(value)
                work += sources


def consumers(graph: ValueGraph, start: Value) -> Iterator[tuple[MachineInstr, RegUnit]]:
    """What uses a word, behind any copies. A copy into exec is one too."""
    work, seen = [start], {start}
    while work:
        value = work.pop()
        for user in graph.users_after(value.instruction, [value.word]):
            targets = None if user.writes_exec else copied_to(graph, user, value.word, value.lane)
            if targets is None:
                yield user, value.word
            work += [target for target in targets or () if target not in seen]
            seen.update(targets or ())


def spills_behind(graph: ValueGraph, reload: MachineInstr) -> list[MachineInstr]:
    """The spills of the scalars that it reads back. Empty if it is no reload, or a path has no spill."""
    result = reload.defs[0] if reload.defs else None
    work = [Value(reload, word) for word in result.registers] if result else []
    seen, spills = set(work), dict[MachineInstr, None]()
    for value in work:
        if not (sources := copied_from(graph, value)):
            return []
        for read in sources:
            if read.lane is None and (read.operand.is_register or not read.operand.registers):
                spills[value.instruction] = None
                continue
            values = read.values(graph)
            if not values or None in values:
                return []
            work += [each for each in values if each and each not in seen]
            seen.update(filter(None, values))
    return [] if reload in spills else list(spills)
