"""IR, as lane modes see it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from amdgpu_ls.analysis.wqm.code import WQM_OUTPUTS, Code, takes_derivatives
from amdgpu_ls.analysis.wqm.layout import Layout, layout_of
from amdgpu_ls.analysis.wqm.modes import (
    BLEND_TARGETS,
    BUFFER_ADDRESS_SPACES,
    VECTOR_ADDRESS_SPACES,
    Role,
    intrinsic_role,
)
from amdgpu_ls.model.context import SHADERS, IrContext
from amdgpu_ls.model.ir.function import IrBlock
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand
from amdgpu_ls.syntax.ir.types import address_space_of, is_float

_STORES = ("store", "atomicrmw", "cmpxchg")
_STORING_INTRINSICS = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_ACTS_WITH_NO_LANE = re.compile(
    r"llvm\.amdgcn\.((read|readfirst|write)lane|s\.(sendmsg|barrier|setreg)|ds\.(ordered|gws))"
)
_RETURNED_IN_VGPRS = re.compile(r"float|half|double")


class IrCode(Code[IrInstruction]):
    def __init__(self, context: IrContext) -> None:
        self._context = context
        self.function = context.function
        self.roles = {each: role for each in context.function.instructions if (role := self._role(each))}

    def _role(self, instruction: IrInstruction) -> Role | None:
        if instruction.intrinsic:
            return self._call_role(instruction, instruction.intrinsic.name)
        if instruction.opcode in _STORES:
            return _store_role(instruction.address_space)
        if instruction.opcode == "ret" and instruction.operands:
            return Role.RETURN if self._context.calling_convention in SHADERS else None
        return None

    def _call_role(self, call: IrInstruction, name: str) -> Role | None:
        if name.startswith(_STORING_INTRINSICS) and call.arguments:
            return _store_role(address_space_of(call.arguments[0].type))
        role = intrinsic_role(name)
        if role is Role.DERIVATIVES and not takes_derivatives(self._context):
            return None
        if role is Role.EXACT and name.startswith("llvm.amdgcn.exp") and call.arguments:
            return Role.BLEND_EXPORT if call.arguments[0].integer in BLEND_TARGETS else role
        return role

    def sources(self, instruction: IrInstruction) -> Iterable[IrInstruction]:
        return self._definitions(instruction.operands)

    def inactive_sources(self, set_inactive: IrInstruction) -> Iterable[IrInstruction] | None:
        inactive = set_inactive.arguments[1:2]
        return None if not inactive or inactive[0].is_undefined else self._definitions(inactive)

    def returned_sources(self, instruction: IrInstruction) -> Iterable[IrInstruction] | None:
        if WQM_OUTPUTS in self._context.attributes and _RETURNED_IN_VGPRS.search(
            instruction.operands[0].type
        ):
            return self.sources(instruction)
        return None

    def has_constant_input(self, sample: IrInstruction) -> bool:
        constants = (each for each in sample.arguments if not each.is_local and not each.is_undefined)
        return any(is_float(constant.type) for constant in constants)

    def predecessors(self, block: IrBlock) -> Sequence[IrBlock]:
        return self._layout.predecessors[block]

    def successors(self, block: IrBlock) -> Sequence[IrBlock]:
        return self._layout.successors[block]

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self._context.function)

    def is_store(self, instruction: IrInstruction) -> bool:
        return self.roles.get(instruction) is Role.STORE or ".nortn" in instruction.callee_name

    def is_terminator(self, instruction: IrInstruction) -> bool:
        return instruction.is_terminator

    def is_branch(self, instruction: IrInstruction) -> bool:
        return instruction.is_terminator and bool(instruction.block.successors)

    def follows_exec(self, instruction: IrInstruction) -> bool:
        return not instruction.callee_name.startswith("llvm.dbg.")

    def minds_empty_exec(self, instruction: IrInstruction) -> bool:
        if instruction.intrinsic:
            return bool(_ACTS_WITH_NO_LANE.match(instruction.intrinsic.name))
        return instruction.callee is not None

    def opening_in_wqm(self) -> int | None:
        """The copies of the arguments come first, and IR does not show them."""
        return 0

    def _definitions(self, operands: Iterable[Operand]) -> list[IrInstruction]:
        found = map(self._context.function.definition, operands)
        return [definition for definition in found if isinstance(definition, IrInstruction)]


def _store_role(address_space: int | None) -> Role | None:
    if address_space in BUFFER_ADDRESS_SPACES:
        return Role.EXACT
    return Role.STORE if address_space in VECTOR_ADDRESS_SPACES else None
