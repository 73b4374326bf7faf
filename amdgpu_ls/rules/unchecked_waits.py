"""What `missing-wait` and `hazard` say of the code that they pass over."""

from collections.abc import Callable, Iterable, Iterator

from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import emitted_code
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
    """Each gap is a message, and a test for the instructions that it concerns."""
    code = emitted_code(context.function)
    for message, concerns in gaps:
        for block, instructions in code.instructions.items():
            if (found := next(filter(concerns, instructions), None)) is not None:
                yield not_checked(code.owners[block][instructions.index(found)], message)
                break
