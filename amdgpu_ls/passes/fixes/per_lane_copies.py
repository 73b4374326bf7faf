"""Copies a scalar to a VGPR inside its divergent loop, so that each lane keeps its own last value."""

from amdgpu_ls.analysis.temporal_divergence import StaleRead
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.registers import RegisterClass, register_class, subregister
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import MachineContext
from amdgpu_ls.passes.rewrite import Rewrite

_TAKE_ANY_CLASS = {"COPY", "PHI", "REG_SEQUENCE", "INSERT_SUBREG"}


def copy_in_loop(context: MachineContext, read: StaleRead, taken: set[str]) -> Rewrite | None:
    """Only for a register with one write, which every lane that gets here has therefore run."""
    reader, operand, writer = read.reader, read.operand, read.writer
    if not operand.is_virtual or value_graph(context.function).all_defs(operand.name) != [writer]:
        return None
    vector = _vector_class(context, read)
    places = [index for index, each in enumerate(reader.operands) if each is operand]
    anchor = _all_lanes_on_after(writer)
    if not vector or not anchor or writer.bundle or reader.bundle:
        return None
    if not all(_takes(context, read, place, vector) for place in places):
        return None
    name, rewrite = context.function.fresh_register("per_lane", taken), Rewrite()
    rewrite.insert_after(anchor, f"{name}:{vector.name} = COPY {operand.spelling}, implicit $exec")
    for place in places:
        rewrite.replace(reader.operand_span(place), name)
    return rewrite


def _all_lanes_on_after(writer: MachineInstr) -> MachineInstr | None:
    """A copy must follow the block's phis, and the instruction that lets lanes rejoin."""
    anchor = writer
    for each in writer.block.instructions[writer.index :]:
        if each.name.startswith(("SI_ELSE", "S_OR_SAVEEXEC", "EXIT_STRICT")):
            return None
        restores_exec = each.name.startswith("S_OR_B") and each.writes_exec
        if each.is_phi or each.name == "SI_END_CF" or restores_exec:
            anchor = each
    return None if anchor.opcode.is_terminator else anchor


def _vector_class(context: MachineContext, read: StaleRead) -> RegisterClass | None:
    whole = register_class(context.function.register_classes.get(read.operand.name, ""))
    piece = subregister(read.operand.subregister) or whole
    if not piece or piece.bits < 32:
        return None
    suffix = "_align2" if context.target.has("vgpr-align2") else ""
    return register_class("vgpr_32" if piece.bits == 32 else f"vreg_{piece.bits}{suffix}")


def _takes(context: MachineContext, read: StaleRead, place: int, vector: RegisterClass) -> bool:
    reader = read.reader
    if reader.name in _TAKE_ANY_CLASS:
        classes = context.function.register_classes
        return not any(classes.get(result.name) == "vreg_1" or result.type for result in reader.defs)
    slots = reader.opcode.operands[place : place + 1]
    allowed = [each for slot in slots for each in slot.possible_classes(context.target)]
    return bool(allowed) and all(map(vector.is_subclass_of, allowed))
