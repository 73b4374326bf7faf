"""A verdict at its place in the file, as both front ends show it."""

from typing import NamedTuple

from amdgpu_ls.rules.finding import Fix, Related, Severity
from amdgpu_ls.rules.runner import Verdict
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Edit, Span


class Diagnostic(NamedTuple):
    span: Span
    code: str
    severity: Severity
    message: str
    related: tuple[Related, ...]
    section: Section
    fix: Fix | None

    def fix_edits(self) -> list[Edit]:
        return self.fix.rewrite.edits(self.section) if self.fix else []


def place(verdict: Verdict, section: Section, in_comments: bool) -> Diagnostic:
    def in_file(span: Span) -> Span:
        return span.shifted(section.start) if in_comments else section.to_file(span)

    finding = verdict.finding
    return Diagnostic(
        in_file(finding.span),
        verdict.code,
        verdict.severity,
        verdict.message,
        tuple(Related(in_file(span), message) for span, message in finding.related),
        section,
        finding.fix,
    )
