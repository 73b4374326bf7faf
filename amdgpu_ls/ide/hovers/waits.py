"""On a wait: which operations it retires, and which stay in flight."""

from collections.abc import Iterator

from amdgpu_ls.analysis.waitcnt import Pending, WaitOutcome, checked_code, outcome_of
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.prose import LineLink, Paragraph, Piece, Quoted, Strong
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import is_wait, wait_text
from amdgpu_ls.machine.emitted import EmittedCode
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import is_machine

_MOST_LISTED = 8


def describe(cursor: Cursor) -> list[Paragraph]:
    context, position = cursor.context, cursor.in_code
    if not (context and position and is_machine(context) and context.target.is_amdgcn):
        return []
    instruction = context.function.instruction_at(position.line)
    if not instruction or not (
        is_wait(instruction.name) or instruction.is_inline_asm or instruction.opcode.is_vinterp
    ):
        return []
    outcome = outcome_of(context, instruction)
    # Outside expert scheduling mode, such a wait is for a hazard and retires no event.
    if not (outcome and outcome.wait) or (
        instruction.name in families.DEPENDENCY_WAIT and not outcome.retired
    ):
        return []
    return list(_paragraphs(cursor, checked_code(context), outcome))


def _paragraphs(cursor: Cursor, code: EmittedCode, outcome: WaitOutcome) -> Iterator[Paragraph]:
    if outcome.retired:
        yield [Strong("Retires"), " ", *_listed(cursor, code, outcome.retired), "."]
    else:
        yield [Strong("Retires nothing"), " that this function is known to have in flight."]
    if outcome.unordered:
        counts = wait_text({counter: outcome.wait[counter] for counter in outcome.unordered})
        yield [Quoted(counts), " proves nothing here: what is in flight can finish in any order."]
    if outcome.remaining:
        yield [Strong("Still in flight:"), " ", *_listed(cursor, code, outcome.remaining), "."]


def _listed(cursor: Cursor, code: EmittedCode, pending: list[Pending]) -> Iterator[Piece]:
    by_instruction: dict[MachineInstr | None, list[Pending]] = {}
    for each in pending:
        by_instruction.setdefault(each.place and code.owner(each.place), []).append(each)
    for number, (instruction, counts) in enumerate(list(by_instruction.items())[:_MOST_LISTED]):
        yield f"{', ' if number else ''}the {counts[0].noun}"
        if instruction and counts[0].event.results and not instruction.is_inline_asm:
            yield from (" of ", Quoted(instruction.defs[0].spelling))
        if instruction:
            yield from (" on ", LineLink(cursor.section.file_line(instruction.line)))
        yield f" ({', '.join(dict.fromkeys(each.event.counter.value for each in counts))})"
    if len(by_instruction) > _MOST_LISTED:
        yield f" and {len(by_instruction) - _MOST_LISTED} more"


TOPIC = Topic(20, describe)
