"""Sends a document's diagnostics to the client."""

from lsprotocol import types

from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.server.server import NAME, Server
from amdgpu_ls.workspace.diagnostic import Diagnostic
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.limits import within_limit

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}


def publish(server: Server, document: Document) -> None:
    items = [lsp_diagnostic(server, document, each) for each in within_limit(document.diagnostics())]
    server.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(document.name, items, document.version)
    )


def lsp_diagnostic(server: Server, document: Document, diagnostic: Diagnostic) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(
            types.Location(document.name, server.lsp_range(document, span)), why
        )
        for span, why in diagnostic.related
    ]
    return types.Diagnostic(
        range=server.lsp_range(document, diagnostic.span),
        message=diagnostic.message,
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source=NAME,
        related_information=related or None,
    )
