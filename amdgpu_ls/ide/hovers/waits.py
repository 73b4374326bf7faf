"""On a wait: which operations it retires, and which stay in flight."""

from collections.abc import Iterator

from amdgpu_ls.analysis.waitcnt import Effect, Operation, effect_of
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.prose import LineLink, Paragraph, Piece, Quoted, Strong
from amdgpu_ls.isa.waits import hard_wait_name, is_wait, wait_text
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import is_mir

_MOST_LISTED = 8


def describe(cursor: Cursor) -> list[Paragraph]:
    context, position = cursor.context, cursor.in_code
    if not (context and position and is_mir(context) and context.target.is_amdgcn):
        return []
    instruction = context.function.instruction_at(position.line)
    if not instruction or not _may_wait(instruction):
        return []
    effect = effect_of(context, instruction)
    return list(_paragraphs(cursor, effect)) if effect and effect.wait else []


def _may_wait(instruction: MachineInstr) -> bool:
    is_counter_wait = is_wait(instruction.name) and hard_wait_name(instruction.name) != "S_WAITCNT_DEPCTR"
    return is_counter_wait or instruction.is_inline_asm or instruction.opcode.is_vinterp


def _paragraphs(cursor: Cursor, effect: Effect) -> Iterator[Paragraph]:
    if effect.retired:
        yield [Strong("Retires"), " ", *_listed(cursor, effect.retired), "."]
    else:
        yield [Strong("Retires nothing"), " that this function is known to have in flight."]
    if effect.unordered:
        counts = wait_text({counter: effect.wait[counter] for counter in effect.unordered})
        yield [Quoted(counts), " proves nothing here: what is in flight can finish in any order."]
    if effect.remaining:
        yield [Strong("Still in flight:"), " ", *_listed(cursor, effect.remaining), "."]


def _listed(cursor: Cursor, operations: list[Operation]) -> Iterator[Piece]:
    by_instruction: dict[MachineInstr | None, list[Operation]] = {}
    for operation in operations:
        by_instruction.setdefault(operation.instruction, []).append(operation)
    for number, counts in enumerate(list(by_instruction.values())[:_MOST_LISTED]):
        yield ", " if number else ""
        yield from _named(cursor, counts[0])
        yield f" ({', '.join(dict.fromkeys(each.counter.value for each in counts))})"
    if len(by_instruction) > _MOST_LISTED:
        yield f" and {len(by_instruction) - _MOST_LISTED} more"


def _named(cursor: Cursor, operation: Operation) -> Iterator[Piece]:
    yield f"the {operation.noun}"
    if instruction := operation.instruction:
        if operation.results and not instruction.is_inline_asm and instruction.defs:
            yield from (" of ", Quoted(instruction.defs[0].spelling))
        yield from (" on ", LineLink(cursor.section.file_line(instruction.line)))


TOPIC = Topic(20, describe)
