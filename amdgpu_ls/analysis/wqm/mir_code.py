"""MIR, as lane modes see it: generic or selected, before lowering or after."""

from collections.abc import Iterable, Sequence
from functools import cache

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.wqm.code import WQM_OUTPUTS, Code, takes_derivatives
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.analysis.wqm.modes import (
    BLEND_TARGETS,
    BUFFER_ADDRESS_SPACES,
    VECTOR_ADDRESS_SPACES,
    Role,
    intrinsic_role,
)
from amdgpu_ls.isa import families
from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.banks import is_scalar
from amdgpu_ls.machine.effects import Op
from amdgpu_ls.machine.exec_mask import copies_exec, restores_exec, sets_exec_by
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, enters_wqm
from amdgpu_ls.model.stage import Stage

_ROLES = {
    Role.SET_INACTIVE: families.SET_INACTIVE,
    Role.QUAD_LOAD: families.QUAD_LOAD,
    Role.RETURN: families.RETURN_TO_EPILOG,
    Role.KILL: families.KILL,
    Role.EXACT: families.GENERIC_BUFFER_WRITE,
}
# llc keeps no live ranges for these, or for exec, so no need passes through them.
_UNTRACKED = ("$m0", "$mode")
_LOWERED_FORMS = families.Family(families.ENTER_STRICT, families.EARLY_TERMINATE)


def has_lowered_forms(function: MachineFunction) -> bool:
    """Whether exec is already switched between modes."""
    return _LOWERED_FORMS.is_among(function.opcodes) or enters_wqm(function)


def is_lowered(context: MachineContext) -> bool:
    """The stage alone does not tell: SSA code can have its lane modes lowered early."""
    function = context.function
    return context.stage >= Stage.LANE_MODES_LOWERED or (
        not families.LANE_MODE_PSEUDO.is_among(function.opcodes) and has_lowered_forms(function)
    )


def may_seed_modes(context: MachineContext) -> bool:
    """A quick look for what, other than the pseudos, calls for a switch of mode."""
    roles = set(map(_opcode_role, context.function.opcodes))
    return (
        WQM_OUTPUTS in context.attributes
        or (Role.DERIVATIVES in roles and takes_derivatives(context))
        or not roles.isdisjoint((Role.QUAD_LOAD, Role.SET_INACTIVE))
        or any(
            _export_target(each) in BLEND_TARGETS
            for each in context.function.instructions
            if each.opcode.is_exp
        )
    )


