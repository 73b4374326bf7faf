"""Which lanes exec holds at each instruction of lowered MIR, read off the writes to it.

Lattice: `Lanes`, ordered by extent, with None for a mask of which nothing is known. Transfer: scalar logic on
those, by the mask interpreter. Meet: the wider one. A copy of exec holds the lanes of the mode that it was
made in, so one made in WQM is no live mask, whatever the code takes it for.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import pairwise
from operator import attrgetter

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.masks.exec_saves import chooses_live_lanes, is_judged_by_its_block, is_temporary
from amdgpu_ls.analysis.masks.interpreter import MaskInterpreter
from amdgpu_ls.analysis.scans import exec_writes, exec_writes_in
from amdgpu_ls.analysis.values.lasting import value_analysis
from amdgpu_ls.analysis.wqm.lanes import (
    ALL,
    EMPTY,
    LIVE,
    Lanes,
    either,
    exclusive,
    intersection,
    negation,
    union,
)
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.isa import families
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import sets_exec_by
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.patch import Patch
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext

_Stretches = dict[MachineBlock, list[Lanes | None]]
"""Exec in each stretch of the blocks that the entry reaches. None where only live lanes are on."""

_WHOLE_QUADS = Lanes(Mode.WQM)
_LOGIC = {Op.AND: intersection, Op.OR: union, Op.XOR: exclusive}


class ExecContents(Mapping[MachineInstr, Lanes]):
    """Exec just before each instruction. Where it is left out, only live lanes are on."""

    def __init__(self, function: MachineFunction, convention: str) -> None:
        self._is_doubted = bool(function.opaque_blocks)
        self._stretches = _in_stretches(function, convention)

    def __getitem__(self, instruction: MachineInstr) -> Lanes:
        block = instruction.block
        place = bisect_left(exec_writes_in(block), instruction.index, key=attrgetter("index"))
        if not (lanes := self._stretches[block][place] if block in self._stretches else None):
            raise KeyError(instruction)
        return lanes.doubted() if self._is_doubted else lanes

    def __iter__(self) -> Iterator[MachineInstr]:
        for block, stretches in self._stretches.items():
            for (start, stop), lanes in zip(_bounds(block), stretches, strict=True):
                yield from block.instructions[start:stop] if lanes else ()

    def __len__(self) -> int:
        return sum(1 for _ in self)


@analysis
def exec_contents(context: MachineContext) -> ExecContents:
    return ExecContents(context.function, context.calling_convention)


def _minds(stretches: _Stretches, patch: Patch) -> bool:
    block = patch.block
    return (
        any(each.writes_exec for each in patch.changed)
        or any(map(is_judged_by_its_block, exec_writes_in(block)))
        or (block in stretches and len(stretches[block]) != len(_bounds(block)))
    )


@value_analysis(_minds)
def _in_stretches(function: MachineFunction, convention: str) -> _Stretches:
    if not exec_writes(function):
        return {}
    masks = MaskInterpreter(function, _Extent(function, convention))

    def unless_exact(block: MachineBlock, index: int) -> Lanes | None:
        lanes = masks.mask_at(block, index)
        return lanes if lanes and lanes.mode is not Mode.EXACT else None

    order = control_flow(function).order
    return {block: [unless_exact(block, start) for start, _ in _bounds(block)] for block in order}


def _bounds(block: MachineBlock) -> list[tuple[int, int]]:
    """Of its stretches. Each ends with a write of exec, or with the block."""
    ends = [0, *(each.index + 1 for each in exec_writes_in(block)), len(block.instructions)]
    return [(start, stop) for start, stop in pairwise(ends) if start < stop]


def return_to_exact(context: MachineContext, instruction: MachineInstr) -> MachineInstr | None:
    """The nearest instruction above an exact one that runs in another mode: the one that ends that mode."""
    contents, blocks, seen = exec_contents(context), [instruction.block], {instruction.block}
    for block in blocks:
        above = block.instructions[: instruction.index] if block is instruction.block else block.instructions
        if found := next((each for each in reversed(above) if each in contents), None):
            return found
        blocks += [each for each in block.predecessors if each not in seen]
        seen.update(block.predecessors)
    return None


def _enters_strict_wqm(function: MachineFunction, write: MachineInstr) -> bool:
    return sets_exec_by(write, Op.WQM) and (
        write.name in families.ENTER_STRICT or is_temporary(function, write)
    )


class _Extent:
    unknown, exec_on_entry = None, LIVE

    def __init__(self, function: MachineFunction, convention: str) -> None:
        # Each word of exec asks, and in a loop more than once.
        self._chooses_live_lanes = cache(partial(chooses_live_lanes, function, convention))
        self._enters_strict_wqm = cache(partial(_enters_strict_wqm, function))

    def constant(self, word: int) -> Lanes | None:
        return {0: EMPTY, 0xFFFFFFFF: ALL}.get(word)

    def apply(self, op: Op, inputs: list[Lanes | None]) -> Lanes | None:
        if op in _LOGIC:
            return _LOGIC[op](*inputs)
        if op is Op.NOT:
            return negation(inputs[0])
        if op is Op.CONDITION:
            return inputs[0] and inputs[0].without_inverse()
        return {Op.WQM: _WHOLE_QUADS, Op.UNDEFINED: EMPTY, Op.LIVE_MASK: LIVE}[op]

    def join(self, first: Lanes | None, second: Lanes | None) -> Lanes | None:
        return first and second and either(first, second)

    def define(self, instruction: MachineInstr, mask: Lanes | None) -> Lanes | None:
        return Lanes(Mode.WQM, origin=instruction) if mask is _WHOLE_QUADS else mask

    def set_exec(self, write: MachineInstr, mask: Lanes | None, before: Lanes | None) -> Lanes | None:
        assert before  # exec is never unknown, only doubted
        if self._chooses_live_lanes(write):
            return LIVE
        if mask is None:
            return before.doubted()
        if mask.is_empty:  # with no lane on, the mode goes on for whatever rejoins
            return before.doubted() if write.block.successors else LIVE
        if self._enters_strict_wqm(write):
            return Lanes(Mode.STRICT_WQM, origin=write)
        return mask._replace(origin=write) if mask.origin is None and mask.mode is not Mode.EXACT else mask

    def skipping(self, exec_: Lanes | None) -> Lanes | None:
        return exec_ and exec_.doubted()
