"""What a built-in pass is. Its module defines it as `PASS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from amdgpu_ls.discovery import collect
from amdgpu_ls.model.subject import AnySubject, IrSubject, MirSubject, is_ir, is_mir
from amdgpu_ls.passes.rewrite import Rewrite


class NotApplicable(Exception):  # noqa: N818 - an answer, not an error
    """Raised by a pass that finds, while it runs, that it cannot change this function safely."""


@dataclass(frozen=True)
class Pass:
    name: str
    summary: str
    obstacle: Callable[[AnySubject], str | None]
    """Why it does not apply at this stage or to this target. Listing code actions calls it: keep it cheap."""
    has_work: Callable[[AnySubject], bool]
    """A cheap look, such as at the opcodes, at whether it is worth offering."""
    run_ir: Callable[[IrSubject], Rewrite] | None = None
    run_mir: Callable[[MirSubject], Rewrite] | None = None

    def why_not(self, subject: AnySubject) -> str | None:
        if not subject.target.is_amdgcn:
            return "it is for amdgcn targets"
        if not (self.run_mir if is_mir(subject) else self.run_ir):
            return f"it runs on {'IR' if is_mir(subject) else 'MIR'} only"
        if subject.function.problems:
            return "the function has syntax errors"
        return self.obstacle(subject)

    def run(self, subject: AnySubject) -> Rewrite:
        """Raises `NotApplicable`, with the reason."""
        if reason := self.why_not(subject):
            raise NotApplicable(reason)
        if self.run_ir and is_ir(subject):
            return self.run_ir(subject)
        assert self.run_mir
        assert is_mir(subject)
        return self.run_mir(subject)


@cache
def built_in_passes() -> dict[str, Pass]:
    return {each.name: each for each in collect(__package__, "PASS")}
