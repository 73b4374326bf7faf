"""Rename and renumbering. A refusal is the request's error, which editors show to the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lsprotocol import types

from amdgpu_ls.ide.rename import RenameError, is_out_of_order, rename, renamed_span, renumber
from amdgpu_ls.server.answers import Refusal
from amdgpu_ls.server.arguments import function_of
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.documents.document import Document

_RENUMBER = "Renumber registers and blocks"
_RENUMBER_COMMAND = "amdgpu-ls.renumber"
_MOST_LINES_NAMED = 5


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
            edits, doubts = rename(server.cursor(document.name, params.position), params.new_name)
        if doubts:
            server.warn(_doubting(document, doubts))
        return server.workspace_edit(document, edits)

    @server.command(_RENUMBER_COMMAND)
    async def on_renumber(*arguments: Any) -> bool:
        document, section = function_of(server, arguments)
        try:
            edits = renumber(document.cursor(section.span.start))
        except RenameError as error:
            server.warn(str(error))
            return False
        if not edits:
            server.inform(f"the numbers in `{section.name}` are in order")
        return bool(edits) and await server.apply_edit(server.workspace_edit(document, edits), _RENUMBER)

    def actions(document: Document, span: Span) -> Iterator[types.CodeAction]:
        section = document.source.section_at(span.line)
        is_editable = section.is_function and document.source.language in (Language.IR, Language.MIR)
        if is_editable and is_out_of_order(document.context(section).function):
            place = {"uri": document.name, "line": span.line}
            command = types.Command(_RENUMBER, _RENUMBER_COMMAND, arguments=[place])
            yield types.CodeAction(_RENUMBER, types.CodeActionKind.RefactorRewrite, command=command)

    server.action_sources.append(actions)


def _doubting(document: Document, lines: list[int]) -> str:
    named = ", ".join(str(line + 1) for line in lines[:_MOST_LINES_NAMED])
    more = f" and {len(lines) - _MOST_LINES_NAMED} more" if len(lines) > _MOST_LINES_NAMED else ""
    which = f"the checks on lines {named}{more}" if len(lines) > 1 else f"the check on line {named}"
    advice = "update the CHECK lines" if document.script.updater else "run the test"
    return f"{which} could not follow the rename, and may no longer match: {advice}"


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except RenameError as error:
        raise Refusal(str(error), types.LSPErrorCodes.RequestFailed.value) from None
