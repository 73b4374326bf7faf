"""Which instruction after a pass is which one before it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from operator import attrgetter

from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.memo import analysis, keyed_analysis
from amdgpu_ls.model.context import MachineContext

Names = Mapping[str, str]
Group = list[MachineInstr]
Likeness = Callable[[DecodedInstr, Names], Hashable]
# What a block's number and its IR block count for, beside one vote from each instruction that it holds.
_NUMBER_WEIGHT, _ORIGIN_WEIGHT = 1.5, 4
_ENCODING = re.compile(r"_(?:e32|e64|sdwa|term|soft)(?![a-z0-9])")
_NAME, _BLOCK_NAME = attrgetter("name"), attrgetter("block.name")


class Matching:
    """Instructions are paired by ever looser likeness. A pair is *sure* if nothing else was as alike."""

    def __init__(self, before: MachineFunction, after: MachineFunction, names: Names | None = None) -> None:
        """`names` has what the later function calls the earlier one's registers and blocks."""
        self.earlier: dict[MachineInstr, MachineInstr] = {}
        self.later: dict[MachineInstr, MachineInstr] = {}
        self._sure: set[MachineInstr] = set()
        self._names = {**(names or {}), **_block_names(before, after, names or {})}
        renamed = {name: later for name, later in self._names.items() if name != later}
        for likeness, can_be_sure in _LIKENESSES:
            for old, new in _alike(before, after, likeness, renamed):
                self._pair(old, new, can_be_sure, is_exact=likeness is _text)

    def is_same_block(self, before: MachineBlock, after: MachineBlock) -> bool:
        return self._names[before.name] == after.name

    def sure_later(self, before: MachineInstr | None) -> MachineInstr | None:
        return self.later[before] if before and before in self._sure else None

    def sure_earlier(self, after: MachineInstr | None) -> MachineInstr | None:
        before = self.earlier.get(after) if after else None
        return before if before in self._sure else None

    def _pair(self, old: Group, new: Group, can_be_sure: bool, *, is_exact: bool) -> None:
        """Those that stayed in their block go first, so that what is left is what moved."""
        is_unique = can_be_sure and len(old) == len(new) == 1
        old, new = self._unpaired(old, new)
        if old and new and not is_unique:
            stayed = _grouped(new, _BLOCK_NAME)
            for block, group in _grouped(old, _BLOCK_NAME).items():
                others = stayed.get(self._names.get(str(block), block), [])
                if len(group) == len(others) or is_exact:
                    self._link(group, others, is_exact and len(group) == len(others) == 1)
            old, new = self._unpaired(old, new)
        if old and len(old) == len(new):
            self._link(old, new, is_unique)

    def _unpaired(self, old: Group, new: Group) -> tuple[Group, Group]:
        return [*filterfalse(self.later.__contains__, old)], [*filterfalse(self.earlier.__contains__, new)]

    def _link(self, old: Group, new: Group, is_sure: bool) -> None:
        for before, after in zip(old, new, strict=False):
            self.later[before], self.earlier[after] = after, before
            if is_sure:
                self._sure.add(before)


@dataclass(eq=False)
class Change:
    """One function before and after one or more passes."""

    before: MachineContext
    after: MachineContext
    names: Names | None = None

    @property
    def has_parse_error(self) -> bool:
        return self.before.function.has_parse_error or self.after.function.has_parse_error

    @cached_property
    def matching(self) -> Matching:
        return Matching(self.before.function, self.after.function, self.names)


def family(instruction: MachineInstr) -> str:
    """Its opcode, whichever way it is encoded. All that put exec back become the same move in the end."""
    return _family(instruction.decoded)


@analysis
def _family(instruction: DecodedInstr) -> str:
    return "" if instruction.restores_exec else _ENCODING.sub("", instruction.name)


def _alike(
    before: MachineFunction, after: MachineFunction, likeness: Likeness, renamed: Names
) -> Iterator[tuple[Group, Group]]:
    new = _groups(after, likeness, {})
    for key, old in _groups(before, likeness, renamed).items():
        if key is not None and key in new:
            yield old, new[key]


def _groups(function: MachineFunction, likeness: Likeness, renamed: Names) -> dict[Hashable, Group]:
    def key(instruction: MachineInstr) -> Hashable:
        if renamed and not renamed.keys().isdisjoint(map(_NAME, instruction.operands)):
            return likeness(instruction.decoded, renamed)
        return _own_key(instruction.decoded, likeness)

    return _grouped(_code(function), key)


@keyed_analysis
def _own_key(instruction: DecodedInstr, likeness: Likeness) -> Hashable:
    """Passes leave most instructions as they are, so each keeps its key from one function to the next."""
    return likeness(instruction, {})


@analysis
def _code(function: MachineFunction) -> Group:
    return [each for each in function.instructions if not each.is_annotation]


def _block_names(before: MachineFunction, after: MachineFunction, names: Names) -> Names:
    """Some passes number the blocks anew, so a block is known by what it holds. One that is gone has ""."""
    votes: dict[tuple[str, str], float] = defaultdict(float)
    origins = {after.ir_blocks.get(block, ""): block.name for block in reversed(after.blocks)}
    for block in before.blocks:
        votes[block.name, names.get(block.name, block.name)] += _NUMBER_WEIGHT
        if (origin := before.ir_blocks.get(block)) and origin in origins:
            votes[block.name, origins[origin]] += _ORIGIN_WEIGHT
    has_choice = len(before.blocks) > 1 and len(after.blocks) > 1
    for old, new in _alike(before, after, _text, names) if has_choice else ():
        if len(old) == len(new) == 1 and not (old[0].is_phi or old[0].opcode.is_branch):
            votes[old[0].block.name, new[0].block.name] += 1
    found: dict[str, str] = {}
    taken: set[str] = set()
    for name, later in sorted(votes, key=lambda pair: -votes[pair]):
        if name not in found and later not in taken:
            found[name] = later
            taken.add(later)
    return {block.name: found.get(block.name, "") for block in before.blocks}


def _grouped(code: Group, key: Callable[[MachineInstr], Hashable]) -> dict[Hashable, Group]:
    groups = defaultdict(list)
    for instruction in code:
        groups[key(instruction)].append(instruction)
    return groups


def _spelling(operand: Operand, names: Names) -> Hashable:
    if operand.is_register or operand.kind is OperandKind.BLOCK:
        return names.get(operand.name, operand.name), operand.subregister
    return operand.text


def _text(instruction: DecodedInstr, names: Names) -> Hashable:
    return _family(instruction), *(_spelling(operand, names) for operand in instruction.explicit)


def _result(instruction: DecodedInstr, names: Names) -> Hashable:
    return next(
        (_spelling(each, names) for each in instruction.operands[:1] if each.is_virtual and each.is_def), None
    )


def _opcode_and_result(instruction: DecodedInstr, names: Names) -> Hashable:
    result = _result(instruction, names)
    return result and (_family(instruction), result)


def _all_but_registers(instruction: DecodedInstr, names: Names) -> Hashable:
    """But for exec, which makes a move or an AND quite another thing."""
    constants = (
        each.is_exec if each.is_register else _spelling(each, names) for each in instruction.explicit
    )
    return _family(instruction), *constants, *(access.pointer for access in instruction.memory)


def _opcode(instruction: DecodedInstr, _: Names) -> Hashable:
    return _family(instruction)


_LIKENESSES: tuple[tuple[Likeness, bool], ...] = (
    (_text, True),
    (_opcode_and_result, True),
    (_all_but_registers, True),
    (_result, False),
    (_opcode, False),
)
