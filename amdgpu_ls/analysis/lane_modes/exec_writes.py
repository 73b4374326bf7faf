"""Recognises the instructions that save, change and restore exec."""

import re
from functools import cache

from amdgpu_ls.model.mir.instruction import MirInstruction
from amdgpu_ls.syntax.mir.operand import Operand

_EXEC_NAMES = frozenset({"$exec", "$exec_lo", "$exec_hi"})
_LOGIC = re.compile(
    r"S_(N?AND|N?OR|XN?OR|(?:AND|OR)N[12]|NOT|WQM|CSELECT)(?:_SAVEEXEC|_WREXEC)?_B(?:32|64)(?:_term)?"
)
_MOVES = frozenset(
    {"COPY", "EXIT_STRICT_WWM", "EXIT_STRICT_WQM"}
    | {f"S_MOV_B{bits}{suffix}" for bits in (32, 64) for suffix in ("", "_term")}
)


def is_exec(operand: Operand) -> bool:
    return operand.name in _EXEC_NAMES


def is_move(instruction: MirInstruction) -> bool:
    return instruction.name in _MOVES and len(instruction.operands) > 1


@cache
def operation_of(name: str) -> str:
    """`ANDN2` for `S_ANDN2_B32`, `S_ANDN2_SAVEEXEC_B64` and the like. "" for all but scalar logic."""
    found = _LOGIC.fullmatch(name)
    return found[1] if found else ""


def sets_exec(instruction: MirInstruction) -> bool:
    """An `implicit-def $exec` that the opcode does not have only keeps the scheduler away."""
    operands = instruction.operands
    if operands and operands[0].is_def and not operands[0].is_implicit and is_exec(operands[0]):
        return True
    return "exec" in instruction.opcode.implicit_defs


def copies_exec(instruction: MirInstruction) -> bool:
    return is_move(instruction) and is_exec(instruction.operands[1]) and not sets_exec(instruction)


def saves_exec(instruction: MirInstruction) -> bool:
    """Whether its result is exec as it was before."""
    return copies_exec(instruction) or ("_SAVEEXEC_" in instruction.name and bool(instruction.operands))


def restores_exec(instruction: MirInstruction) -> bool:
    return is_move(instruction) and sets_exec(instruction) and instruction.operands[1].is_register


def masked_with(instruction: MirInstruction) -> Operand | None:
    """The register that it ANDs into exec, as a switch to exact mode does."""
    if operation_of(instruction.name) != "AND" or not sets_exec(instruction):
        return None
    others = [each for each in instruction.explicit[1:] if not is_exec(each)]
    return others[0] if len(others) == 1 and others[0].parts else None
