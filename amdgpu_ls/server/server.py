"""The server's state, which every feature shares."""

from collections.abc import Callable, Generator, Iterable
from functools import cached_property
from inspect import isawaitable
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from amdgpu_ls import __version__
from amdgpu_ls.discovery import collect
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.stdio import serve
from amdgpu_ls.server.viewer import SCHEME, Viewer
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Edit, Position, Span
from amdgpu_ls.workspace.collector import starting_up
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.settings import Settings
from amdgpu_ls.workspace.warm_up import warm_up

NAME = "amdgpu-ls"
Listener = Callable[[Document], None]
Structure = TypeVar("Structure")


class _Protocol(LanguageServerProtocol):
    """Bypasses pygls's own copy of each document, which splits the whole text on every change."""

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        """pygls serves virtual documents, but leaves them out of the capabilities."""
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        wanted = params.capabilities.workspace and params.capabilities.workspace.text_document_content
        if wanted and not wanted.dynamic_registration and result.capabilities.workspace:
            result.capabilities.workspace.text_document_content = types.TextDocumentContentOptions([SCHEME])
        return result

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: Any) -> Any:  # type: ignore[override]
        """pygls runs a command as a task of its own, which cancelling the request never reaches."""
        handler, arguments, keywords = next(super().lsp_workspace__execute_command(params))
        result = handler(*arguments, **keywords)
        return await result if isawaitable(result) else result

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> Generator[Any, Any, None]:
        yield self.fm.features[types.TEXT_DOCUMENT_DID_OPEN], (params,), None

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> Generator[Any, Any, None]:
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None

    def notify_verbatim(self, method: str, params: dict[str, object]) -> None:
        """JSON under LSP's own keys. Thousands of lsprotocol's objects are slow to check and convert."""
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def structured(self, data: dict[str, object], kind: type[Structure]) -> Structure:
        return self._converter.structure(data, kind)


class Server(LanguageServer):
    protocol: _Protocol

    def __init__(self, settings: Settings) -> None:
        super().__init__(NAME, __version__, protocol_cls=_Protocol)
        self.settings = settings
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
        serve(self)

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
        buffer, encoding = document.buffer, self.encoding
        line, column = buffer.encode(span.start, encoding)
        end_line, end_column = buffer.encode(span.end, encoding)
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

    def inform(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Info, f"{NAME}: {message}"))

    def warn(self, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"{NAME}: {message}"))