class MirCode(Code[MachineInstr]):
    def __init__(self, context: MachineContext) -> None:
        self._context = context
        self._graph = value_graph(context.function)
        self.function = context.function
        self.is_lowered = is_lowered(context)
        self.edges_agree = context.stage < Stage.ALLOCATED
        self._has_outputs = WQM_OUTPUTS in context.attributes
        self.roles = {each: role for each in context.function.instructions if (role := self._role(each))}

    def _role(self, instruction: MachineInstr) -> Role | None:
        role = _opcode_role(instruction.name)
        if role is None and instruction.opcode.is_generic:
            role = _generic_role(instruction)
        if role is Role.DERIVATIVES and not takes_derivatives(self._context):
            return None
        if role is Role.EXACT and _export_target(instruction) in BLEND_TARGETS:
            return Role.BLEND_EXPORT
        if role is None and self._has_outputs and self._sets_output(instruction):
            return Role.OUTPUT
        return role

    def _sets_output(self, instruction: MachineInstr) -> bool:
        """After allocation every register is physical, so the outputs no longer stand out."""
        return self._context.stage < Stage.ALLOCATED and any(
            each.physical and not each.is_implicit and not is_scalar(self._context.function, each)
            for each in instruction.defs
        )

    def sources(self, instruction: MachineInstr) -> Iterable[MachineInstr]:
        writers = self._writers(instruction, instruction.uses)
        return [writer for writer in writers if not self._saves_live_mask(writer)]

    def _saves_live_mask(self, instruction: MachineInstr) -> bool:
        """A live-mask query may feed WQM code, and still the mask is saved in exact mode."""
        return (
            self.is_lowered and copies_exec(instruction) and instruction not in exec_contents(self._context)
        )

    def inactive_sources(self, set_inactive: MachineInstr) -> Iterable[MachineInstr] | None:
        # LLVM 22 has source modifiers between the values; older and generic forms end with this one.
        inactive = set_inactive.operand("src1") or next(reversed(set_inactive.explicit), None)
        return None if inactive is None or inactive.is_undef else self._writers(set_inactive, [inactive])

    def _writers(self, reader: MachineInstr, operands: Sequence[Operand]) -> list[MachineInstr]:
        values = (operand for operand in operands if not operand.is_exec and operand.name not in _UNTRACKED)
        return [writer for value in values for writer in self._graph.reaching_defs(reader, value) if writer]

    def is_terminator(self, instruction: MachineInstr) -> bool:
        return instruction.opcode.is_terminator

    def is_branch(self, instruction: MachineInstr) -> bool:
        return instruction.opcode.is_branch

    def follows_exec(self, instruction: MachineInstr) -> bool:
        name, traits = instruction.name, instruction.opcode
        if (
            traits.is_meta
            or instruction.is_phi
            or name in families.LIVE_MASK_QUERY
            or name in families.INIT_EXEC
        ):
            return False
        reads_exec = any(each.is_exec for each in instruction.uses)
        is_strict = self.roles.get(instruction) in (Role.STRICT_WQM, Role.STRICT_WWM)
        if (is_strict or name in families.COPY) and instruction.operands:
            return not is_scalar(self._context.function, instruction.operands[0]) or (
                reads_exec and not is_strict
            )
        return traits.is_call or not traits.is_salu or reads_exec

    def is_store(self, instruction: MachineInstr) -> bool:
        traits = instruction.opcode
        return (traits.uses_vm_cnt and traits.may_store) or self.roles.get(instruction) is Role.STORE

    def opening_in_wqm(self) -> int | None:
        is_initialised = families.INIT_EXEC.is_among(self._context.function.opcodes)
        first = self.function.blocks[0].instructions[:1]
        return 1 if not is_initialised and any(map(self.follows_exec, first)) else None

    def writes_exec(self, instruction: MachineInstr) -> bool:
        return instruction.writes_exec and instruction.name not in families.LANE_MODE_PSEUDO

    def rejoins_lanes(self, instruction: MachineInstr) -> bool:
        if restores_exec(instruction):
            writers = self._writers(instruction, instruction.uses)
            return any(writer.block is not instruction.block for writer in writers)
        return sets_exec_by(instruction, Op.OR) and instruction.name not in families.ENTER_STRICT

    def minds_empty_exec(self, instruction: MachineInstr) -> bool:
        traits = instruction.opcode
        is_scalar_write = traits.is_smrd and traits.may_store
        return traits.is_call or traits.is_gws or is_scalar_write or traits.name in families.ACTS_WITH_NO_LANE

    def can_switch_at(self, block: MachineBlock, index: int) -> bool:
        if index == len(block.instructions):
            return True
        return block.instructions[index].bundle is None and not block.instructions[index].is_phi

    def is_scc_live(self, block: MachineBlock, index: int) -> bool:
        return self._graph.is_live_at(block, index, SCC)


@analysis
def mir_code(context: MachineContext) -> MirCode:
    return MirCode(context)


@cache
def _opcode_role(name: str) -> Role | None:
    traits = opcode(name) or UNKNOWN
    if name in families.MODE_MARKER:
        return Role[name]
    if named := next((role for role, family in _ROLES.items() if name in family), None):
        return named
    if traits.is_wqm:
        return Role.DERIVATIVES
    if traits.disables_wqm:
        return Role.EXACT
    return Role.STORE if traits.uses_vm_cnt and traits.may_store else None


def _generic_role(instruction: MachineInstr) -> Role | None:
    if name := instruction.intrinsic_name:
        return intrinsic_role(name)
    spaces = {access.address_space for access in instruction.memory if access.stores}
    if not spaces.isdisjoint(BUFFER_ADDRESS_SPACES):
        return Role.EXACT
    return None if spaces.isdisjoint(VECTOR_ADDRESS_SPACES) else Role.STORE


def _export_target(instruction: MachineInstr) -> int | None:
    if instruction.opcode.is_exp or instruction.intrinsic_name.startswith("llvm.amdgcn.exp"):
        return next((each.value for each in instruction.operands if each.kind is OperandKind.IMMEDIATE), None)
    return None
