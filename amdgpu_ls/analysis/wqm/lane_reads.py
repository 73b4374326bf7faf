"""The instructions by which one lane takes a value from another."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import cache

from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.analysis.wqm.modes import Role
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.model.ir.instruction import IrInstruction


class LaneRead(Enum):
    DERIVATIVE = "derivative"
    DPP = "DPP"
    PERMLANE = "permlane"
    PERMUTE = "permute"
    LANE = "lane read"
    FIRST_LANE = "read of the first lane"


_NAMES = {
    LaneRead.DERIVATIVE: r"image.(sample|gather4|get.?lod)(?![\w.]*?(?<=[._])(lz?|c?d)(\b|_))",
    LaneRead.DPP: r"[._]dpp",
    LaneRead.PERMLANE: "permlane",
    LaneRead.PERMUTE: "ds.(swizzle|bpermute)",
    LaneRead.LANE: r"readlane|wave\.shuffle",
    LaneRead.FIRST_LANE: "readfirstlane",
}
ANY_LANE_READ = re.compile(
    "|".join(
        [*(pattern for read, pattern in _NAMES.items() if read is not LaneRead.FIRST_LANE), "[._]wqm[._]"]
    ),
    re.IGNORECASE,
)
"""In the text of IR, MIR or assembly. The first lane can lack a value only if it is a helper lane."""


def lane_read(instruction: Instruction) -> LaneRead | None:
    if isinstance(instruction, MachineInstr):
        return _named(instruction.intrinsic_name if instruction.opcode.is_generic else instruction.name)
    callee = instruction.callee_name if isinstance(instruction, IrInstruction) else ""
    return _named(callee) if callee.startswith("llvm.amdgcn.") else None


@cache
def _named(name: str) -> LaneRead | None:
    return next((read for read, pattern in _NAMES.items() if re.search(pattern, name, re.IGNORECASE)), None)


def restores_sgpr(function: MachineFunction, read: MachineInstr) -> bool:
    """Whether it reads a register that is filled lane by lane."""
    return read.name in families.READ_LANE and any(
        each.name in _filled_by_lane(function) for each in read.uses
    )


@analysis
def _filled_by_lane(function: MachineFunction) -> set[str]:
    writes = instructions_of(function, families.WRITE_LANE)
    return {result.name for each in writes for result in each.explicit[:1]}


@analysis
def unmatched_set_inactive(context: AnyContext) -> Mapping[Instruction, Instruction]:
    """The lane reads that take what a `set.inactive` made though nothing asks for WWM, each with that."""
    modes = lane_modes(context)
    code = modes.code

    def is_strict(instruction: Instruction) -> bool:
        need = modes.need(instruction)
        return bool(need and need.mode.is_strict) or code.roles.get(instruction) is Role.STRICT_WWM

    reached = {
        each: each for each, role in code.roles.items() if role is Role.SET_INACTIVE and not code.is_lowered
    }
    users: dict[Instruction, list[Instruction]] = {}
    for user in code.function.instructions if reached else ():
        for source in code.sources(user):
            users.setdefault(source, []).append(user)
    work = list(reached)
    while work:
        source = work.pop()
        for user in users.get(source, ()):
            if user not in reached and not is_strict(user):
                reached[user] = reached[source]
                work.append(user)
    return {each: origin for each, origin in reached.items() if lane_read(each)}
