"""Whether an access to LDS meets a load into LDS that is in flight, in code with no alias information.

Kernels fill one buffer while they read another, so being in flight is no evidence of a fault.
"""

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import Counter, counter_on
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.machine.wait_events import accesses_lds, awaited_by
from amdgpu_ls.memo import analysis

_DEEPEST = 6
_LARGEST_ID = 1023
_WIDEST_ACCESS = 16
# Each grows with its operands, if they are not negative.
_RISING: Mapping[families.Family, Callable[[int, int], int]] = {
    families.ADD_32: operator.add,
    families.MULTIPLY_32: operator.mul,
    families.SHIFT_LEFT_32: lambda value, count: value << count % 32,
    families.SHIFT_LEFT_REVERSED_32: lambda count, value: value << count % 32,
}


class _Range(NamedTuple):
    first: int
    """In the first lane of the first wave."""
    most: int


def meets(function: MachineFunction, fill: MachineInstr, access: MachineInstr) -> bool | None:
    """None if nothing shows either."""
    filled, accessed = _filled(function, fill), _address(function, access)
    if filled and accessed:
        if accessed.first in filled:
            return True
        if accessed.first >= filled.stop or accessed.most + _WIDEST_ACCESS <= filled.start + _slack(access):
            return False
    return True if access in _reads_of_nothing_else(function) else None


def _slack(access: MachineInstr) -> int:
    """How much narrower than the widest it is."""
    data = access.operand("vdst") or access.operand("data0")
    return _WIDEST_ACCESS - 4 * len(data.registers) if data else 0


def _filled(function: MachineFunction, fill: MachineInstr) -> range | None:
    base = _range_of(function, fill, register_operand("$m0"), _DEEPEST)
    if not base or base.first != base.most:
        return None
    start = base.first + (fill.decoded.immediate("offset") or 0)
    size = _WIDEST_ACCESS if fill.name in families.WIDE_LOAD_INTO_LDS else 4
    return range(start, start + size * function.wave_size)


def _address(function: MachineFunction, access: MachineInstr) -> _Range | None:
    address, offset = access.operand("addr"), access.decoded.immediate("offset")
    if not address or offset is None or not (found := _range_of(function, access, address, _DEEPEST)):
        return None
    return _Range(found.first + offset, found.most + offset)


def _range_of(function: MachineFunction, user: MachineInstr, operand: Operand, depth: int) -> _Range | None:
    if operand.value is not None and not operand.registers:
        return _Range(operand.value, operand.value) if operand.value >= 0 else None
    writers = value_graph(function).defs_at(user.block, user.index, operand.registers)
    if writers == [None] and operand.name == "$vgpr0" and function.kernel:
        return _Range(0, _LARGEST_ID)
    if len(writers) != 1 or not (writer := writers[0]) or not depth:
        return None
    sources = filter(None, map(writer.operand, ("src0", "src1", "simm16")))
    ranges = [_range_of(function, writer, each, depth - 1) for each in sources]
    if writer.name in families.MOVE_32:
        return ranges[0]
    if len(ranges) != 2 or not (left := ranges[0]) or not (right := ranges[1]):
        return None
    if writer.name in families.AND_32:
        return _Range(left.first & right.first, min(left.most, right.most))
    apply = next((apply for family, apply in _RISING.items() if writer.name in family), None)
    return _Range(*map(apply, left, right)) if apply else None


@analysis
def _reads_of_nothing_else(function: MachineFunction) -> frozenset[MachineInstr]:
    """The reads that nothing can have written LDS for but what is still in flight.

    Lattice: nothing, then a load into LDS that is not waited for, then something that may have finished.
    """
    if function.is_entry_function is False or any(_may_write(each) for each in function.instructions):
        return frozenset()
    counter = counter_on(function.target, Counter.LOAD)

    def states(block: MachineBlock, state: int) -> Iterator[int]:
        for each in block.instructions:
            yield state
            if each.name in families.LOAD_INTO_LDS:
                state = max(state, 1)
            elif state and each.opcode.is_salu and counter in awaited_by(each.decoded):
                state = 2
        yield state

    tops = solve_forward(function, 0, lambda block, state: max(states(block, state)), max)
    blocks = control_flow(function).order
    pairs = (pair for b in blocks for pair in zip(b.instructions, states(b, tops[b]), strict=False))
    return frozenset(
        each for each, state in pairs if state < 2 and each.opcode.is_ds and each.opcode.may_load
    )


def _may_write(instruction: MachineInstr) -> bool:
    opcode = instruction.opcode
    return (
        not instruction.is_known or opcode.is_call or (opcode.may_store and accesses_lds(instruction.decoded))
    )
