"""Serves the text of previews, and their notes as inlay hints."""

from collections.abc import Iterator

from lsprotocol import types

from amdgpu_ls.server.markup import plain_message
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import SCHEME
from amdgpu_ls.server.viewer import is_left
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.documents.document import Document

_CONTENT = types.WORKSPACE_TEXT_DOCUMENT_CONTENT


def register(server: Server) -> None:
    def announce() -> None:
        if server.client_has("workspace.text_document_content.dynamic_registration"):
            registration = types.Registration(SCHEME, _CONTENT, {"schemes": [SCHEME]})
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(_CONTENT)
    def on_content(params: types.TextDocumentContentParams) -> types.TextDocumentContentResult:
        return types.TextDocumentContentResult(server.viewer.text_at(params.uri))

    @server.feature(types.SHUTDOWN)
    def on_shutdown(_params: None) -> None:
        server.viewer.close()

    def notes(document: Document, lines: range) -> Iterator[types.InlayHint]:
        page = None if is_left(document.name) else server.viewer.page_at(document.name)
        for line, note in page.view.notes if page else ():
            if line in lines and line < len(document.buffer.lines):
                end = server.lsp_position(document, Position(line, len(document.buffer.lines[line])))
                yield types.InlayHint(end, plain_message(note), padding_left=True)

    def outdate(document: Document) -> None:
        server.viewer.outdate_snapshots(document.name)

    server.on_initialized.append(announce)
    server.on_changed.append(outdate)
    server.hint_sources.append(notes)
