"""The `SI_INIT_*` pseudos. Their code goes to the top of its block."""

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.families import MOVE
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.passes.registry import NotApplicable
from amdgpu_ls.passes.wave import Wave, as_source

_SEVEN_BITS_WIDE = 7 << 16


def lowered_initialiser(context: MirContext, init: MachineInstr, wave: Wave) -> list[str]:
    first = init.operands[0]
    if init.name == "SI_INIT_EXEC":
        return [wave.logic(wave.exec, "MOV", first.text)]
    if init.name == "SI_INIT_WHOLE_WAVE":
        old = wave.fresh("entry_exec")
        return [wave.save_exec(old, "OR", "-1"), f"{first.text} = COPY {old}"]
    count, offset = wave.fresh("lane_count"), (init.operands[1].value or 0) & (wave.size - 1)
    source = _input_at_top(context, init)
    return [
        f"{count}:sgpr_32 = S_BFE_U32 {source}, {_SEVEN_BITS_WIDE | offset}, implicit-def dead $scc",
        f"{wave.exec} = S_BFM_B{wave.size} {count}, 0",
        f"S_CMP_EQ_U32 {count}, {wave.size}, implicit-def $scc",  # a full wave overflows the S_BFM
        f"{wave.exec} = S_CMOV_B{wave.size} -1, implicit $scc",
    ]


def _input_at_top(context: MirContext, init: MachineInstr) -> str:
    """The register that holds the input at the top of the block, before any copy of it."""
    graph, reader, value = value_graph(context.function), init, init.operands[0]
    while True:
        writers = graph.reaching_defs(reader, value)
        above = [each for each in writers if each and each.block is init.block and each.index < reader.index]
        if not above or above[0].is_phi:
            return as_source(value)
        reader = above[0]
        is_copy = reader.name in MOVE and any(each.is_register for each in reader.operands[1:2])
        if not is_copy or reader.operands[0].spelling != value.spelling:
            raise NotApplicable("the input of `SI_INIT_EXEC_FROM_INPUT` is not an argument")
        value = reader.operands[1]
