"""What the editor can do, and what the server asks of it."""

from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from amdgpu_ls.server.markup import plain_message
from amdgpu_ls.workspace.documents.document import Document

NAME = "amdgpu-ls"


class Connection(LanguageServer):
    documents: dict[str, Document]
    """Those that the editor has open, by URI."""

    @property
    def folders(self) -> list[Path]:
        """The workspace's."""
        uris = [folder.uri for folder in self.workspace.folders.values()] or [self.workspace.root_uri]
        return [Path(path) for uri in uris if uri and (path := to_fs_path(uri))]

    def client_has(self, capability: str) -> Any:
        """A dotted path into the client's capabilities. None where it has none."""
        value: Any = self.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def client_understands(self, notification: str) -> bool:
        """One of our own, which a client lists among its experimental capabilities."""
        experimental = self.client_has("experimental")
        return isinstance(experimental, dict) and bool(experimental.get(notification))

    def refresh_hints(self) -> None:
        if self.client_has("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)

    def refresh_lenses(self) -> None:
        if self.client_has("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    async def apply_edit(self, edit: types.WorkspaceEdit, title: str) -> bool:
        """Whether the editor made it."""
        return (await self.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, title))).applied

    async def ask(self, question: str, choices: Iterable[str]) -> str | None:
        """None if the user chooses none."""
        items = [types.MessageActionItem(choice) for choice in choices]
        params = types.ShowMessageRequestParams(types.MessageType.Info, plain_message(question), items)
        answer = await self.window_show_message_request_async(params)
        return answer.title if answer else None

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
        self.window_show_message(types.ShowMessageParams(kind, f"{NAME}: {plain_message(message)}"))
