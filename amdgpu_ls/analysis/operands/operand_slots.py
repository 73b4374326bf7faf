"""How a machine instruction's operands fit the slots that LLVM's tables give its opcode."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, OperandType
from amdgpu_ls.isa.registers import Bank, RegisterClass, register_class, subregister
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.decoded import implicit_operands
from amdgpu_ls.machine.operands import Operand, OperandKind

_NOT_REGISTERS = (OperandType.IMMEDIATE, OperandType.BLOCK)
_WAVE32_SPELLING = {"$vcc_lo": "$vcc"}


class Misfit(Enum):
    NOT_A_REGISTER = auto()
    NOT_AN_IMMEDIATE = auto()
    NOT_A_BLOCK = auto()
    CLASS = auto()
    """It is physical, and has one."""
    BANK = auto()
    WIDTH = auto()
    ALIGNMENT = auto()
    SUBREGISTER = auto()
    """It lies outside its register."""


class Shape(NamedTuple):
    banks: frozenset[Bank]
    bits: int


def shape_of(operand: Operand, class_name: str) -> Shape | None:
    """None for a generic or unknown register, and for `vreg_1`, whose width is not yet decided."""
    if operand.physical:
        return Shape(frozenset({operand.physical.bank}), operand.physical.bits)
    own = register_class(class_name) if operand.is_virtual else None
    part = subregister(operand.subregister) if operand.subregister else own
    return Shape(own.banks, part.bits) if own and part and own.bits > 1 else None


@lru_cache(maxsize=1 << 14)
def misfit(operand: Operand, class_name: str, slot: OperandInfo | None, target: Target) -> Misfit | None:
    """Only what is wrong on every processor that the target may be. Finer points are left to LLVM."""
    if _leaves_its_register(operand, class_name):
        return Misfit.SUBREGISTER
    if operand.physical and operand.class_name:
        return Misfit.CLASS
    if slot is None:
        return None
    if slot.accepts is OperandType.BLOCK and operand.kind is OperandKind.IMMEDIATE:
        return Misfit.NOT_A_BLOCK
    if not operand.is_register:
        # A frame index stands in for a register until the frame is laid out.
        is_wrong = slot.accepts is OperandType.REGISTER and operand.kind is not OperandKind.STACK
        return Misfit.NOT_A_REGISTER if is_wrong else None
    if slot.accepts in _NOT_REGISTERS:
        return Misfit.NOT_AN_IMMEDIATE
    wanted, shape = slot.possible_classes(target), shape_of(operand, class_name)
    if not wanted or not shape or any(_is_member(operand, class_name, each) for each in wanted):
        return None
    return _difference(operand, shape, wanted)


def is_outside_its_class(operand: Operand, class_name: str, slot: OperandInfo, target: Target) -> bool:
    """Finer than `misfit`. It also holds for a part of a register, whose class the tables do not give."""
    wanted = slot.possible_classes(target) if shape_of(operand, class_name) else ()
    return bool(wanted) and not any(_is_member(operand, class_name, each) for each in wanted)


def missing_implicit_operands(opcode: Opcode, operands: Sequence[Operand]) -> list[str]:
    """As they would be written. LLVM does not ask for them on calls."""
    if opcode.is_call or not (opcode.implicit_defs or opcode.implicit_uses):
        return []
    present = {(each.name, each.is_def) for each in operands}
    present |= {(_WAVE32_SPELLING[name], is_def) for name, is_def in present if name in _WAVE32_SPELLING}
    missing = (key for key in implicit_operands(opcode) if key not in present)
    return [f"implicit-def {name}" if is_def else f"implicit {name}" for name, is_def in missing]


def _leaves_its_register(operand: Operand, class_name: str) -> bool:
    if not operand.subregister:
        return False
    own, part = register_class(class_name), subregister(operand.subregister)
    return bool(
        own and part and own.bits > 1 and (part.offset + part.bits > own.bits or part.bits == own.bits)
    )


def _is_member(operand: Operand, class_name: str, wanted: RegisterClass) -> bool:
    if operand.physical:
        return wanted.contains(operand.physical)
    own = register_class(class_name)
    return bool(own and not operand.subregister and own.is_subclass_of(wanted))


def _difference(operand: Operand, shape: Shape, wanted: Sequence[RegisterClass]) -> Misfit | None:
    in_bank = [each for each in wanted if each.banks & shape.banks]
    if not in_bank:
        return Misfit.BANK
    # A 16-bit source reads the low half of a whole SGPR.
    reads_half = shape.bits == 32 and Bank.SGPR in shape.banks
    in_width = [each for each in in_bank if each.bits in (shape.bits, 1) or (each.bits == 16 and reads_half)]
    if not in_width:
        return Misfit.WIDTH
    starts_odd = bool(operand.physical) and operand.registers[0][0][-1] in "13579"
    return Misfit.ALIGNMENT if starts_odd and all("align2" in each.name for each in in_width) else None
