"""`merge-waits`: sinks GFX11's waits for SGPR writes to where they are needed, and merges those that meet."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby
from operator import or_

from amdgpu_ls.analysis.dataflow import solve_forward
from amdgpu_ls.analysis.hazards import kinds
from amdgpu_ls.analysis.hazards.kinds import kinds_of
from amdgpu_ls.analysis.hazards.roles import SGPRS, VCC, Bits, drains
from amdgpu_ls.analysis.hazards.rules import checked_code
from amdgpu_ls.analysis.hazards.tables.scalar_writes import MASK_WRITES, WRITERS
from amdgpu_ls.analysis.terminator_waits import guarded_terminators, stray_waits
from amdgpu_ls.isa import families
from amdgpu_ls.isa.target import Target
from amdgpu_ls.isa.waits import Counter, wait_text
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.emitted import emitted_by
from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.registers import first_name
from amdgpu_ls.machine.waits import wait_of
from amdgpu_ls.model.context import AnyContext, MirContext, is_mir
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.waits.hazard_remedies import needs_physical_registers
from amdgpu_ls.passes.waits.pc_offsets import sequence_start
from amdgpu_ls.passes.waits.terminator_waits import relocate
from amdgpu_ls.passes.waits.wait_site import WaitSite

_InFlight = tuple[Bits, ...]
"""For each field of `WRITERS`, the registers written since its last wait."""
_NOTHING: _InFlight = (0,) * len(WRITERS)
_READER = MASK_WRITES[0].second


@dataclass
class _Group:
    """Waits that have met, and sink together."""

    waits: list[MachineInstr] = field(default_factory=list)
    fields: set[Counter] = field(default_factory=set)
    guarded: Bits = 0
    stop: MachineInstr | None = None
    """What they go above. With none, they gather at the last of them."""
    reason: str = "nothing between the waits reads what they guard"


def merge_waits(context: MirContext) -> Rewrite:
    function, rewrite = context.function, Rewrite()
    settled = _relocate_waits_for_terminators(context, rewrite)
    entering = _in_flight_at_top(context)
    for block in function.blocks:
        if block not in settled:
            groups = _sink(block, entering[block], context.target) if block in entering else []
            for group in _with_strays(block, groups):
                _write(context, group, rewrite)
    return rewrite


def _in_flight_at_top(context: MirContext) -> dict[MachineBlock, _InFlight]:
    """All of a block's own writes count as leaving it, so that the answer holds wherever its waits end up."""
    code = checked_code(context)

    def through(block: MachineBlock, entering: _InFlight) -> _InFlight:
        steps = code.instructions[block]
        return tuple(
            reduce(
                or_,
                (_written(step, counter) for step in steps),
                0 if any(drains(step, counter) for step in steps) else earlier,
            )
            for counter, earlier in zip(WRITERS, entering, strict=True)
        )

    return solve_forward(context.function, _NOTHING, through, lambda one, other: tuple(map(or_, one, other)))


def _written(step: DecodedInstr, counter: Counter) -> Bits:
    """What cannot be read may be either a SALU or a VALU, so its writes count for every field."""
    if kinds_of(step) & kinds.UNREADABLE:
        return SGPRS | VCC
    if kinds_of(step) & kinds.ASM_END or step.name in families.COPY:
        return step.writes.bits & (SGPRS | VCC)
    return WRITERS[counter].of(step)


def _relocate_waits_for_terminators(context: MirContext, rewrite: Rewrite) -> set[MachineBlock]:
    """A wait for a terminator's own write cannot rise above it. Returns the blocks that this may change."""
    changed: set[MachineBlock] = set()
    for stray in filter(None, map(stray_waits, context.function.blocks)):
        if any(guarded_terminators(context, wait) for wait in stray.waits):
            if (relocation := relocate(context, stray)) is None:
                raise NotApplicable("a wait among the terminators has no legal place")
            rewrite.extend(relocation.rewrite)
            rewrite.because(stray.waits[0], "it waits for a terminator, and only terminators may follow one")
            changed.update((stray.first_terminator.block, *stray.first_terminator.block.successors))
    return changed


