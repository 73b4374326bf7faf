"""Edits to one instruction that keep the rest of its line."""

import re
from itertools import count

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.model.module import Module
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.readers.mir.source_map import syntax_of
from amdgpu_ls.syntax.ir.forms import NameKind
from amdgpu_ls.text.span import Span


def become(rewrite: Rewrite, instruction: MachineInstr, operation: str) -> None:
    """New opcode and sources. The result, the debug location and the comment stay."""
    last = len(instruction.operands) - 1
    end = max(instruction.operand_span(last).end, instruction.name_span.end)
    if instruction.span.start == instruction.name_span.start and instruction.opcode.def_count:  # assembly
        rewrite.replace(instruction, f"{instruction.operands[0].name} = {operation}")
        return
    needs_comma = end == instruction.name_span.end and syntax_of(instruction).attachments
    rewrite.replace(Span(*instruction.name_span.start, *end), operation + ("," if needs_comma else ""))


def appending(instruction: MachineInstr, operands: list[str]) -> Rewrite:
    listed = ", ".join(operands)
    last = instruction.operand_span(len(instruction.operands) - 1) if instruction.operands else None
    follows_operand = last is not None and last > instruction.name_span
    end = (last if last and follows_operand else instruction.name_span).end
    # With no operand before them, they must still be parted from an attachment after them.
    comma = "," if syntax_of(instruction).attachments else ""
    rewrite = Rewrite()
    rewrite.replace(Span(*end, *end), f", {listed}" if follows_operand else f" {listed}{comma}")
    return rewrite


def drop_term(rewrite: Rewrite, instruction: MachineInstr) -> None:
    """Turn a `_term` variant into the plain instruction."""
    rewrite.replace(instruction.name_span, instruction.name.removesuffix("_term"))


def drop_kill(rewrite: Rewrite, instruction: MachineInstr, index: int) -> None:
    """For an operand that is no longer its register's last use."""
    rewrite.replace(
        instruction.operand_span(index), re.sub(r"killed\s+", "", instruction.operands[index].text)
    )


def local_uses(function: IrFunction, name: str) -> list[Span]:
    """Debug records are no users, but LLVM refuses one that has a stale name or type."""
    return _local_uses(function).get(name, [])


@analysis
def _local_uses(function: IrFunction) -> dict[str, list[Span]]:
    uses: dict[str, list[Span]] = {}
    for mention in function.mentions:
        if mention.kind is NameKind.LOCAL and not mention.is_definition:
            uses.setdefault(mention.name, []).append(mention.span)
    return uses


def declare_like(
    context: IrContext, old: IrInstruction, result: str, symbol: str, parameters: str, rewrite: Rewrite
) -> None:
    """A file that declares its intrinsics may be for an LLVM that needs it, as those before 20 do."""
    module = context.module
    if module.ask(Module.defines, f"@{old.callee_name}") and not module.ask(Module.defines, symbol):
        rewrite.declare(f"{result} {symbol}({parameters})")


def fresh_value(context: IrContext, like: IrInstruction, suffix: str, taken: set[str]) -> str:
    stem = like.name if re.fullmatch(r"[A-Za-z_.][\w.]*", like.name, re.ASCII) else "value"
    used = {*context.function.values, *context.function.labels}
    names = (f"{stem}.{suffix}{f'.{number}' if number else ''}" for number in count())
    name = next(name for name in names if name not in taken and name not in used)
    taken.add(name)
    return f"%{name}"
