"""The original source of a finding."""

from amdgpu_ls.model.debug_locations import SourceLocation, source_locations
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.workspace.documents.document import Document

_NOTES = ("compiled from", "inlined at")


def source_notes(document: Document, diagnostic: Diagnostic) -> list[tuple[SourceLocation, str]]:
    """By the debug location on its line, which is in the file."""
    line = diagnostic.span.end_line
    code = "".join(document.buffer.lines[line : line + 1])
    locations = [] if is_gap(diagnostic) else source_locations(code, document.module)
    return list(zip(locations, _NOTES, strict=False))
