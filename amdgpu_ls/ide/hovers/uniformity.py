"""Whether the value, virtual register or branch under the cursor is the same in all lanes, and why not."""

from amdgpu_ls.analysis.uniformity import Cause, Divergence, register_divergence, uniformity, value_divergence
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.blocks import Inst
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.lanes import branch_divergence, is_conditional_branch
from amdgpu_ls.ide.prose import LineLink, Paragraph, Piece, Quoted, Strong
from amdgpu_ls.machine.banks import banks_of
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import AnyContext, IrContext, MirContext, is_ir, is_mir
from amdgpu_ls.model.ir.function import Argument
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.readers.mir.source_map import register_span
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.text.span import Position

_MOST_REASONS = 6
_SAME = "all active lanes hold the same value"
_LANE_MASKS = ("V_CMP", "SI_IF", "SI_ELSE")


def describe(cursor: Cursor) -> list[Paragraph]:
    context, position = cursor.context, cursor.in_code
    if not context or not position or not context.target.is_amdgcn:
        return []
    if (instruction := cursor.instruction) and is_conditional_branch(instruction):
        return _branch(cursor, context, instruction)
    if is_mir(context):
        return _register(cursor, context, position)
    return _value(cursor, context, position) if is_ir(context) else []


def _branch(cursor: Cursor, context: AnyContext, branch: IrInstruction | MachineInstr) -> list[Paragraph]:
    if divergence := branch_divergence(context, branch):
        lead = ": lanes may go different ways, and the wave then runs each way with the other lanes off."
        links = divergence.summary(_MOST_REASONS)
        reasons = [link for link in links if link.at is not branch or link.cause is not Cause.CONDITION]
        return [[Strong("Divergent branch"), lead], *(_reason(cursor, link) for link in reasons)]
    if not _is_understood(context):
        return []
    is_scalar = isinstance(branch, MachineInstr) and not branch.opcode.is_generic
    why = "is one scalar for the wave" if is_scalar else "depends on no divergent value"
    return [[Strong("Uniform branch"), f": its condition {why}, so all active lanes go the same way."]]


def _is_understood(context: AnyContext) -> bool:
    """A line that does not parse, or an unknown opcode, may be a source of divergence."""
    if is_mir(context):
        function = context.function
        return all(each.is_known for each in function.instructions) and not function.unread_lines
    return not (context.function.problems or context.function.has_parse_error)


def _value(cursor: Cursor, context: IrContext, position: Position) -> list[Paragraph]:
    function = context.function
    mention = function.mention_at(position)
    value = function.definition(mention.name) if mention and mention.kind is NameKind.LOCAL else None
    if not value:
        return []
    facts = uniformity(context)
    divergence = facts.divergent.get(value)
    for reader in function.users(value.name):
        for operand in reader.operands:
            if operand.span.touches(position):
                divergence = value_divergence(context, reader, operand)
    if divergence:
        return _divergent(cursor, divergence)
    if not _is_understood(context):
        return []
    if isinstance(value, Argument):
        return _uniform("it is passed in scalar registers")
    return _uniform(f"it {facts.always_uniform[value]}" if value in facts.always_uniform else _SAME)


def _register(cursor: Cursor, context: MirContext, position: Position) -> list[Paragraph]:
    instruction = context.function.instruction_at(position.line)
    for index, operand in enumerate(instruction.operands if instruction else ()):
        if instruction and operand.is_virtual and register_span(instruction, index).touches(position):
            if divergence := register_divergence(context, instruction, operand):
                return _divergent(cursor, divergence)
            writers = (
                [instruction]
                if operand.is_def
                else value_graph(context.function).reaching_defs(instruction, operand)
            )
            if banks_of(context.function).is_scalar(operand):
                is_mask = any(each and each.name.startswith(_LANE_MASKS) for each in writers)
                return _uniform(
                    "it is one scalar, a mask with a bit for each lane"
                    if is_mask
                    else "it is a scalar register"
                )
            return _uniform(_SAME) if writers and _is_understood(context) else []
    return []


def _uniform(reason: str) -> list[Paragraph]:
    return [[Strong("Uniform"), f": {reason}."]]


def _divergent(cursor: Cursor, divergence: Divergence[Inst]) -> list[Paragraph]:
    lead: list[Piece] = [Strong("Divergent"), ": it may differ between lanes."]
    return [lead, *(_reason(cursor, link) for link in divergence.summary(_MOST_REASONS))]


def _reason(cursor: Cursor, link: Divergence[Inst]) -> list[Piece]:
    line = cursor.section.file_line(link.at.span.line)
    place: list[Piece] = [] if line == cursor.position.line else [" on ", LineLink(line)]
    return [Quoted(_name(link)), *place, f" {link.explanation}."]


def _name(link: Divergence[Inst]) -> str:
    at = link.at
    if isinstance(at, MachineInstr):
        return next(
            (result.name for result in at.defs if result.is_virtual and not at.opcode.is_terminator), at.name
        )
    if isinstance(at, IrInstruction) and not at.name:
        return at.opcode
    assert isinstance(at, IrInstruction | Argument)
    return f"%{at.name}"


TOPIC = Topic(15, describe)
