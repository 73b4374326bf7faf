"""What each loop of final code holds, and which loads its waits stall on."""

from collections import Counter
from typing import NamedTuple

from amdgpu_ls.analysis.costs.spills import Spills, is_scratch_access
from amdgpu_ls.analysis.uniformity.cycles import Cycle, cycles_of
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.analysis.waitcnt import awaited_loads
from amdgpu_ls.isa import families
from amdgpu_ls.isa.waits import is_wait
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MachineContext

_DEEPEST = 12


class Stall(NamedTuple):
    wait: MachineInstr
    loads: list[MachineInstr]
    distance: int
    """The instructions between the last of those loads and the wait, which is all that hides its latency."""


class Loop(NamedTuple):
    code: list[MachineInstr]
    """From its header on, with that of the loops in it."""
    cycle: Cycle[MachineInstr]
    depth: int
    kinds: Counter[str]
    spills: int
    reloads: int
    stalls: list[Stall]


class Waterfall(NamedTuple):
    """A loop that runs one instruction once for each value that the lanes have in an operand."""

    user: MachineInstr
    operand: str
    """Its name in LLVM's tables."""
    reads: list[MachineInstr]
    """Those that take the first lane's value."""


def loops_in(context: MachineContext, spills: Spills) -> list[Loop]:
    """In the order of the text. Those below `_DEEPEST` only count in the loops around them."""
    depths: dict[Cycle[MachineInstr] | None, int] = {None: 0}
    for cycle in reversed(cycles := cycles_of(context.function).all):
        depths[cycle] = depths[cycle.parent] + 1
    listed = sorted((each for each in cycles if depths[each] <= _DEEPEST), key=lambda each: each.header.index)
    return [_loop(context, each, depths[each], spills) for each in listed]


def _loop(context: MachineContext, cycle: Cycle[MachineInstr], depth: int, spills: Spills) -> Loop:
    function, cycles = context.function, cycles_of(context.function)
    blocks = cycles.blocks(cycle)
    code = [each for block in blocks for each in block.instructions if is_emitted(each)]
    places = {each: place for place, each in enumerate(code)}
    stalls = []
    for block in blocks:
        for wait, loads in awaited_loads(context, block).items():
            if wait in places and (own := [each for each in loads if each in places]):
                stalls.append(
                    Stall(wait, own, min((places[wait] - places[each] - 1) % len(code) for each in own))
                )
    kinds = Counter(_kind(function, each) for each in code)
    return Loop(
        code,
        cycle,
        depth,
        kinds,
        len(spills.stores.intersection(code)),
        len(spills.reloads.intersection(code)),
        stalls,
    )


def is_emitted(instruction: MachineInstr) -> bool:
    return not (instruction.opcode.is_meta or instruction.is_annotation)


def _kind(function: MachineFunction, instruction: MachineInstr) -> str:
    opcode, name = instruction.opcode, instruction.name
    kinds = {
        "wait": is_wait(name),
        "nop": name in families.NOP or name in families.VALU_NOP or name in families.DELAY,
        "barrier": name.startswith("S_BARRIER"),
        "branch": opcode.is_branch or opcode.is_call,
        "matrix": name in families.MFMA or opcode.is_wmma or opcode.is_swmmac,
        "scratch": is_scratch_access(function, instruction),
        "vmem": opcode.is_vmem,
        "lds": opcode.is_ds or opcode.is_ldsdir,
        "smem": opcode.is_smrd,
        "export": opcode.is_exp,
        "trans": opcode.is_trans,
        "valu": opcode.is_valu,
        "salu": opcode.is_salu,
    }
    return next((kind for kind, holds in kinds.items() if holds), "other")


def waterfall_of(function: MachineFunction, loop: Loop) -> Waterfall | None:
    """It reads the first lane, keeps on the lanes that agree with it, and goes round while any are left."""
    reads = [each for each in loop.code if each.name in families.READ_FIRST_LANE and each.defs]
    inner = {cycles_of(function).innermost[each.block] for each in loop.code}
    narrows = any("SAVEEXEC" in each.name or each.name in families.COMPARE_INTO_EXEC for each in loop.code)
    if not (
        reads and narrows and len(inner) == 1 and any(each.name in families.EXEC_BRANCH for each in loop.code)
    ):
        return None
    graph, inside = value_graph(function), set(loop.code)
    uses = [
        use
        for each in reads
        for use in graph.uses_after(each, each.defs[0].registers)
        if use.instruction in inside
    ]
    if not any(use.instruction.opcode.is_compare for use in uses):
        return None
    others = [use for use in uses if not use.instruction.opcode.is_compare]
    if not others:
        return None
    user, operand = next(
        (use for use in others if use.instruction.opcode.is_vmem or use.instruction.opcode.is_call), others[0]
    )
    slots = zip(user.opcode.operands, user.explicit, strict=False)
    name = next((slot.name for slot, each in slots if each is operand), "")
    return Waterfall(
        user, name, [each for each in reads if each.defs[0].overlaps(operand.registers)] or reads
    )
