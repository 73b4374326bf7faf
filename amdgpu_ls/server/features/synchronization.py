"""Opening, editing and closing documents."""

from lsprotocol import types
from pygls.uris import to_fs_path

from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.collector import bulk_work
from amdgpu_ls.workspace.files import document_class


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        _close(server, item.uri)
        language = language_of(to_fs_path(item.uri) or item.uri, item.text, item.language_id)
        with bulk_work():
            document = document_class(language)(item.uri, item.text, language, server.settings)
        server.documents[item.uri] = document
        document.version = item.version
        server.changed(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        document = server.document(params.text_document.uri)
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = (
                    Position(at.line, at.character) for at in (change.range.start, change.range.end)
                )
                document.follow(document.buffer.apply_change(start, end, change.text, server.encoding))
            else:
                document.follow(document.buffer.replace_all(change.text))
        document.version = params.text_document.version
        server.changed(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        _close(server, params.text_document.uri)


def _close(server: Server, uri: str) -> None:
    if document := server.documents.pop(uri, None):
        for listener in server.on_closed:
            listener(document)
