"""Opening, editing and closing documents."""

from functools import reduce

from lsprotocol import types
from pygls.uris import to_fs_path

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.server.features.settings import document_settings
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.asm.detection import is_amdgpu_assembly
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import language_of
from amdgpu_ls.text.buffer import Buffer, Splice
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.limits import excess_of, excess_of_text
from amdgpu_ls.workspace.documents.refused_document import RefusedDocument
from amdgpu_ls.workspace.files.reading import document_class

_LARGE_EDIT_SHARE = 4  # one line in so many


def register(server: Server) -> None:
    language_ids: dict[str, str] = {}

    def language_in(uri: str, text: str) -> Language:
        return language_of(to_fs_path(uri) or uri, text, language_ids[uri])

    def read(uri: str, text: str) -> Document:
        old = server.documents.get(uri)
        settings, _ = document_settings(server, uri)
        with bulk_work():
            if excess := excess_of_text(text):
                server.documents[uri] = RefusedDocument(uri, Buffer(text), excess, settings)
            else:
                language = language_in(uri, text)
                server.documents[uri] = document_class(language)(uri, text, language, settings)
        _closed(server, old)
        return server.documents[uri]

    def changes_language(document: Document, splice: Splice) -> bool:
        """As when a dump is pasted into a new file. Asking reads all the text, so a small edit does not."""
        is_large = splice.added * _LARGE_EDIT_SHARE >= len(document.buffer.lines)
        if document.source.language is Language.FOREIGN:
            typed = document.buffer.lines[splice.start : splice.start + splice.added]
            is_large = is_large or is_amdgpu_assembly("\n".join(typed))
        return is_large and language_in(document.name, document.buffer.text()) is not document.source.language

    def changed(document: Document, change: types.TextDocumentContentChangeEvent) -> Document:
        """Another takes its place when the change takes it past a limit or back, or to another language."""
        if isinstance(document, RefusedDocument):
            held = document.held
            _apply(change, held, server.encoding)
            return document if excess_of(held, range(len(held.lines))) else read(document.name, held.text())
        splice = _apply(change, document.buffer, server.encoding)
        added = range(splice.start, splice.start + splice.added)
        if excess_of(document.buffer, added) or changes_language(document, splice):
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
        _closed(server, server.documents.pop(params.text_document.uri))
        language_ids.pop(params.text_document.uri, None)


def _apply(change: types.TextDocumentContentChangeEvent, buffer: Buffer, encoding: Encoding) -> Splice:
    if not isinstance(change, types.TextDocumentContentChangePartial):
        return buffer.replace_all(change.text)
    start, end = (Position(at.line, at.character) for at in (change.range.start, change.range.end))
    return buffer.apply_change(start, end, change.text, encoding)


def _closed(server: Server, document: Document | None) -> None:
    if document:
        for listener in server.on_closed:
            listener(document)
