"""Code actions that apply or preview passes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.llvm.programs.failures import TransformError
from amdgpu_ls.server.markup import plain_message
from amdgpu_ls.server.previews import preview_command
from amdgpu_ls.server.server import Server
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.with_llvm import may_have_llvm
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import name_for_passes_at
from amdgpu_ls.workspace.previews.edits import offered_passes, pass_caveat, pass_edits
from amdgpu_ls.workspace.previews.request import Kind, Request

_REWRITE = types.CodeActionKind.RefactorRewrite
_RUNS_LLVM = "source.preview"
_LONGEST_NAMES = 50


def register(server: Server) -> None:
    server.action_sources.append(partial(_actions, server))

    @server.feature(types.CODE_ACTION_RESOLVE)
    def on_resolve(action: types.CodeAction) -> types.CodeAction:
        if action.data is None:
            return action
        try:
            request = Request.from_json(action.data)
            document = server.document(request.uri)
            edits, reasons = pass_edits(document, request.function, request.passes)
        except (ValueError, TransformError) as error:
            raise JsonRpcInvalidParams(plain_message(str(error))) from error
        if not edits:
            server.inform(reasons[0][1])
        action.edit = server.workspace_edit(document, edits)
        return action


def _actions(server: Server, document: Document, span: Span) -> Iterator[types.CodeAction]:
    if not (function := name_for_passes_at(document, span.line)):
        return
    request = Request(document.name, Kind.PASSES, function)
    resolves = "edit" in (server.client_has("text_document.code_action.resolve_support.properties") or ())
    for name in offered_passes(document, document.source.section_at(span.line)):
        named = replace(request, passes=name)
        edits = None if resolves else pass_edits(document, function, name)[0]
        if edits == []:
            continue
        if not pass_caveat(document, function, name):
            if edits:
                yield types.CodeAction(f"Apply {name}", _REWRITE, edit=server.workspace_edit(document, edits))
            else:
                yield types.CodeAction(f"Apply {name}", _REWRITE, data=named.to_json())
        yield types.CodeAction(f"Preview {name}", _REWRITE, command=preview_command(f"Preview {name}", named))
    if may_have_llvm(document):
        for title, kind in _with_llvm(server, document):
            yield types.CodeAction(
                title, _RUNS_LLVM, command=preview_command(title, replace(request, kind=kind))
            )


def _with_llvm(server: Server, document: Document) -> Iterator[tuple[str, Kind]]:
    """A RUN line that only compiles gives the assembly, and is not offered twice."""
    configuration = document.configuration
    flags = [flag.partition("=") for flag in configuration.flags]
    named = ",".join(value for flag, _, value in flags if flag in ("-run-pass", "-passes"))
    if named and named != "none" and len(named) <= _LONGEST_NAMES:
        yield f"Preview {named} (the RUN line)", Kind.RUN_LINE
    elif named or configuration.tool == "opt" or any(flag.startswith("-stop-") for flag, _, _ in flags):
        yield "Preview the RUN line", Kind.RUN_LINE
    yield "Preview assembly", Kind.ASSEMBLY
    yield "Preview pipeline", Kind.PIPELINE
    if not server.viewer.shows_diffs:  # such a client has its own list of the passes
        yield "Preview one pass of the pipeline…", Kind.STEP
    yield "Compare with another processor or LLVM…", Kind.COMPARE
