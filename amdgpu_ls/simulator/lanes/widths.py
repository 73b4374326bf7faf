"""Which lanes each instruction runs in, in a function whose lane modes are not yet lowered.

Helper lanes go through the whole function. An instruction that needs no mode may run with or without them,
which shows only if it acts on the world or counts lanes. Such an instruction is a choice: it runs as llc is
predicted to run it, unless the launch says otherwise.
"""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from amdgpu_ls.analysis.wqm import LaneModes, lane_modes
from amdgpu_ls.analysis.wqm.lane_sensitive import lane_sensitive
from amdgpu_ls.analysis.wqm.mir_code import is_lowered, may_seed_modes
from amdgpu_ls.analysis.wqm.modes import EXACT_ROLES, Mode, Role
from amdgpu_ls.analysis.wqm.needs import Why
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.isa import families
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import AnyContext, is_machine
from amdgpu_ls.model.ir.instruction import IrInstruction


class Width(Enum):
    LIVE = auto()
    LIKELY_LIVE = auto()
    LIKELY_HELPERS = auto()
    HELPERS = auto()
    QUADS = auto()
    WAVE = auto()

    @property
    def is_strict(self) -> bool:
        return self in (Width.QUADS, Width.WAVE)


class Widths(NamedTuple):
    has_helpers: bool = False
    by_instruction: Mapping[Instruction, Width] = {}
    """The others run in the lanes that are on."""


NO_WIDTHS = Widths()
_STRICT = {Mode.STRICT_WQM: Width.QUADS, Mode.STRICT_WWM: Width.WAVE}
_MAY_SEED = families.Family(families.LANE_MODE_PSEUDO, families.GENERIC_INTRINSIC, r"G_AMDGPU_INTRIN\w+")
_BY_DATA = (Why.FEEDS, Why.FOLLOWS_FUNCTION)


@analysis
def widths_of(context: AnyContext) -> Widths:
    if is_machine(context) and (
        is_lowered(context) or not (_MAY_SEED.is_among(context.function.opcodes) or may_seed_modes(context))
    ):
        return NO_WIDTHS
    modes = lane_modes(context)
    if not modes.is_predicted:
        return NO_WIDTHS
    has_helpers = modes.needs.wqm_seed is not None
    widths = dict(_with_helpers(context, modes)) if has_helpers else {}
    for instruction, need in modes.needs.strongest.items():
        if need.mode.is_strict and _can_widen(instruction):
            widths[instruction] = _STRICT[need.mode]
    return Widths(has_helpers, widths)


def _with_helpers(context: AnyContext, modes: LaneModes[Any]) -> Iterator[tuple[Instruction, Width]]:
    for instruction, reads_lanes in lane_sensitive(context).items():
        if reads_lanes and _must_see_helpers(modes, instruction):
            yield instruction, Width.HELPERS
        else:
            is_exact = modes.runs_in(instruction) is Mode.EXACT
            yield instruction, Width.LIKELY_LIVE if is_exact else Width.LIKELY_HELPERS
    for instruction, role in modes.code.roles.items():
        if role in EXACT_ROLES:
            yield instruction, Width.LIVE


def _must_see_helpers(modes: LaneModes[Any], instruction: Instruction) -> bool:
    """A need that comes from the order of the code, or from a value that nothing uses, may not last."""
    need = modes.need(instruction)
    chain = list(modes.needs.chain(instruction))
    if not need or need.mode is not Mode.WQM or not chain or any(why not in _BY_DATA for why, _ in chain):
        return False
    origin, code = chain[-1][1], modes.code
    return (
        code.roles.get(origin) in (Role.RETURN, Role.OUTPUT)
        or code.is_store(origin)
        or any(origin in code.sources(each) for each in code.function.instructions)
    )


def _can_widen(instruction: Instruction) -> bool:
    """The hardware sets a work-item's id only in the lanes that it starts."""
    if isinstance(instruction, MachineInstr):
        return not (instruction.is_phi or instruction.writes_exec or instruction.opcode.is_terminator)
    assert isinstance(instruction, IrInstruction)
    return instruction.opcode != "phi" and not instruction.callee_name.startswith("llvm.amdgcn.workitem.id")