def _sink(block: MachineBlock, entering: _InFlight, target: Target) -> list[_Group]:
    in_flight = dict(zip(WRITERS, entering, strict=True))
    groups, group, may_move = [], _Group(), True
    for unit in _units(block):
        if may_move and len(unit) == 1 and (fields := _movable_fields(unit[0], target)):
            group.waits.append(unit[0])
            group.fields |= fields
            for counter in fields:
                group.guarded |= in_flight[counter]
                in_flight[counter] = 0
            continue
        may_move &= not any(each.opcode.is_terminator for each in unit)
        if group.waits and (reason := _reason_to_stop(unit, group.guarded, target)):
            group.stop, group.reason = unit[0], reason
            in_flight |= dict.fromkeys(group.fields, 0)
            groups.append(group)
            group = _Group()
        for step in (step for each in unit for step in emitted_by(each.decoded)):
            for counter in WRITERS:
                in_flight[counter] = (
                    0 if drains(step, counter) else in_flight[counter] | _written(step, counter)
                )
    return [*groups, group] if group.waits else groups


def _units(block: MachineBlock) -> Iterator[list[MachineInstr]]:
    """A wait passes a bundle, or the making of an address from the PC, whole or not at all."""
    return (list(unit) for _, unit in groupby(block.instructions, sequence_start))


def _movable_fields(instruction: MachineInstr, target: Target) -> set[Counter]:
    wait = wait_of(instruction, target) if instruction.name in families.DEPENDENCY_WAIT else None
    # A count above 0 would mean other writes once the wait had passed some.
    return set(wait) if wait and wait.keys() <= WRITERS.keys() and not any(wait.values()) else set()


def _reason_to_stop(unit: list[MachineInstr], guarded: Bits, target: Target) -> str | None:
    for instruction in unit:
        if instruction.opcode.is_terminator:
            return "only terminators may follow a terminator"
        for step in emitted_by(instruction.decoded):
            if (
                kinds_of(step) & (kinds.CALL | kinds.ASM_START | kinds.UNREADABLE)
                or instruction.name in families.COPY
            ):
                return f"`{instruction.name}` may read what it guards"
            if read := _READER.of(step) & guarded:
                return f"`{instruction.name}` is the first to read `{first_name(read)}`"
    return None


def _with_strays(block: MachineBlock, groups: list[_Group]) -> list[_Group]:
    """Waits among the terminators rise to join those that stop above them."""
    if (stray := stray_waits(block)) is None:
        return groups
    if not groups or groups[-1].stop is not stray.first_terminator:
        groups = [
            *groups,
            _Group(stop=stray.first_terminator, reason="only terminators may follow a terminator"),
        ]
    groups[-1].waits += stray.waits
    return groups


def _write(context: MirContext, group: _Group, rewrite: Rewrite) -> None:
    stop = group.stop or group.waits[-1]
    in_place = [wait for wait in group.waits if wait.index == stop.index - bool(group.stop)]
    site = WaitSite(context.function, context.target, stop, False, in_place)
    for wait in group.waits:
        if wait not in in_place:
            site.take(wait)
            rewrite.because(wait, f"{wait_text(wait_of(wait, context.target) or {})} moves: {group.reason}")
    site.write(rewrite)


def _obstacle(context: AnyContext) -> str | None:
    if context.target.generation != 11:
        return "only GFX11 has waits for SGPR writes that can move"
    return needs_physical_registers(context)


PASS = Pass(
    "merge-waits",
    "Sink and merge the waits for SGPR writes, and keep them above each block's first terminator",
    _obstacle,
    lambda context: is_mir(context) and families.DEPENDENCY_WAIT.is_among(context.function.opcodes),
    run_mir=merge_waits,
)
