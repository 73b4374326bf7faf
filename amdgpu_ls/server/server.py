"""The server's state, which every feature shares."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from amdgpu_ls import __version__
from amdgpu_ls.discovery import collect
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.markup import unlinked
from amdgpu_ls.server.protocol import Protocol
from amdgpu_ls.server.stdio import serve
from amdgpu_ls.server.viewer import Viewer
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Edit, Position, Span
from amdgpu_ls.workspace.collector import starting_up
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.settings import Settings
from amdgpu_ls.workspace.warm_up import warm_up

NAME = "amdgpu-ls"
Listener = Callable[[Document], None]


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, settings: Settings) -> None:
        super().__init__(NAME, __version__, protocol_cls=Protocol)
        self.settings = settings
        self.settings_known = asyncio.Event()
        """Clear while the first `workspace/configuration` is awaited, as it may turn LLVM off."""
        self.settings_known.set()
        self.documents: dict[str, Document] = {}
        self.on_initialized: list[Callable[[], None]] = []
        self.on_changed: list[Listener] = []
        """After a document is opened or edited, or its settings or configuration change."""
        self.on_checked: list[Listener] = []
        """After the product's own diagnostics for the whole document are published."""
        self.on_closed: list[Listener] = []
        self.action_sources: list[Callable[[Document, Span], Iterable[types.CodeAction]]] = []
        self.hint_sources: list[Callable[[Document, range], Iterable[types.InlayHint]]] = []
        self.lens_sources: list[Callable[[Document, range], Iterable[Lens]]] = []
        self.viewer = Viewer(self)
        for register in collect("amdgpu_ls.server.features", "register"):
            register(self)

    def start_io(self) -> None:  # type: ignore[override]
        with starting_up():
            warm_up()
        serve(self.protocol)
        sys.exit(self.protocol.exit_status)

    @cached_property
    def encoding(self) -> Encoding:
        """There is none before `initialize`."""
        return Encoding(self.workspace.position_encoding or Encoding.UTF16)

    @property
    def folders(self) -> list[Path]:
        """The workspace's."""
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]

    def changed(self, document: Document) -> None:
        for listener in self.on_changed:
            listener(document)

    def document(self, uri: str) -> Document:
        if uri not in self.documents:
            raise JsonRpcInvalidParams(f"{uri} is not open")
        return self.documents[uri]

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

    def workspace_edit(self, document: Document, edits: list[Edit]) -> types.WorkspaceEdit:
        """With the document's version where the client takes one, so that a stale edit is refused."""
        newline = document.buffer.newline
        changes = [
            types.TextEdit(self.lsp_range(document, e.span), e.text.replace("\n", newline)) for e in edits
        ]
        if not self.client_has("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={document.name: changes})
        identifier = types.OptionalVersionedTextDocumentIdentifier(document.name, document.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(identifier, [*changes])])

    def client_has(self, capability: str) -> Any:
        """A dotted path into the client's capabilities. None where it has none."""
        value: Any = self.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def show_document(self, uri: str, at: types.Position | None = None) -> None:
        """It does not wait, and says where to look if the editor does not open it."""

        def answered(answer: Future[types.ShowDocumentResult | None]) -> None:
            if answer.cancelled():
                return
            if answer.exception() or not ((result := answer.result()) and result.success):
                self.warn(f"the editor did not open {uri}")

        params = types.ShowDocumentParams(uri, take_focus=True, selection=types.Range(at, at) if at else None)
        self.protocol.send_request(types.WINDOW_SHOW_DOCUMENT, params).add_done_callback(answered)

    def inform(self, message: str) -> None:
        self._show_message(types.MessageType.Info, message)

    def warn(self, message: str) -> None:
        self._show_message(types.MessageType.Warning, message)

    def _show_message(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"{NAME}: {unlinked(message)}"))
