"""Lowers lane modes: everything that llc's `si-wqm` lowers, as edits that keep the rest of the text."""

from amdgpu_ls.analysis.lane_modes.mir_code import PSEUDOS, has_lowered_forms, may_seed_modes
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.model.subject import AnySubject, MirSubject, is_mir
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.whole_quad_mode.lowering import Lowering


def _obstacle(subject: AnySubject) -> str | None:
    assert is_mir(subject)
    if subject.stage is Stage.GENERIC:
        return "instructions are not selected yet"
    if subject.stage >= Stage.LANE_MODES_LOWERED or has_lowered_forms(subject.function):
        return "lane modes are already lowered"
    if any(name.startswith("SI_KILL_") and name not in PSEUDOS for name in subject.function.opcodes):
        return "kills are not terminators yet; `finalize-isel` makes them so"
    return None


def _has_work(subject: AnySubject) -> bool:
    return is_mir(subject) and (not subject.function.opcodes.isdisjoint(PSEUDOS) or may_seed_modes(subject))


def _run(subject: MirSubject) -> Rewrite:
    if not subject.function.blocks:
        return Rewrite()
    for instruction in subject.function.instructions:
        if not instruction.is_known:
            raise NotApplicable(f"`{instruction.name}` is unknown, so the mode that it needs is too")
        if instruction.name in PSEUDOS or instruction.name == "V_SET_INACTIVE_B32":
            if len(instruction.explicit) != len(instruction.opcode.operands):
                raise NotApplicable(f"a `{instruction.name}` has the wrong number of operands")
            if instruction.bundle:
                raise NotApplicable(f"a `{instruction.name}` is inside a bundle")
    return Lowering(subject).run()


PASS = Pass(
    "whole-quad-mode",
    "Switch exec between exact, whole quad and strict modes, and lower kills and the other mode pseudos",
    _obstacle,
    _has_work,
    run_mir=_run,
)
