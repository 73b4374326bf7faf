"""Rename. A refusal is the request's error, which editors show to the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsprotocol import types

from amdgpu_ls.ide.rename import RenameError, rename, renamed_span
from amdgpu_ls.server.answers import Refusal
from amdgpu_ls.server.server import Server


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def on_prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
        document = server.document(params.text_document.uri)
        with _refusals():
            span = renamed_span(server.cursor(document.name, params.position))
        return server.lsp_range(document, span) if span else None

    @server.feature(types.TEXT_DOCUMENT_RENAME)
    def on_rename(params: types.RenameParams) -> types.WorkspaceEdit:
        document = server.document(params.text_document.uri)
        with _refusals():
            edits = rename(server.cursor(document.name, params.position), params.new_name)
        return server.workspace_edit(document, edits)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except RenameError as error:
        raise Refusal(str(error), types.LSPErrorCodes.RequestFailed.value) from None
