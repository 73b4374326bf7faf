"""A finding with its code and its final severity, from the runner to both front ends."""

from typing import NamedTuple

from amdgpu_ls.passes.rewrite import Rewrite
from amdgpu_ls.rules.finding import Basis, Fix, Related, Severity
from amdgpu_ls.syntax.section import Kind, Section
from amdgpu_ls.text.span import Edit, Span

_NO_SECTION = Section(Kind.FRAME, 0, [])


class Diagnostic(NamedTuple):
    span: Span
    """In the code lines of its section, until it is `placed` in the file."""
    code: str
    severity: Severity
    message: str
    related: tuple[Related, ...] = ()
    section: Section = _NO_SECTION
    """Once it is `placed`."""
    fix: Fix | None = None
    configurations: tuple[str, ...] = ()
    """Those that it occurs in, where the file has several and the finding depends on them."""
    basis: Basis = Basis.BEHAVIOUR
    is_from_audit: bool = False
    about: tuple[str, ...] = ()
    """For `not-checked`, the codes that it stands in for. Empty if it is about them all."""
    inputs: str = ""
    """For a fault that was found by running the code, the JSON with which the editor runs it again."""

    def labelled(self) -> "Diagnostic":
        """With the configurations at the end of its message's first line."""
        if not self.configurations:
            return self
        first, newline, rest = self.message.partition("\n")
        message = f"{first} [{', '.join(self.configurations)}]{newline}{rest}"
        return self._replace(message=message, configurations=())

    def placed(self, section: Section, *, in_comments: bool = False) -> "Diagnostic":
        """A finding `in_comments` counts the section's own lines."""

        def in_file(span: Span) -> Span:
            return span.shifted(section.start) if in_comments else section.to_file(span)

        related = tuple(Related(in_file(span), message) for span, message in self.related)
        return self._replace(span=in_file(self.span), related=related, section=section)

    def detached(self) -> "Diagnostic":
        """To outlive its document. Its fix can still be named, but not applied."""
        return self._replace(section=_NO_SECTION, fix=self.fix and self.fix._replace(rewrite=Rewrite()))

    def fix_edits(self) -> list[Edit]:
        return self.fix.rewrite.edits(self.section) if self.fix else []
