"""Fixes are worked out once, and written as MIR. This gives them the syntax of assembly."""

import re

from amdgpu_ls.isa import families
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Wait, decode_wait, encode_wait, is_wait, wait_text
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.memo import analysis
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.readers.assembly.function import AsmFunction
from amdgpu_ls.readers.assembly.source_map import AsmSource
from amdgpu_ls.syntax.asm.instruction import AsmInstruction, read_instruction
from amdgpu_ls.syntax.asm.wording import respelt

_UNWRITTEN = re.compile(r",? ?\bimplicit(?:-def)? (?:dead )?\$\w+|\b(?:dead|undef|killed) ")
_STATEMENT = re.compile(r"(?:(.*) = )?([A-Z]\w+) ?(.*)")
_ONLY_IN_MIR = re.compile(r"%[\w.]|\b(?:COPY|REG_SEQUENCE)\b")
_SYMBOLS = (OperandKind.GLOBAL, OperandKind.OTHER)
_LONGEST_SEQUENCE = 8


def in_assembly(rewrite: Rewrite, function: AsmFunction) -> Rewrite | None:
    """None if it needs what assembly lacks, or if new code would move the end of a branch."""

    def statement(mir: str) -> str | None:
        text = _statement(mir, function.target)
        is_sound = isinstance(read_instruction(text, function.target), AsmInstruction)
        return text if is_sound and not _counts_bytes(function) else None

    def piece(mir: str) -> str | None:
        if _ONLY_IN_MIR.search(mir):
            return None
        return _statement(mir, function.target) if " = " in mir else respelt(_UNWRITTEN.sub("", mir))

    return rewrite.translated(statement, piece)


def wait_operand(name: str, wait: Wait, target: Target) -> str:
    """As llc prints it."""
    if name == "S_WAITCNT" and wait:
        return wait_text(wait)
    if name == "S_WAITCNT_DEPCTR" and wait:
        return " ".join(f"depctr_{each}" for each in wait_text(wait).split())
    return hex(encode_wait(name, wait, target) or 0)


def _statement(mir: str, target: Target) -> str:
    if not (found := _STATEMENT.fullmatch(_UNWRITTEN.sub("", mir))):
        return mir
    results, name, sources = found.groups("")
    operands = [each for each in f"{results}, {sources}".split(", ") if each]
    if is_wait(name) and operands:
        operands[-1] = wait_operand(name, decode_wait(name, int(operands[-1]), target) or {}, target)
    if name == "S_WAITCNT_DEPCTR" and (target.generation or 0) >= 12:
        name = "s_wait_alu"
    return respelt(f"{name} {', '.join(operands)}".rstrip())


@analysis
def _counts_bytes(function: AsmFunction) -> bool:
    """A branch, or an address made from the program counter, gives its distance as a plain number."""
    code = function.instructions
    for index, each in enumerate(code):
        reading = each.source.syntax if isinstance(each.source, AsmSource) else None
        if (
            reading
            and each.opcode.is_branch
            and isinstance(offset := reading.operand("simm16"), int)
            and offset
        ):
            return True
        if each.name in families.GET_PC:
            sequence = code[index + 1 : index + _LONGEST_SEQUENCE]
            is_named = any(operand.kind in _SYMBOLS for later in sequence for operand in later.explicit)
            if not is_named and any(later.name.startswith(("S_ADD", "S_SUB")) for later in sequence):
                return True
    return False
