"""What `missing-wait` and `hazard` say of the code that they pass over."""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress

from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import emitted_in
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import keyed_analysis
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import not_checked

UNREAD = (
    "waits and hazards are not checked across an unknown opcode, or across a macro, condition, jump or "
    "unreadable line in inline assembly: it may wait for anything; check those places yourself"
)


def first_of_each(
    context: MachineContext, gaps: Iterable[tuple[str, Callable[[DecodedInstr], object]]]
) -> Iterator[Diagnostic]:
    """Each gap is a message, and a test for the instructions that it concerns, which is a memo's key."""
    for message, concerns in gaps:
        found = (_first_in(block, concerns) for block in context.function.blocks)
        if first := next(filter(None, found), None):
            yield not_checked(first, message)


@keyed_analysis
def _first_in(block: MachineBlock, concerns: Callable[[DecodedInstr], object]) -> MachineInstr | None:
    instructions, owners = emitted_in(block)
    return next(compress(owners, map(concerns, instructions)), None)
