"""Which instructions of allocated code spill and reload, and which use scratch for something else."""

from collections.abc import Mapping
from typing import NamedTuple

from amdgpu_ls.isa import families
from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import RegisterSet, physical
from amdgpu_ls.memo import analysis

_CALLEES_DESCRIPTOR = physical("$sgpr0_sgpr1_sgpr2_sgpr3")


class Spills(NamedTuple):
    stores: set[MachineInstr]
    reloads: set[MachineInstr]
    other_scratch: list[MachineInstr]


def spills_in(function: MachineFunction, comments: Mapping[int, str] | None) -> Spills:
    """`comments` are llc's, by line. With none, scratch at a fixed offset is taken for a spill slot."""
    found = Spills(set(), set(), [])
    holders = {
        each.defs[0].name
        for each in function.instructions
        if each.name in families.WRITE_LANE and _has_fixed_lane(each)
    }
    for each in function.instructions:
        comment = comments.get(each.line, "") if comments else ""
        if is_scratch_access(function, each):
            if ("Spill" in comment or "Reload" in comment) if comments is not None else not is_indexed(each):
                (found.stores if each.opcode.may_store else found.reloads).add(each)
            else:
                found.other_scratch.append(each)
        elif each.name in families.WRITE_LANE and _has_fixed_lane(each):
            found.stores.add(each)
        elif each.name in families.READ_LANE and _has_fixed_lane(each) and each.explicit[1].name in holders:
            found.reloads.add(each)
        elif "Reload Reuse" in comment:  # an AGPR stands in for the slot
            (found.stores if each.name in families.ACC_WRITE else found.reloads).add(each)
    return found


def _has_fixed_lane(instruction: MachineInstr) -> bool:
    return (
        len(instruction.explicit) > 2 and bool(instruction.defs) and not instruction.explicit[2].is_register
    )


def is_scratch_access(function: MachineFunction, instruction: MachineInstr) -> bool:
    opcode = instruction.opcode
    if not opcode.is_mubuf:
        return opcode.is_flat_scratch
    if instruction.memory:
        return any(access.address_space == PRIVATE for access in instruction.memory)
    target = function.target
    if target.has("architected-flat-scratch") or target.has("enable-flat-scratch"):
        return False
    return instruction.decoded.registers("srsrc") == _scratch_descriptor(function)


@analysis
def _scratch_descriptor(function: MachineFunction) -> RegisterSet | None:
    """An entry point builds its own in whichever registers are free, and adds its wave's offset to it."""
    if function.is_entry_function is False:
        return _CALLEES_DESCRIPTOR
    offset = function.info.inputs.get("private_segment_wavefront_offset")
    buffers = [each.decoded.registers("srsrc") for each in function.instructions if each.opcode.is_mubuf]
    for each in function.instructions:
        adds_offset = each.name == "S_ADD_U32" and offset and each.decoded.reads.overlaps(offset.registers)
        if adds_offset or any("SCRATCH_RSRC_DWORD0" in own.text for own in each.explicit):
            for found in buffers:
                if found[:1] == each.decoded.writes[:1]:
                    return found
    return None


def is_indexed(instruction: MachineInstr) -> bool:
    return bool(instruction.decoded.registers("vaddr"))
