"""Each need for a lane mode. None in a function that has no use for one."""

from collections.abc import Iterator

from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.ide.hints import Group, Hint, Worth
from amdgpu_ls.ide.lanes import modes_in_use
from amdgpu_ls.model.context import AnyContext


def hints(context: AnyContext, lines: range) -> Iterator[Hint]:
    if (modes := modes_in_use(context)) is None:
        return
    for instruction in context.function.instructions_in(lines):
        need, mode = modes.need(instruction), modes.runs_in(instruction)
        if need and (need.mode is mode or modes.code.follows_exec(instruction)):
            label, tooltip = _wording(need.mode, mode)
            yield Hint(instruction.span.end, label, Worth.STATE, tooltip)


def _wording(needed: Mode, actual: Mode) -> tuple[str, str]:
    """The colour bar shows the mode that it runs in, so the label has that only where it falls short."""
    label = f"needs {needed.label}"
    if needed is actual:
        return label, f"Needs {needed.phrase}, and runs in it"
    if actual.satisfies(needed):
        return label, f"Needs {needed.phrase}, and runs in {actual.phrase}"
    return f"{label}, in {actual.label}", f"Needs {needed.phrase}, but runs in {actual.phrase}"


GROUP = Group("laneModes", hints)
