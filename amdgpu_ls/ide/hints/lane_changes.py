"""Each place where the lane mode changes, for editors that have no colour bar."""

from collections.abc import Iterator

from amdgpu_ls.ide.hints import Group, Hint, Worth
from amdgpu_ls.ide.lanes import modes_in_use
from amdgpu_ls.model.context import AnyContext


def hints(context: AnyContext, lines: range) -> Iterator[Hint]:
    if (modes := modes_in_use(context)) is None:
        return
    starts = {run.first_line for run in modes.runs()}
    for instruction in context.function.instructions_in(lines):
        need, mode = modes.need(instruction), modes.runs_in(instruction)
        is_said_by_need = need and (
            need.mode is mode or (modes.code.follows_exec(instruction) and not mode.satisfies(need.mode))
        )
        if instruction.line in starts and not is_said_by_need:
            tooltip = f"From here, code runs in {mode.phrase}"
            yield Hint(instruction.span.end, f"in {mode.label}", Worth.STATE, tooltip)


GROUP = Group("laneChanges", hints, is_on=False)
