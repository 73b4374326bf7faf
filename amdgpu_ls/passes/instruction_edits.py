"""Edits to one machine instruction that keep the rest of its line."""

from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.text.span import Span


def become(rewrite: Rewrite, instruction: MirInstruction, operation: str) -> None:
    """New opcode and sources. The result, the debug location and the comment stay."""
    last = len(instruction.operands) - 1
    end = max(instruction.operand_span(last).end, instruction.name_span.end)
    needs_comma = end == instruction.name_span.end and instruction.syntax.attachments
    rewrite.replace(Span(*instruction.name_span.start, *end), operation + ("," if needs_comma else ""))


def drop_term(rewrite: Rewrite, instruction: MirInstruction) -> None:
    """Turn a `_term` variant into the plain instruction."""
    rewrite.replace(instruction.name_span, instruction.name.removesuffix("_term"))
