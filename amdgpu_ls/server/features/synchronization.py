"""Opening, editing and closing documents."""

from functools import reduce

from lsprotocol import types
from pygls.uris import to_fs_path

from amdgpu_ls.server.features.settings import document_settings
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.buffer import Buffer, Splice
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.collector import bulk_work
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.files import document_class
from amdgpu_ls.workspace.limits import excess_of, excess_of_text
from amdgpu_ls.workspace.refused_document import RefusedDocument


def register(server: Server) -> None:
    language_ids: dict[str, str] = {}

    def read(uri: str, text: str) -> Document:
        _close(server, uri)
        settings, _ = document_settings(server, uri)
        with bulk_work():
            if excess := excess_of_text(text):
                server.documents[uri] = RefusedDocument(uri, Buffer(text), excess, settings)
            else:
                language = language_of(to_fs_path(uri) or uri, text, language_ids[uri])
                server.documents[uri] = document_class(language)(uri, text, language, settings)
        return server.documents[uri]

    def changed(document: Document, change: types.TextDocumentContentChangeEvent) -> Document:
        """Another one takes its place when the change takes it past a limit, or back."""
        if isinstance(document, RefusedDocument):
            held = document.held
            _apply(change, held, server.encoding)
            return document if excess_of(held, range(len(held.lines))) else read(document.name, held.text())
        splice = _apply(change, document.buffer, server.encoding)
        if excess_of(document.buffer, range(splice.start, splice.start + splice.added)):
            return read(document.name, document.buffer.text())
        document.follow(splice)
        return document

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        language_ids[item.uri] = item.language_id
        document = read(item.uri, item.text)
        document.version = item.version
        server.changed(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        document = reduce(changed, params.content_changes, server.document(params.text_document.uri))
        document.version = params.text_document.version
        server.changed(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        _close(server, params.text_document.uri)
        language_ids.pop(params.text_document.uri, None)


def _apply(change: types.TextDocumentContentChangeEvent, buffer: Buffer, encoding: Encoding) -> Splice:
    if not isinstance(change, types.TextDocumentContentChangePartial):
        return buffer.replace_all(change.text)
    start, end = (Position(at.line, at.character) for at in (change.range.start, change.range.end))
    return buffer.apply_change(start, end, change.text, encoding)


def _close(server: Server, uri: str) -> None:
    if document := server.documents.pop(uri, None):
        for listener in server.on_closed:
            listener(document)
