"""What every feature shares: the open documents, the hooks, and positions in LSP's terms."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from functools import cached_property

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls import __version__
from amdgpu_ls.gc_tuning import starting_up
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.prose import Paragraph
from amdgpu_ls.server.connection import NAME, Connection
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.protocol import Protocol
from amdgpu_ls.server.stdio import serve
from amdgpu_ls.server.viewer import Viewer
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Edit, Position, Span
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.settings import Settings
from amdgpu_ls.workspace.warm_up import warm_up

Listener = Callable[[Document], None]


class Server(Connection):
    protocol: Protocol

    def __init__(self, settings: Settings) -> None:
        super().__init__(NAME, __version__, protocol_cls=Protocol)
        self.settings = settings
        self.settings_known = asyncio.Event()
        """Clear while the first `workspace/configuration` is awaited, as it may turn LLVM off."""
        self.settings_known.set()
        self.documents = {}
        self.on_initialized: list[Callable[[], None]] = []
        self.on_changed: list[Listener] = []
        """After a document is opened or edited, or its settings or configuration change."""
        self.on_checked: list[Listener] = []
        """After the product's own diagnostics for the whole document are published."""
        self.on_expanded: list[Listener] = []
        """After those for assembly as llvm-mc expands it."""
        self.on_closed: list[Listener] = []
        self.action_sources: list[Callable[[Document, Span], Iterable[types.CodeAction]]] = []
        self.hint_sources: list[Callable[[Document, range], Iterable[types.InlayHint]]] = []
        self.hover_sources: list[Callable[[Document, int], list[Paragraph]]] = []
        self.lens_sources: list[Callable[[Document, range], Iterable[Lens]]] = []
        self.leading_hover_sources: list[Callable[[Document, Cursor], list[Paragraph]]] = []
        self.viewer = Viewer(self)

    def start_io(self) -> None:  # type: ignore[override]
        with starting_up():
            warm_up()
        serve(self.protocol)
        sys.exit(self.protocol.exit_status)

    @cached_property
    def encoding(self) -> Encoding:
        """There is none before `initialize`."""
        return Encoding(self.workspace.position_encoding or Encoding.UTF16)

    def changed(self, document: Document) -> None:
        for listener in self.on_changed:
            listener(document)

    def reconfigured(self, document: Document) -> None:
        """Its text is the same, but its settings, its configuration or its LLVM are not."""
        document.epoch += 1
        document.test_failures.clear()
        self.changed(document)
        self.refresh_hints()
        self.refresh_lenses()

    def document(self, uri: str) -> Document:
        if uri not in self.documents:
            raise JsonRpcInvalidParams(f"{uri} is not open")
        return self.documents[uri]

    def is_current(self, document: Document, version: int) -> bool:
        """After a wait. A file that is closed and opened again may have the same version."""
        return document.version == version and self.documents.get(document.name) is document

    def cursor(self, uri: str, position: types.Position) -> Cursor:
        document = self.document(uri)
        return document.cursor(self.position(document, position))

    def position(self, document: Document, position: types.Position) -> Position:
        return document.buffer.decode(Position(position.line, position.character), self.encoding)

    def span(self, document: Document, given: types.Range) -> Span:
        return Span(*self.position(document, given.start), *self.position(document, given.end))

    def lsp_position(self, document: Document, position: Position) -> types.Position:
        return types.Position(*document.buffer.encode(position, self.encoding))

    def lsp_range(self, document: Document, span: Span) -> types.Range:
        return types.Range(self.lsp_position(document, span.start), self.lsp_position(document, span.end))

    def json_range(self, document: Document, span: Span) -> dict[str, object]:
        """For answers that are sent verbatim."""
        line, column, end_line, end_column = document.buffer.encode_span(span, self.encoding)
        return {
            "start": {"line": line, "character": column},
            "end": {"line": end_line, "character": end_column},
        }

    def text_edits(self, document: Document, edits: list[Edit]) -> list[types.TextEdit]:
        newline = document.buffer.newline
        return [
            types.TextEdit(self.lsp_range(document, at), text.replace("\n", newline)) for at, text in edits
        ]

    def workspace_edit(self, document: Document, edits: list[Edit]) -> types.WorkspaceEdit:
        """With the document's version where the client takes one, so that a stale edit is refused."""
        changes = self.text_edits(document, edits)
        if not self.client_has("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={document.name: changes})
        identifier = types.OptionalVersionedTextDocumentIdentifier(document.name, document.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(identifier, [*changes])])
