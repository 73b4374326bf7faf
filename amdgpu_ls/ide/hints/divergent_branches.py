"""Marks the branches at which the lanes of a wave may part."""

from collections.abc import Iterator

from amdgpu_ls.ide.hints import Group, Hint, Worth
from amdgpu_ls.ide.lanes import branch_divergence, is_conditional_branch
from amdgpu_ls.model.context import AnyContext
from amdgpu_ls.text.span import Position

_TOOLTIP = "Lanes may go different ways here. Hover over the branch to see why"


def hints(context: AnyContext, lines: range) -> Iterator[Hint]:
    for instruction in context.function.instructions_in(lines) if context.target.is_amdgcn else ():
        if is_conditional_branch(instruction) and branch_divergence(context, instruction):
            line = instruction.line  # a switch goes on for many more
            end = min(instruction.span.end, Position(line, len(context.function.lines[line])))
            yield Hint(end, "divergent", Worth.STATE, _TOOLTIP)


GROUP = Group("divergentBranches", hints)
