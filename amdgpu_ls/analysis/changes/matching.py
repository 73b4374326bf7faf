"""Which instruction after a pass is which one before it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from amdgpu_ls.machine.exec_mask import restores_exec
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.model.context import MachineContext

Names = Mapping[str, str]
Likeness = Callable[[MachineInstr, Names], Hashable]
# What a block's number and its IR block count for, beside one vote from each instruction that it holds.
_NUMBER_WEIGHT, _ORIGIN_WEIGHT = 1.5, 4
_ENCODING = re.compile(r"_(?:e32|e64|sdwa|term|soft)(?![a-z0-9])")


class Matching:
    """Instructions are paired by ever looser likeness. A pair is *sure* if nothing else was as alike."""

    def __init__(self, before: MachineFunction, after: MachineFunction, names: Names | None = None) -> None:
        """`names` has what the later function calls the earlier one's registers and blocks."""
        self.earlier: dict[MachineInstr, MachineInstr] = {}
        self.later: dict[MachineInstr, MachineInstr] = {}
        self._sure: set[MachineInstr] = set()
        self._names = {**(names or {}), **_block_names(before, after, names or {})}
        for likeness, can_be_sure in _LIKENESSES:
            for old, new in _alike(_code(before), _code(after), likeness, self._names):
                self._pair(old, new, can_be_sure, is_exact=likeness is _text)

    def is_same_block(self, before: MachineBlock, after: MachineBlock) -> bool:
        return self._names[before.name] == after.name

    def sure_later(self, before: MachineInstr | None) -> MachineInstr | None:
        return self.later[before] if before and before in self._sure else None

    def sure_earlier(self, after: MachineInstr | None) -> MachineInstr | None:
        before = self.earlier.get(after) if after else None
        return before if before in self._sure else None

    def _pair(
        self, old: list[MachineInstr], new: list[MachineInstr], can_be_sure: bool, *, is_exact: bool
    ) -> None:
        """Those that stayed in their block go first, so that what is left is what moved."""
        is_unique = can_be_sure and len(old) == len(new) == 1
        stayed = _grouped((each for each in new if each not in self.earlier), lambda each: each.block.name)
        for block, group in _grouped(self._unpaired(old), lambda each: each.block.name).items():
            others = stayed.get(self._names.get(str(block), block), [])
            if len(group) == len(others) or is_exact:
                self._link(group, others, is_unique or (is_exact and len(group) == len(others) == 1))
        group, others = self._unpaired(old), [each for each in new if each not in self.earlier]
        if len(group) == len(others):
            self._link(group, others, is_unique)

    def _unpaired(self, old: list[MachineInstr]) -> list[MachineInstr]:
        return [each for each in old if each not in self.later]

    def _link(self, old: list[MachineInstr], new: list[MachineInstr], is_sure: bool) -> None:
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
    return "" if restores_exec(instruction) else _ENCODING.sub("", instruction.name)


def _code(function: MachineFunction) -> list[MachineInstr]:
    return [each for each in function.instructions if not each.is_annotation]


def _alike(
    before: Iterable[MachineInstr], after: Iterable[MachineInstr], likeness: Likeness, names: Names
) -> Iterator[tuple[list[MachineInstr], list[MachineInstr]]]:
    new = _grouped(after, lambda each: likeness(each, {}))
    for key, old in _grouped(before, lambda each: likeness(each, names)).items():
        if key is not None and key in new:
            yield old, new[key]


def _block_names(before: MachineFunction, after: MachineFunction, names: Names) -> Names:
    """Some passes number the blocks anew, so a block is known by what it holds. One that is gone has ""."""
    votes: dict[tuple[str, str], float] = defaultdict(float)
    origins = {after.ir_blocks.get(block, ""): block.name for block in reversed(after.blocks)}
    for block in before.blocks:
        votes[block.name, names.get(block.name, block.name)] += _NUMBER_WEIGHT
        if (origin := before.ir_blocks.get(block)) and origin in origins:
            votes[block.name, origins[origin]] += _ORIGIN_WEIGHT
    old, new = (
        [each for each in _code(side) if not (each.is_phi or each.opcode.is_branch)]
        if len(side.blocks) > 1
        else []
        for side in (before, after)
    )
    for olds, news in _alike(old, new, _text, names):
        if len(olds) == len(news) == 1:
            votes[olds[0].block.name, news[0].block.name] += 1
    found: dict[str, str] = {}
    taken: set[str] = set()
    for name, later in sorted(votes, key=lambda pair: -votes[pair]):
        if name not in found and later not in taken:
            found[name] = later
            taken.add(later)
    return {block.name: found.get(block.name, "") for block in before.blocks}


def _grouped(
    code: Iterable[MachineInstr], key: Callable[[MachineInstr], Hashable]
) -> dict[Hashable, list[MachineInstr]]:
    groups = defaultdict(list)
    for instruction in code:
        groups[key(instruction)].append(instruction)
    return groups


def _spelling(operand: Operand, names: Names) -> Hashable:
    if operand.is_register or operand.kind is OperandKind.BLOCK:
        return names.get(operand.name, operand.name), operand.subregister
    return operand.text


def _text(instruction: MachineInstr, names: Names) -> Hashable:
    return family(instruction), *(_spelling(operand, names) for operand in instruction.explicit)


def _result(instruction: MachineInstr, names: Names) -> Hashable:
    return next(
        (_spelling(each, names) for each in instruction.operands[:1] if each.is_virtual and each.is_def), None
    )


def _opcode_and_result(instruction: MachineInstr, names: Names) -> Hashable:
    result = _result(instruction, names)
    return result and (family(instruction), result)


def _all_but_registers(instruction: MachineInstr, names: Names) -> Hashable:
    """But for exec, which makes a move or an AND quite another thing."""
    constants = (
        each.is_exec if each.is_register else _spelling(each, names) for each in instruction.explicit
    )
    return family(instruction), *constants, *(access.pointer for access in instruction.memory)


def _opcode(instruction: MachineInstr, _: Names) -> Hashable:
    return family(instruction)


_LIKENESSES: tuple[tuple[Likeness, bool], ...] = (
    (_text, True),
    (_opcode_and_result, True),
    (_all_but_registers, True),
    (_result, False),
    (_opcode, False),
)
