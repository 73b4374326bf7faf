"""Lowers lane modes: everything that llc's `si-wqm` lowers, as edits that keep the rest of the text."""

from amdgpu_ls.analysis.wqm.mir_code import has_lowered_forms, is_lowered, may_seed_modes
from amdgpu_ls.isa.families import LANE_MODE_PSEUDO
from amdgpu_ls.model.context import AnyContext, MirContext, is_mir
from amdgpu_ls.model.stage import Stage, stage_after
from amdgpu_ls.passes.registry import NotApplicable, Pass
from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.passes.whole_quad_mode.lowering import Lowering


def _obstacle(context: AnyContext) -> str | None:
    assert is_mir(context)
    if context.stage is Stage.GENERIC:
        return "instructions are not selected yet"
    if context.stage >= Stage.LANE_MODES_LOWERED or has_lowered_forms(context.function):
        return "lane modes are already lowered"
    if any(name.startswith("SI_KILL_") and name not in LANE_MODE_PSEUDO for name in context.function.opcodes):
        return "kills are not terminators yet; `finalize-isel` makes them so"
    return None


def _has_work(context: AnyContext) -> bool:
    if not is_mir(context) or is_lowered(context):
        return False
    return LANE_MODE_PSEUDO.is_among(context.function.opcodes) or may_seed_modes(context)


def _caveat(context: AnyContext) -> str | None:
    flags = context.configuration.flags
    starts = any(flag.startswith("-start-") for flag in flags)
    stops = (stage_after(flag.partition("=")[2]) for flag in flags if flag.startswith("-stop-after="))
    if starts and not any(stage and stage < Stage.LANE_MODES_LOWERED for stage in stops):
        return "under this RUN line llc would lower the result again, and wrongly; `run --assembly` does not"
    return None


def _run(context: MirContext) -> Rewrite:
    if not context.function.blocks:
        return Rewrite()
    for instruction in context.function.instructions:
        if not instruction.is_known:
            raise NotApplicable(f"`{instruction.name}` is unknown, so the mode that it needs is too")
        if instruction.name in LANE_MODE_PSEUDO or instruction.name == "V_SET_INACTIVE_B32":
            if len(instruction.explicit) != len(instruction.opcode.operands):
                raise NotApplicable(f"a `{instruction.name}` has the wrong number of operands")
            if instruction.bundle:
                raise NotApplicable(f"a `{instruction.name}` is inside a bundle")
    return Lowering(context).run()


PASS = Pass(
    "whole-quad-mode",
    "Switch exec between exact, whole quad and strict modes, and lower kills and the other mode pseudos",
    _obstacle,
    _has_work,
    run_mir=_run,
    caveat=_caveat,
)
