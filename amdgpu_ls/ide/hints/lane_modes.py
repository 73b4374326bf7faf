"""Each need for a lane mode, and each place where the mode changes. None where it never does."""

from collections.abc import Iterator

from amdgpu_ls.analysis.wqm import lane_modes
from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.ide.hints import Group, Hint
from amdgpu_ls.model.context import AnyContext


def hints(context: AnyContext, lines: range) -> Iterator[Hint]:
    if not context.target.is_amdgcn:
        return
    modes = lane_modes(context)
    if not modes.changes_mode and modes.needs.wqm_seed is None:
        return
    starts = {run.first_line for run in modes.runs()}
    for instruction in context.function.instructions_in(lines):
        need, mode = modes.need(instruction), modes.runs_in(instruction)
        if need and (need.mode is mode or modes.code.follows_exec(instruction)):
            label, tooltip = _wording(need.mode, mode)
            yield Hint(instruction.span.end, label, tooltip=tooltip)
        elif instruction.line in starts:
            yield Hint(
                instruction.span.end, f"in {mode.label}", tooltip=f"From here, code runs in {mode.phrase}"
            )


def _wording(needed: Mode, actual: Mode) -> tuple[str, str]:
    if needed is actual:
        return f"needs {needed.label}", f"Needs {needed.phrase}, and runs in it"
    contrast = "and" if actual.satisfies(needed) else "but"
    return (
        f"needs {needed.label}, in {actual.label}",
        f"Needs {needed.phrase}, {contrast} runs in {actual.phrase}",
    )


GROUP = Group("laneModes", hints)
