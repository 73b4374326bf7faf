"""Sends a document's diagnostics to the client."""

from lsprotocol import types

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.server.connection import NAME
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import in_source
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.limits import within_limit
from amdgpu_ls.workspace.documents.original_source import source_notes

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}


def publish(server: Server, document: Document) -> None:
    """What was not checked is no fault of a line, so the client gets that as status."""
    faults = [each for each in document.diagnostics() if not is_gap(each)]
    items = [_as_json(server, document, each) for each in within_limit(faults)]
    params = {"uri": document.name, "diagnostics": items, "version": document.version}
    server.protocol.notify_verbatim(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)


def lsp_diagnostic(server: Server, document: Document, diagnostic: Diagnostic) -> types.Diagnostic:
    return server.protocol.structured(_as_json(server, document, diagnostic), types.Diagnostic)


def _as_json(server: Server, document: Document, diagnostic: Diagnostic) -> dict[str, object]:
    item = {
        "range": server.json_range(document, diagnostic.span),
        "message": diagnostic.message,
        "severity": _SEVERITIES[diagnostic.severity],
        "code": diagnostic.code,
        "source": NAME,
    }
    related = [
        {"location": {"uri": document.name, "range": server.json_range(document, span)}, "message": why}
        for span, why in diagnostic.related
    ]
    for location, why in source_notes(document, diagnostic):
        if place := in_source(location, document.name):
            start = {"line": place.range.start.line, "character": place.range.start.character}
            there = {"uri": place.uri, "range": {"start": start, "end": start}}
        else:
            there = {"uri": document.name, "range": server.json_range(document, diagnostic.span)}
        related.append({"location": there, "message": f"{why} {location}"})
    if related:
        item["relatedInformation"] = related
    return item
