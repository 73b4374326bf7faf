"""Code actions. Features add theirs to `server.action_sources`; listing them must stay cheap."""

from collections.abc import Iterator

from lsprotocol import types

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Safety
from amdgpu_ls.server.previews import preview_command
from amdgpu_ls.server.publishing import lsp_diagnostic
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.viewer import is_preview
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.previews.request import Kind, Request

_KINDS = ("quickfix", "refactor", "source")


def register(server: Server) -> None:
    options = types.CodeActionOptions(code_action_kinds=_KINDS, resolve_provider=True)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    def on_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
        if is_preview(params.text_document.uri):
            return []
        document = server.document(params.text_document.uri)
        span = server.span(document, params.range)
        actions = [*_quick_fixes(server, document, span)]
        actions += [action for source in server.action_sources for action in source(document, span)]
        if _is_wanted(types.CodeActionKind.QuickFix, params.context) and params.context.only:
            _offer_as_quick_fixes(actions)
        wanted = (action for action in actions if _is_wanted(action.kind, params.context))
        return sorted(wanted, key=lambda action: _KINDS.index(_text(action.kind).partition(".")[0]))


def _quick_fixes(server: Server, document: Document, span: Span) -> Iterator[types.CodeAction]:
    """Of the line's findings, those under the cursor come first."""

    def is_elsewhere(each: Diagnostic) -> bool:
        return each.span.end < span.start or span.end < each.span.start

    for diagnostic in sorted(document.diagnostics_on(span), key=is_elsewhere):
        if diagnostic.fix:
            concerns = [lsp_diagnostic(server, document, diagnostic)]
            yield types.CodeAction(
                diagnostic.fix.title,
                types.CodeActionKind.QuickFix,
                diagnostics=concerns,
                is_preferred=diagnostic.fix.safety is Safety.SAFE,
                edit=server.workspace_edit(document, diagnostic.fix_edits()),
            )
            line, column, *_ = diagnostic.span
            request = Request(
                document.name, Kind.FIX, "", line, column, diagnostic.code, diagnostic.fix.title
            )
            title = f"Preview: {diagnostic.fix.title}"
            yield types.CodeAction(
                title, types.CodeActionKind.RefactorRewrite, concerns, command=preview_command(title, request)
            )


def _offer_as_quick_fixes(actions: list[types.CodeAction]) -> None:
    """The menu in a finding's hover asks for that kind alone. All that concerns the finding belongs there."""
    for action in actions:
        if action.diagnostics and (kind := _text(action.kind)).startswith("refactor."):
            action.kind = kind.replace("refactor", "quickfix", 1)


def _is_wanted(kind: types.CodeActionKind | str | None, context: types.CodeActionContext) -> bool:
    return not context.only or any(
        f"{_text(kind)}.".startswith(f"{_text(wanted)}.") for wanted in context.only
    )


def _text(kind: types.CodeActionKind | str | None) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind or ""
