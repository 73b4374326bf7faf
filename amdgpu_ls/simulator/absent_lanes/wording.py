"""Puts the read of an absent lane into words, with its fix."""

from collections.abc import Sequence

from amdgpu_ls.analysis.wqm.lane_reads import LaneRead, unmatched_set_inactive
from amdgpu_ls.analysis.wqm.mir_code import is_lowered
from amdgpu_ls.blocks import Instruction
from amdgpu_ls.model.context import AnyContext, is_machine
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.passes.fixes.helper_lanes import ask_for_wqm, demote_instead
from amdgpu_ls.rules.finding import Finding, Fix
from amdgpu_ls.simulator.absent_lanes.probe import Cause, Suspect

_WHY = {
    Cause.NO_STRICT_WWM: "is off, as nothing asks for the whole wave mode in which `{set_inactive}` fills it",
    Cause.HELPER_OFF: "is a helper lane and is off",
    Cause.KILLED: "was killed",
    Cause.HELPER_SKIPPED: "is a helper lane, and was off when the value was computed",
    Cause.NO_SET_INACTIVE: "is on only for whole wave mode, and was never given the value",
    Cause.TURNED_OFF: "{turned_off}",
    Cause.NOT_STARTED: "has no {item} and is off",
    Cause.NEVER_SET: "came by a path that does not set the value",
}
_ADVICE = {
    Cause.NO_STRICT_WWM: "Pass the result of the whole computation through `{strict_wwm}`.",
    Cause.HELPER_OFF: "{ask_for_wqm}",
    Cause.KILLED: "With `{demote}` in the kill's place, the lane goes on as a helper lane.",
    Cause.HELPER_SKIPPED: "{compute_in_wqm}",
    Cause.NO_SET_INACTIVE: "Give the inactive lanes a neutral value first{by_set_inactive}.",
    Cause.TURNED_OFF: "Move the {moved} to where all the lanes that it takes are on.",
    Cause.NOT_STARTED: "Read only lanes that are on, or work in whole wave mode and give the others a value.",
    Cause.NEVER_SET: "Give it one on every path.",
}
_IN_IR = {
    "set_inactive": "llvm.amdgcn.set.inactive",
    "strict_wwm": "llvm.amdgcn.strict.wwm",
    "demote": "llvm.amdgcn.wqm.demote",
    "ask_for_wqm": "Pass the result through `llvm.amdgcn.wqm`.",
    "compute_in_wqm": "A buffer or image atomic gives a helper lane no result.",
    "by_set_inactive": ", with `llvm.amdgcn.set.inactive`",
    "turned_off": "took another way at a divergent branch",
}
_IN_MIR = _IN_IR | {
    "set_inactive": "V_SET_INACTIVE_B32",
    "strict_wwm": "STRICT_WWM",
    "demote": "SI_DEMOTE_I1",
    "ask_for_wqm": "Pass the result through `WQM`.",
    "by_set_inactive": ", with `V_SET_INACTIVE_B32`",
}
_LOWERED = _IN_MIR | {
    "ask_for_wqm": "Turn whole quads on with `S_WQM_B{bits}`, from before the value is computed.",
    "compute_in_wqm": "Compute it in whole quad mode.",
    "by_set_inactive": "",
    "turned_off": "was turned off, by a branch or a kill",
}


def finding_for(
    context: AnyContext, suspects: Sequence[Suspect], use: Instruction | None, *, has_quads: bool
) -> Finding:
    """Of reads that have one cause and reach one use."""
    first = suspects[0]
    assert first.site
    words = _IN_IR if not is_machine(context) else _LOWERED if is_lowered(context) else _IN_MIR
    moved = (
        "sample, or what computes its coordinates," if first.read is LaneRead.DERIVATIVE else first.read.value
    )
    words = words | {"item": "pixel" if has_quads else "work-item", "moved": moved}
    cause, advice = _WHY[first.cause], _ADVICE[first.cause]
    if first.cause is Cause.KILLED and _is_demote(first.parting):
        cause, advice = _WHY[Cause.HELPER_OFF], _ADVICE[Cause.HELPER_OFF]
    harm = "the level of detail" if first.read is LaneRead.DERIVATIVE else "the result"
    reader = (
        f"a {first.read.value} in this call" if first.at is not first.site else f"this {first.read.value}"
    )
    taken = f"takes lane {first.source}'s value for lane {first.lane}"
    message = f"{reader} {taken}, but lane {first.source} {cause}, so {harm} is wrong\n{advice}".format_map(
        words
    )
    message = message.replace("{bits}", str(context.target.wave_size or 64))
    related = [
        (each.site, "so does this") for each in suspects[1:] if each.site and each.site is not first.site
    ]
    if first.parting and first.cause in (Cause.KILLED, Cause.TURNED_OFF):
        related.insert(0, (first.parting, f"lane {first.source} is turned off here"))
    if first.cause is Cause.NO_STRICT_WWM and (origin := unmatched_set_inactive(context).get(first.at)):
        related.insert(0, (origin, "outside whole wave mode, this is only a copy"))
    related += [(use, "the result is used here")] if use and use is not first.site else []
    related = [(at, why) for at, why in related if _is_own(context, at)]
    return Finding(first.site, message, related=related, fix=_fix(context, suspects))


def _is_own(context: AnyContext, instruction: Instruction) -> bool:
    return instruction.block in context.function.blocks


def _is_demote(instruction: Instruction | None) -> bool:
    name = (
        instruction.callee_name
        if isinstance(instruction, IrInstruction)
        else getattr(instruction, "name", "")
    )
    return "demote" in name.lower()


def _fix(context: AnyContext, suspects: Sequence[Suspect]) -> Fix | None:
    first = suspects[0]
    if first.cause is Cause.KILLED and first.parting and not _is_demote(first.parting):
        rewrite = demote_instead(context, first.parting) if _is_own(context, first.parting) else None
        return Fix("Demote the lanes instead of killing them", rewrite) if rewrite else None
    if first.cause in (Cause.HELPER_OFF, Cause.KILLED) and all(
        _is_own(context, each.at) for each in suspects
    ):
        rewrite = ask_for_wqm(context, [each.at for each in suspects])
        return Fix("Ask for whole quad mode", rewrite) if rewrite else None
    return None
