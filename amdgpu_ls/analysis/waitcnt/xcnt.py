"""gfx1250's xcnt: a memory instruction may be replayed, from its registers, until its address is translated.

Every branch drains the counter, so what is pending came in a straight line of text.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.analysis.waitcnt.operations import Operation, Stream, Trait
from amdgpu_ls.analysis.waitcnt.steps import Program, Step
from amdgpu_ls.isa.waits import Counter, Wait
from amdgpu_ls.machine.banks import is_physical_vector
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegisterSet

_DRAINING = ("S_BARRIER", "S_SENDMSG", "S_SETREG", "S_GETREG", "S_TRAP", "S_SET_VGPR_MSB", "S_GET_BARRIER")
_LARGEST_COUNT = 62


class EarlyOverwrite(NamedTuple):
    instruction: MachineInstr
    register: str
    operation: Operation
    later: int
    """How many translations may still be pending."""


def early_overwrites(program: Program) -> Iterator[EarlyOverwrite]:
    """Each fault assumes that those before it have got their waits."""
    run: list[Step] = []
    for block, steps in program.steps.items():
        run += steps
        if not any(each.index == block.index + 1 for each in block.successors):
            yield from _in_run(run, program.catalog.operations)
            run = []


def _in_run(steps: list[Step], operations: list[Operation]) -> Iterator[EarlyOverwrite]:
    pending: list[Operation] = []
    for step in steps:
        instruction = step.instruction
        pending = [] if _drains(step) else _after(step.wait, pending)
        own = next((operations[bit.bit_length() - 1] for _, bit in step.issues), None)
        own = own if own and not step.assembly and _is_translated(own) else None
        if own and pending and _is_scalar(own) != _is_scalar(pending[0]):
            pending = []  # the hardware drains it between scalar and vector accesses
        if found := _youngest_reader(instruction, pending):
            place, result = found
            count = 0 if _is_scalar(pending[0]) else len(pending) - 1 - place
            if not instruction.opcode.is_vmem:  # its own translation queues behind the others
                yield EarlyOverwrite(instruction, result.name, pending[place], count)
            pending = pending[len(pending) - count :]
        if own:
            pending = [*pending[-_LARGEST_COUNT:], own]


def _drains(step: Step) -> bool:
    opcode = step.instruction.opcode
    is_opaque = step.assembly is not None or not step.instruction.is_known
    return is_opaque or opcode.is_branch or opcode.is_call or opcode.name.startswith(_DRAINING)


def _is_translated(operation: Operation) -> bool:
    """Cache operations have no address."""
    is_access = operation.stream is Stream.VMEM or _is_scalar(operation)
    return is_access and not operation.traits & (Trait.WRITE_BACK | Trait.INVALIDATE)


def _is_scalar(operation: Operation) -> bool:
    return Trait.SCALAR in operation.traits


def _after(wait: Wait, pending: list[Operation]) -> list[Operation]:
    """An access that has finished has been translated, and so have the vector ones before it."""
    for counter, count in wait.items():
        places = [place for place, each in enumerate(pending) if counter in (Counter.X, each.counter)]
        if count < len(places) and not (count and _is_scalar(pending[0])):
            pending = pending[places[-1 - count] + 1 :]
    return pending


def _youngest_reader(writer: MachineInstr, pending: list[Operation]) -> tuple[int, Operand] | None:
    results = _real(writer.defs) if pending else []
    for place in reversed(range(len(pending)) if results else ()):
        reader = pending[place].instruction
        assert reader
        sources = [part for each in _real(reader.uses) if not each.is_undef for part in each.registers]
        if result := next((each for each in results if each.overlaps(RegisterSet(sources))), None):
            return place, result
    return None


def _real(operands: Sequence[Operand]) -> list[Operand]:
    """Without the implicit VGPRs and tuples that are there for liveness."""
    return [
        each
        for each in operands
        if not each.is_implicit or not (is_physical_vector(each) or each.name.startswith("$sgpr"))
    ]
