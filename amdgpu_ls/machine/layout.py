"""Which of an opcode's operand lists an instruction is written in. They change from one LLVM to the next."""

from collections.abc import Sequence
from functools import cache

from amdgpu_ls.isa.opcodes import UNKNOWN, Layout, Opcode, OperandInfo, OperandType, layouts
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.isa.versions import closest
from amdgpu_ls.machine.operands import Operand, OperandKind

TRAILING_KINDS = (OperandKind.REGISTER_MASK, OperandKind.METADATA)
"""LLVM lets these follow the operands of any opcode."""


def fitting_opcode(name: str, operands: Sequence[Operand], llvm_version: int) -> Opcode:
    """The layout that fits. Among equals, and if none fits, the one nearest to `llvm_version`."""
    known = layouts_near(name, llvm_version)
    if len(known) < 2:
        return known[0].opcode if known else UNKNOWN
    explicit = [each for each in operands if not each.is_implicit]
    counted = [each.opcode for each in known if _takes_as_many(each.opcode, explicit)]
    if len(counted) < 2:
        return counted[0] if counted else known[0].opcode
    return next((each for each in counted if all(map(_fits, explicit, each.operands))), counted[0])


@cache
def layouts_near(name: str, llvm_version: int) -> Sequence[Layout]:
    """The nearest first. LLVM 22's stands for all that differ from it only in classes: it knows them best."""
    known = layouts(name)
    nearest = sorted(known, key=lambda each: abs(closest(each.versions, llvm_version) - llvm_version))
    if known and _form(nearest[0].opcode) == _form(known[0].opcode):
        return [known[0], *(each for each in nearest if each is not known[0])]
    return nearest


def _form(opcode: Opcode) -> object:
    slots = [(slot.name, slot.accepts, _widths(slot)) for slot in opcode.operands]
    return slots, opcode.implicit_defs, opcode.implicit_uses


def _takes_as_many(opcode: Opcode, explicit: list[Operand]) -> bool:
    count, defs = len(opcode.operands), opcode.def_count
    if len(explicit) < count or opcode.is_variadic:
        return len(explicit) >= count
    has_defs = (not defs or explicit[defs - 1].is_def) and (count == defs or not explicit[defs].is_def)
    return has_defs and all(each.kind in TRAILING_KINDS for each in explicit[count:])


def _fits(operand: Operand, slot: OperandInfo) -> bool:
    if not operand.is_register:
        return slot.accepts is not OperandType.REGISTER or operand.kind is OperandKind.STACK
    if slot.accepts is OperandType.IMMEDIATE:
        return False
    widths = _widths(slot)
    return not operand.physical or not widths or operand.physical.bits in widths


@cache
def _widths(slot: OperandInfo) -> frozenset[int]:
    return frozenset(each.bits for each in slot.possible_classes(make_target("amdgcn", None)))
