"""What must be exact, in code whose lane modes are lowered, but may run in other lanes too."""

from amdgpu_ls.analysis.cfg import control_flow
from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.values.copy_tracing import Read, origins
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.wqm.exec_contents import exec_contents
from amdgpu_ls.analysis.wqm.mir_code import is_lowered
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.isa.families import LANE_MODE_PSEUDO
from amdgpu_ls.isa.opcodes import UNKNOWN, opcode
from amdgpu_ls.machine.exec_mask import copies_exec, masked_with
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import EXEC_LO
from amdgpu_ls.model.context import MachineContext, enters_wqm, is_hand_written


def exposed_stores(context: MachineContext) -> list[MachineInstr]:
    names = context.function.opcodes
    exact = {name for name in names if (opcode(name) or UNKNOWN).disables_wqm}
    if not exact or LANE_MODE_PSEUDO.is_among(names) or not is_lowered(context):
        return []
    contents, rank = exec_contents(context), control_flow(context.function).rank
    found = instructions_of(context.function, exact)
    exposed = [each for each in found if (lanes := contents.get(each)) and lanes.is_evidence]
    exposed.sort(key=lambda each: rank[each.block])
    if is_hand_written(context) and not enters_wqm(context.function):
        return []  # a kernel's author knows that its waves are full, and gives exec back with -1
    stores = [each for each in exposed if each.opcode.may_store or each.opcode.is_exp]
    # The return has the same fault as the stores above it, so it is named only where it is alone.
    return stores or [each for each in exposed if each.opcode.is_return]


def late_live_mask(context: MachineContext, store: MachineInstr) -> tuple[MachineInstr, MachineInstr] | None:
    """A copy of exec made in WQM, and the AND with it that was meant to make the store exact."""
    graph, contents = value_graph(context.function), exec_contents(context)
    for switch in graph.defs_at(store.block, store.index, EXEC_LO):
        if switch and (mask := masked_with(switch)):
            reads = [read for read, _ in origins(graph, Read.by(switch, mask))]
            copies = reads[0].block.instructions[reads[0].place :][:1] if len(reads) == 1 else []
            for copy in filter(copies_exec, copies):
                if copy in contents and contents[copy].mode is Mode.WQM:
                    return copy, switch
    return None
