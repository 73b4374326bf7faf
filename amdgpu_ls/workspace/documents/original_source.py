"""The original source of a finding."""

from amdgpu_ls.model.debug_locations import SourceLocation, source_locations
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.workspace.documents.document import Document

_NOTES = ("compiled from", "inlined at")


def source_notes(document: Document, diagnostic: Diagnostic) -> list[tuple[SourceLocation, str]]:
    """By the debug location on its line, which is in the file."""
    locations = source_locations(document.source, document.module, diagnostic.span.end_line)
    return [] if is_gap(diagnostic) else list(zip(locations, _NOTES, strict=False))
