"""Scalar registers that new code may use for a moment."""

from typing import NamedTuple

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.families import END_PROGRAM
from amdgpu_ls.machine.banks import is_vector
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.registers import SCC
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import MachineContext, is_mir
from amdgpu_ls.model.stage import Stage

# A callee need not preserve these, except under the graphics conventions.
_CALLER_SAVED = range(4, 30)
_RESERVING_FIELDS = (
    "scratchRSrcReg",
    "frameOffsetReg",
    "stackPtrOffsetReg",
    "sgprForEXECCopy",
    "longBranchReservedReg",
)


class Spare(NamedTuple):
    name: str
    definition: str
    """With its class, if it is virtual."""

    @property
    def saving_scc(self) -> str:
        return f"{self.definition} = S_CSELECT_B32 1, 0, implicit $scc"

    @property
    def restoring_scc(self) -> str:
        return f"S_CMP_LG_U32 {self.name}, 0, implicit-def $scc"


@analysis
def takes_virtual_sgprs(context: MachineContext) -> bool:
    """SGPRs are allocated before VGPRs, so virtual VGPRs alone do not show that a new one would be."""
    function, declared = context.function, context.configuration.stage
    virtual = [operand for operand in function.operands if operand.is_virtual]
    is_early = declared is not None and declared < Stage.LANE_MODES_LOWERED
    return bool(virtual) and (is_early or not all(is_vector(function, operand) for operand in virtual))


def spare_sgpr(
    context: MachineContext, block: MachineBlock, index: int, bits: int, stem: str, taken: set[str]
) -> Spare | None:
    """A new virtual register, or else one that is free just above `block.instructions[index]`.

    It is none of `taken`, to which a virtual one is added.
    """
    function, graph = context.function, value_graph(context.function)
    if takes_virtual_sgprs(context):
        name = function.fresh_register(stem, taken)
        return Spare(name, f"{name}:sreg_{bits}")
    if context.calling_convention.startswith("amdgpu_gfx"):
        return None
    reserved = _reserved(context) | {name[1:] for name in taken}
    for first in _CALLER_SAVED[:: bits // 32]:
        names = [f"sgpr{first + word}" for word in range(bits // 32)]
        parts = tuple((f"${name}", 3) for name in names)
        if reserved.isdisjoint(names) and not graph.is_live_at(block, index, parts):
            is_loading = any(each and each.opcode.is_smrd for each in graph.defs_at(block, index, parts))
            if not is_loading:
                return Spare(name := "$" + "_".join(names), name)
    return None


def _reserved(context: MachineContext) -> set[str]:
    """Assembly does not say what a call or a return passes, and a kernel has only what it asked for."""
    if is_mir(context):
        fields = (context.function.setting("machineFunctionInfo", key) for key in _RESERVING_FIELDS)
        return {name for field in fields for name in field.lstrip("$").split("_")}
    function, graph = context.function, value_graph(context.function)
    exits = (block.instructions[-1:] for block in function.blocks if not block.successors)
    is_whole = all(last and last[0].name in END_PROGRAM for last in exits) and not any(
        each.opcode.is_call or not each.is_known for each in function.instructions
    )
    return {f"sgpr{n}" for n in _CALLER_SAVED if not (is_whole and graph.all_defs(f"$sgpr{n}"))}


def is_scc_live(context: MachineContext, block: MachineBlock, index: int) -> bool:
    """LLVM's verifier wants it kept for a successor that lists it, read or not."""
    if value_graph(context.function).is_live_at(block, index, SCC):
        return True
    if not is_mir(context):
        return False
    headers = (context.function.headers[successor] for successor in block.successors)
    is_listed = any(name == "$scc" for header in headers for name, _ in header.liveins)
    return is_listed and not any(each.writes_scc for each in block.instructions[index:])
