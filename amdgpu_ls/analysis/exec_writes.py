"""Recognises the instructions that save, change, restore and obey exec."""

import re
from functools import cache

from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand

EXEC_NAMES = frozenset({"$exec", "$exec_lo", "$exec_hi"})
_LOGIC = re.compile(
    r"S_(N?AND|N?OR|XN?OR|(?:AND|OR)N[12]|NOT|WQM|CSELECT)(?:_SAVEEXEC|_WREXEC)?_B(?:32|64)(?:_term)?"
)
MOVES = frozenset({"COPY", "S_MOV_B32", "S_MOV_B64", "S_MOV_B32_term", "S_MOV_B64_term"})
_PASS_MASK_ON = MOVES | {"EXIT_STRICT_WWM", "EXIT_STRICT_WQM"}
EXEC_BRANCHES = frozenset({"S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"})
INITIALISERS = frozenset({"SI_INIT_EXEC", "SI_INIT_EXEC_FROM_INPUT", "SI_INIT_WHOLE_WAVE"})


def is_exec(operand: Operand) -> bool:
    return operand.name in EXEC_NAMES


def is_move(instruction: MachineInstr) -> bool:
    return instruction.name in _PASS_MASK_ON and len(instruction.operands) > 1


@cache
def operation_of(name: str) -> str:
    """`ANDN2` for `S_ANDN2_B32`, `S_ANDN2_SAVEEXEC_B64` and the like. "" for all but scalar logic."""
    found = _LOGIC.fullmatch(name)
    return found[1] if found else ""


def sets_exec(instruction: MachineInstr) -> bool:
    """By what its opcode does. An `implicit-def $exec` that the opcode lacks only holds code in place."""
    operands = instruction.operands
    if operands and operands[0].is_def and not operands[0].is_implicit and is_exec(operands[0]):
        return True
    return "exec" in instruction.opcode.implicit_defs


def writes_exec(instruction: MachineInstr) -> bool:
    """By its operands as written, so also for inline assembly. A move's `implicit-def $exec` is no write."""
    if instruction.name == "BUNDLE":
        return False
    operands = instruction.operands[:1] if instruction.name in MOVES else instruction.operands
    return any(operand.is_def and is_exec(operand) for operand in operands)


def copies_exec(instruction: MachineInstr) -> bool:
    return is_move(instruction) and is_exec(instruction.operands[1]) and not sets_exec(instruction)


def saves_exec(instruction: MachineInstr) -> bool:
    """Whether its result is exec as it was before."""
    return copies_exec(instruction) or ("_SAVEEXEC_" in instruction.name and bool(instruction.operands))


def restores_exec(instruction: MachineInstr) -> bool:
    return is_move(instruction) and sets_exec(instruction) and instruction.operands[1].is_register


def masked_with(instruction: MachineInstr) -> Operand | None:
    """The register that it ANDs into exec, as a switch to exact mode does."""
    if operation_of(instruction.name) != "AND" or not sets_exec(instruction):
        return None
    others = [each for each in instruction.explicit[1:] if not is_exec(each)]
    return others[0] if len(others) == 1 and others[0].registers else None


def obeys_exec(instruction: MachineInstr) -> bool:
    """Whether it is vector code, which does nothing in lanes that are off."""
    opcode = instruction.opcode
    if instruction.name.startswith(
        ("V_READLANE", "V_WRITELANE", "V_NOP", "SI_SPILL_S", "SI_RESTORE_S", "SI_SPILL_WWM")
    ):
        return False
    return "exec" in opcode.implicit_uses and (
        opcode.is_valu
        or opcode.is_vmem
        or opcode.is_ds
        or opcode.is_exp
        or opcode.is_spill
        or opcode.is_ldsdir
    )
