"""What a built-in pass is. Its module defines it as `PASS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from amdgpu_ls.discovery import collect
from amdgpu_ls.model.context import AnyContext, IrContext, MirContext, is_ir, is_mir
from amdgpu_ls.passes.rewrite import Rewrite


class NotApplicable(Exception):  # noqa: N818 - an answer, not an error
    """Raised by a pass that finds, while it runs, that it cannot change this function safely."""


@dataclass(frozen=True)
class Pass:
    name: str
    summary: str
    obstacle: Callable[[AnyContext], str | None]
    """Why it does not apply at this stage or to this target. Listing code actions calls it: keep it cheap."""
    has_work: Callable[[AnyContext], bool]
    """A cheap look, such as at the opcodes, at whether it is worth offering."""
    run_ir: Callable[[IrContext], Rewrite] | None = None
    run_mir: Callable[[MirContext], Rewrite] | None = None
    caveat: Callable[[AnyContext], str | None] = lambda _: None
    """Why its result may be looked at, but must not replace the file."""

    def why_not(self, context: AnyContext) -> str | None:
        if not context.target.is_amdgcn:
            return "it is for amdgcn targets"
        if not (self.run_mir if is_mir(context) else self.run_ir):
            return f"it runs on {'IR' if is_mir(context) else 'MIR'} only"
        if context.function.problems:
            return "the function has syntax errors"
        return self.obstacle(context)

    def run(self, context: AnyContext) -> Rewrite:
        """Raises `NotApplicable`, with the reason."""
        if reason := self.why_not(context):
            raise NotApplicable(reason)
        if self.run_ir and is_ir(context):
            return self.run_ir(context)
        assert self.run_mir
        assert is_mir(context)
        return self.run_mir(context)


@cache
def built_in_passes() -> dict[str, Pass]:
    return {each.name: each for each in collect(__package__, "PASS")}
