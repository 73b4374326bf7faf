"""MIR, as lane modes see it: generic or selected, before lowering or after."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from amdgpu_ls.analysis.exec_writes import (
    EXEC_NAMES,
    INITIALISERS,
    copies_exec,
    is_exec,
    is_move,
    operation_of,
    sets_exec,
)
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.wqm.code import WQM_OUTPUTS, Code, takes_derivatives
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.analysis.wqm.modes import (
    BLEND_TARGETS,
    BUFFER_ADDRESS_SPACES,
    VECTOR_ADDRESS_SPACES,
    Role,
    intrinsic_role,
)
from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.banks import is_scalar
from amdgpu_ls.machine.function import MachineBlock, MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, enters_wqm
from amdgpu_ls.model.stage import Stage

MARKERS = frozenset({"WQM", "SOFT_WQM", "STRICT_WQM", "STRICT_WWM"})
KILLS = frozenset({"SI_KILL_I1_TERMINATOR", "SI_KILL_F32_COND_IMM_TERMINATOR", "SI_DEMOTE_I1"})
QUERIES = frozenset({"SI_PS_LIVE", "SI_LIVE_MASK"})
PSEUDOS = MARKERS | KILLS | QUERIES | INITIALISERS
"""None of these is left once lane modes are lowered."""

_ROLES = {
    **{Role[name]: name for name in sorted(MARKERS)},
    Role.SET_INACTIVE: r"V_SET_INACTIVE_B(32|64)",
    Role.QUAD_LOAD: r"L?DS_(PARAM|DIRECT)_LOAD",
    Role.RETURN: r"SI_RETURN_TO_EPILOG",
    Role.KILL: r"SI_KILL_\w+",
    Role.EXACT: r"G_AMDGPU_T?BUFFER_(STORE|ATOMIC)\w*",
}
# llc keeps no live ranges for these, so no need passes through them.
_UNTRACKED = EXEC_NAMES | {"$m0", "$mode"}
_LOWERED_FORMS = frozenset({"ENTER_STRICT_WQM", "ENTER_STRICT_WWM", "SI_EARLY_TERMINATE_SCC0"})
_ACTS_WITH_NO_LANE = re.compile(
    r"S_SENDMSG|S_TRAP|S_BARRIER|S_SETREG|S_(DENORM|ROUND)_MODE|DS_ORDERED|INLINEASM|V_(READ|WRITE)\w*LANE"
)


def has_lowered_forms(function: MachineFunction) -> bool:
    """Whether exec is already switched between modes."""
    return not function.opcodes.isdisjoint(_LOWERED_FORMS) or enters_wqm(function)


def is_lowered(context: MachineContext) -> bool:
    """The stage alone does not tell: SSA code can have its lane modes lowered early."""
    function = context.function
    return context.stage >= Stage.LANE_MODES_LOWERED or (
        function.opcodes.isdisjoint(PSEUDOS) and has_lowered_forms(function)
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
        self._flow = register_flow(context)
        self._scc_liveness: dict[MachineBlock, list[bool]] = {}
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
        values = (operand for operand in operands if operand.name not in _UNTRACKED)
        return [writer for value in values for writer in self._flow.writers(reader, value) if writer]

    def is_terminator(self, instruction: MachineInstr) -> bool:
        return instruction.opcode.is_terminator

    def is_branch(self, instruction: MachineInstr) -> bool:
        return instruction.opcode.is_branch

    def follows_exec(self, instruction: MachineInstr) -> bool:
        name, traits = instruction.name, instruction.opcode
        if traits.is_meta or instruction.is_phi or name in QUERIES or name in INITIALISERS:
            return False
        if name in ("COPY", "STRICT_WQM", "STRICT_WWM") and instruction.operands:
            if not is_scalar(self._context.function, instruction.operands[0]):
                return True
            return name == "COPY" and any(map(is_exec, instruction.uses))
        return traits.is_call or not traits.is_salu or any(map(is_exec, instruction.uses))

    def is_store(self, instruction: MachineInstr) -> bool:
        traits = instruction.opcode
        return (traits.uses_vm_cnt and traits.may_store) or self.roles.get(instruction) is Role.STORE

    def opening_in_wqm(self) -> int | None:
        is_initialised = not self._context.function.opcodes.isdisjoint(INITIALISERS)
        first = self.function.blocks[0].instructions[:1]
        return 1 if not is_initialised and any(map(self.follows_exec, first)) else None

    def writes_exec(self, instruction: MachineInstr) -> bool:
        return sets_exec(instruction) and instruction.name not in PSEUDOS

    def rejoins_lanes(self, instruction: MachineInstr) -> bool:
        if is_move(instruction):
            writers = self._writers(instruction, instruction.uses)
            return any(writer.block is not instruction.block for writer in writers)
        return instruction.name == "SI_END_CF" or operation_of(instruction.name) == "OR"

    def minds_empty_exec(self, instruction: MachineInstr) -> bool:
        traits = instruction.opcode
        is_scalar_write = traits.is_smrd and traits.may_store
        return (
            traits.is_call or traits.is_gws or is_scalar_write or bool(_ACTS_WITH_NO_LANE.match(traits.name))
        )

    def can_switch_at(self, block: MachineBlock, index: int) -> bool:
        if index == len(block.instructions):
            return True
        return block.instructions[index].bundle is None and not block.instructions[index].is_phi

    def is_scc_live(self, block: MachineBlock, index: int) -> bool:
        if block not in self._scc_liveness:
            live = [self._scc_crosses_blocks and self._flow.is_live_at(block, len(block.instructions), SCC)]
            for instruction in reversed(block.instructions):
                reads, writes = _scc_access(instruction)
                live.append(reads or (live[-1] and not writes))
            self._scc_liveness[block] = live[::-1]
        return self._scc_liveness[block][index]

    @cached_property
    def _scc_crosses_blocks(self) -> bool:
        firsts = (next(filter(any, map(_scc_access, b.instructions)), None) for b in self.function.blocks)
        return any(access and access[0] for access in firsts)


@analysis
def mir_code(context: MachineContext) -> MirCode:
    return MirCode(context)


def _scc_access(instruction: MachineInstr) -> tuple[bool, bool]:
    """Whether it reads SCC, and whether it writes it."""
    reads = writes = False
    for operand in instruction.operands:
        if operand.name == "$scc":
            reads |= not (operand.is_def or operand.is_undef)
            writes |= operand.is_def
    return reads, writes or instruction.opcode.is_call


@cache
def _opcode_role(name: str) -> Role | None:
    traits = opcode(name) or UNKNOWN
    if named := next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), None):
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
