"""What must be exact, in code whose lane modes are lowered, but may run in other lanes too."""

from amdgpu_ls.analysis.exec_writes import copies_exec, masked_with
from amdgpu_ls.analysis.register_flow import register_flow
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.analysis.wqm.mir_code import PSEUDOS, is_lowered
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC
from amdgpu_ls.model.context import MachineContext


def exposed_stores(context: MachineContext) -> list[MachineInstr]:
    names = context.function.opcodes
    has_exact_code = any((opcode(name) or UNKNOWN).disables_wqm for name in names)
    if not has_exact_code or not names.isdisjoint(PSEUDOS) or not is_lowered(context):
        return []
    exposed = [
        each
        for each, lanes in exec_contents(context).items()
        if each.opcode.disables_wqm and lanes.is_evidence
    ]
    stores = [each for each in exposed if each.opcode.may_store or each.opcode.is_exp]
    # The return has the same fault as the stores above it, so it is named only where it is alone.
    return stores or [each for each in exposed if each.opcode.is_return]


def late_live_mask(context: MachineContext, store: MachineInstr) -> tuple[MachineInstr, MachineInstr] | None:
    """A copy of exec made in WQM, and the AND with it that was meant to make the store exact."""
    flow, contents = register_flow(context), exec_contents(context)
    for switch in flow.writers_at(store.block, store.index, EXEC[:1]):
        if switch and (mask := masked_with(switch)):
            copy = flow.sole_writer(switch, mask)
            if copy and copies_exec(copy) and copy in contents and contents[copy].mode is Mode.WQM:
                return copy, switch
    return None
