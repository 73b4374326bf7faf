"""Which lanes each instruction runs in, in a function whose lane modes are not yet lowered.

Helper lanes go through the whole function. An instruction that needs no mode may run with or without them,
which shows only if it acts on the world or counts lanes. Such an instruction is a choice: it runs as llc is
predicted to run it, unless the launch says otherwise.
"""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from amdgpu_ls.analysis.wqm import LaneModes, lane_modes
from amdgpu_ls.analysis.wqm.code import Code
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
    active_lanes: Mapping[Instruction, Width] = {}
    """For each `set.inactive`, the lanes that it takes as active."""
    undefined_phis: frozenset[Instruction] = frozenset()
    """In a strict mode, the copies on a phi's edges overwrite each other."""

    @property
    def has_choices(self) -> bool:
        return not {Width.LIKELY_LIVE, Width.LIKELY_HELPERS}.isdisjoint(self.by_instruction.values())

    def moved_to(self, copies: Mapping[int, Instruction]) -> "Widths":
        """For a copy of the function, whose instructions are given by their lines."""

        def moved(widths: Mapping[Instruction, Width]) -> dict[Instruction, Width]:
            return {copies[each.line]: width for each, width in widths.items() if each.line in copies}

        phis = frozenset(copies[each.line] for each in self.undefined_phis)
        return Widths(self.has_helpers, moved(self.by_instruction), moved(self.active_lanes), phis)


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
    has_helpers, needs = modes.needs.wqm_seed is not None, modes.needs.strongest
    strict = {each: _STRICT[need.mode] for each, need in needs.items() if need.mode.is_strict}
    widths = dict(_with_helpers(context, modes)) if has_helpers else {}
    return Widths(
        has_helpers,
        widths | {each: width for each, width in strict.items() if _can_widen(each)},
        {
            each: widths.get(each, Width.HELPERS)
            for each, role in modes.code.roles.items()
            if role is Role.SET_INACTIVE
        },
        frozenset(filter(_is_phi, strict)),
    )


def _with_helpers(context: AnyContext, modes: LaneModes[Any]) -> Iterator[tuple[Instruction, Width]]:
    roles = modes.code.roles
    sensitive = {
        **lane_sensitive(context),
        **{each: True for each in roles if roles[each] is Role.SET_INACTIVE},
    }
    used = _used(modes.code, (each for each, reads_lanes in sensitive.items() if not reads_lanes))
    for instruction, reads_lanes in sensitive.items():
        if reads_lanes and _asker(modes, instruction) in used:
            yield instruction, Width.HELPERS
        else:
            is_exact = modes.runs_in(instruction) is Mode.EXACT
            yield instruction, Width.LIKELY_LIVE if is_exact else Width.LIKELY_HELPERS
    yield from ((each, Width.LIVE) for each, role in roles.items() if role in EXACT_ROLES)


def _asker(modes: LaneModes[Any], instruction: Instruction) -> Instruction | None:
    """What needs its result in helper lanes. A need that comes from the order of the code may not last."""
    if modes.code.roles.get(instruction) is Role.SET_INACTIVE:
        return None  # llc may enter WWM before it has turned the helper lanes on
    need, chain = modes.need(instruction), list(modes.needs.chain(instruction))
    is_by_data = need and need.mode is Mode.WQM and chain and all(why in _BY_DATA for why, _ in chain)
    return chain[-1][1] if is_by_data else None


def _used(code: Code[Any], actions: Iterable[Instruction]) -> set[Instruction]:
    """What a compiler will not delete, along with the helper lanes that it asks for."""
    lasting = (*EXACT_ROLES, Role.OUTPUT, Role.KILL)
    work = [*actions, *(each for each, role in code.roles.items() if role in lasting)]
    work += [each for each in code.function.instructions if code.is_terminator(each) or code.is_store(each)]
    used = set(work)
    while work:
        work += (new := set(code.sources(work.pop())) - used)
        used |= new
    return used


def _is_phi(instruction: Instruction) -> bool:
    if isinstance(instruction, MachineInstr):
        return instruction.is_phi
    return isinstance(instruction, IrInstruction) and instruction.opcode == "phi"


def _can_widen(instruction: Instruction) -> bool:
    """The hardware sets a work-item's id only in the lanes that it starts."""
    if isinstance(instruction, MachineInstr):
        return not (instruction.is_phi or instruction.writes_exec or instruction.opcode.is_terminator)
    assert isinstance(instruction, IrInstruction)
    return not (_is_phi(instruction) or instruction.callee_name.startswith("llvm.amdgcn.workitem.id"))
