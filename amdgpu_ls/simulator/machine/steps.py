"""The order in which a function's instructions take effect, which before lowering is not that of the text.

LLVM moves the pseudos that turn lanes on to the top of their block, and makes of a PHI a copy at the end of
each predecessor and another at the top of its block. Vector copies obey exec, so lanes keep their own values.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import ALL_LANES, bit_or, spoilt
from amdgpu_ls.machine.banks import is_lane_mask, is_scalar
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import sets_exec_by
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, falls_through, first_terminator
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegisterSet
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.machine.effects import copied, run_effect
from amdgpu_ls.simulator.machine.registry import Handler, handler_of
from amdgpu_ls.simulator.machine.waves import Waves

_Edge = tuple[MachineInstr, Operand]
"""A PHI, and its value from one predecessor."""


class Step(NamedTuple):
    instruction: MachineInstr
    run: Handler
    is_last: bool = True
    """Whether the instruction's results are there after it."""


class Steps(NamedTuple):
    steps: list[Step]
    starts: dict[str, int]
    """Of the blocks, by name."""
    blocks: dict[int, MachineBlock]
    """By their starts. One with no step shares that of the next."""
    stops: list[int]
    """For each step, the end of its block."""


@analysis
def steps_of(function: MachineFunction) -> Steps:
    edges: defaultdict[str, list[_Edge]] = defaultdict(list)
    for phi in function.instructions:
        for value, block in phi.incoming if phi.is_phi else ():
            edges[block.name].append((phi, value))
    blocks = [list(_steps(function, block, edges[block.name])) for block in function.blocks]
    bounds = list(accumulate(map(len, blocks), initial=0))
    return Steps(
        [step for block in blocks for step in block],
        {block.name: start for block, start in zip(function.blocks, bounds, strict=False)},
        dict(zip(bounds, function.blocks, strict=False)),
        [stop for block, stop in zip(blocks, bounds[1:], strict=True) for _ in block],
    )


def step_of(instruction: MachineInstr) -> Step:
    run = _nothing if instruction.is_annotation else handler_of(instruction.opcode) or run_effect
    return Step(instruction, run)


def _steps(function: MachineFunction, block: MachineBlock, edges: list[_Edge]) -> Iterator[Step]:
    phis = [Step(each, _take_incoming) for each in block.instructions if each.is_phi]
    scalar_phis = [each for each in phis if not _is_by_lane(function, each.instruction.explicit[0])]
    vector_phis = [each for each in phis if each not in scalar_phis]
    code = [each for each in block.instructions if not each.is_phi]
    hoisted = [*dict.fromkeys(chain.from_iterable(map(_hoisted_with, code)))]
    yield from scalar_phis
    yield from (Step(each, _rejoin_other_arm, False) for each in code if each.name in families.ELSE)
    yield from map(step_of, hoisted)
    yield from vector_phis
    terminator, far_jump = first_terminator(block), _far_jump(block)
    for instruction in code:
        if instruction is terminator:
            yield from _copies(edges, None)
        if instruction in far_jump:
            yield Step(instruction, partial(_jump_far, block.successors[0].name))
        elif instruction.name in families.STRUCTURED_BRANCH and instruction.effect:
            yield Step(instruction, run_effect)
            yield from _copies(edges, instruction)
            yield step_of(instruction)._replace(is_last=False)
        elif instruction not in hoisted:
            yield step_of(instruction)
            if instruction.opcode.is_terminator:
                yield from _copies(edges, instruction)
            elif vector_phis and sets_exec_by(instruction, Op.OR):
                yield from vector_phis
    if terminator is None:
        yield from _copies(edges, None)
    if code and not block.successors and block is not function.blocks[-1] and falls_through(block):
        yield Step(code[-1], _reach_unreachable, False)


def _is_by_lane(function: MachineFunction, register: Operand) -> bool:
    return not is_scalar(function, register) or is_lane_mask(function, register)


def _hoisted_with(instruction: MachineInstr) -> list[MachineInstr]:
    """An initialisation takes along the copy of its input. The end of a branch stays below its mask's def."""
    if instruction.name not in families.INIT_EXEC and instruction.name not in families.END_CF:
        return []
    inputs = RegisterSet.union(each.registers for each in instruction.explicit if not each.is_def)
    above = (each for each in instruction.block.instructions[: instruction.index] if not each.is_phi)
    writers = [each for each in above if any(result.overlaps(inputs) for result in each.defs)]
    return [] if writers and instruction.name in families.END_CF else [*writers, instruction]


def _copies(edges: list[_Edge], after: MachineInstr | None) -> Iterator[Step]:
    """All of them above the terminators, and again after a terminator those of its results."""
    for phi, value in edges:
        if after is None or any(each.overlaps(value.registers) for each in after.defs):
            yield Step(phi, partial(_give_incoming, value), False)


def _give_incoming(value: Operand, waves: Waves, phi: DecodedInstr) -> None:
    result = phi.explicit[0]
    waves.write_incoming(result, copied(waves, value, result))


def _take_incoming(waves: Waves, phi: DecodedInstr) -> None:
    result = phi.explicit[0]
    words = waves.read_incoming(result)
    if waves.at in waves.frame.widths.undefined_phis and not waves.is_scalar(result):
        words = [spoilt(word, ALL_LANES) for word in words]
    waves.write(result, words)


def _rejoin_other_arm(waves: Waves, at: DecodedInstr) -> None:
    if at.effect:
        exec_, others = at.effect[1].result, at.explicit[1]
        words = waves.read(exec_)
        waves.write(exec_, list(map(bit_or, words, waves.read(others, len(words)))))


def _far_jump(block: MachineBlock) -> list[MachineInstr]:
    """A branch too far for 16 bits: the additions to the program counter, and the jump."""
    if len(block.successors) != 1 or not any(each.name in families.FAR_JUMP for each in block.instructions):
        return []
    start = max((each.index for each in block.instructions if each.name in families.GET_PC), default=-1)
    return [
        each
        for each in block.instructions[max(start, 0) :]
        if each.name in families.FAR_JUMP
        or (start >= 0 and (each.index == start or each.name in families.CARRY_WRITER))
    ]


def _jump_far(target: str, waves: Waves, at: DecodedInstr) -> None:
    for result in at.defs:
        waves.write(result, [waves.junk("pc", is_scalar=True)] * waves.size_of(result))
    if at.name in families.FAR_JUMP:
        waves.jump(waves.running, steps_of(waves.frame.function).starts[target])


def _reach_unreachable(waves: Waves, _: DecodedInstr) -> None:
    waves.undefined_behaviour(waves.running[:, None], "it runs off a block that has no successor")


def _nothing(waves: Waves, at: DecodedInstr) -> None:
    pass
