"""Lists a physical register as live into the block that reads it, and into those that pass it on."""

from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import RegisterSet, physical
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.text.span import Span


def add_live_in(function: MirFunction, reader: MachineInstr, operand: Operand) -> Rewrite | None:
    """None where the block has the register, so that a `killed` or `dead` flag is what ended it."""
    wanted = operand.registers
    if _has(function, reader.block, reader.index, wanted):
        return None
    blocks = [reader.block]
    for block in blocks:
        blocks += [
            each
            for each in block.predecessors
            if each not in blocks and not _has(function, each, len(each.instructions), wanted)
        ]
    rewrite = Rewrite()
    for block in blocks:
        header = range(block.span.line, function.headers[block].last_line + 1)
        lists = [line for line in header if function.lines[line].lstrip().startswith("liveins")]
        if lists:
            end = function.line_span(lists[-1]).end
            comma = "" if function.lines[lists[-1]].endswith(":") else ","
            rewrite.replace(Span(*end, *end), f"{comma} {operand.name}")
        else:
            rewrite.insert_after(function.header_end(block), f"liveins: {operand.name}")
    return rewrite


def _has(function: MirFunction, block: MachineBlock, stop: int, wanted: RegisterSet) -> bool:
    listed = (physical(name) for name, _ in function.headers[block].liveins)
    written = (result.registers for each in block.instructions[:stop] for result in each.defs)
    return any(map(wanted.overlaps, (*listed, *written)))
