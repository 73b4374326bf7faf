"""The code action and the command that reduce a finding. docs/protocol.md describes them."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.llvm.programs.failures import TransformError, TroubleError
from amdgpu_ls.llvm.programs.process import Cancellation, empty_folder
from amdgpu_ls.server.progress import with_progress
from amdgpu_ls.server.publishing import lsp_diagnostic
from amdgpu_ls.server.saving import save_beside
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import file_name
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.with_llvm import may_have_llvm
from amdgpu_ls.workspace.commands.reducing import FolderWatcher, Reduced, Request, described, is_reducible
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.previews.view import SUFFIXES

REDUCE = "amdgpu-ls.reduce"
_TITLE, _KIND = "Reduce to a small test", "refactor.blame"
_MOST_SECONDS = 600


def register(server: Server) -> None:
    server.action_sources.append(partial(_actions, server))

    @server.command(REDUCE)
    async def on_reduce(*arguments: Any) -> dict[str, str] | None:
        match arguments:
            case [{"uri": str(uri), "line": int(line), "code": str(code)}]:
                document = server.document(uri)
            case _:
                raise JsonRpcInvalidParams("the argument is an object with `uri`, `line` and `code`")
        there = [each for each in document.diagnostics() if (each.span.line, each.code) == (line, code)]
        if not (finding := next((each for each in there if is_reducible(document, each)), None)):
            server.warn("that finding is no longer there; ask again once the file has been checked")
            return None
        try:
            reduced = await _reduced(server, Request.of(document, finding))
        except (TransformError, TroubleError) as error:
            server.warn(str(error))
            return None
        text, language = reduced.file
        name = f"{PurePosixPath(file_name(uri)).stem}.reduced{SUFFIXES[language]}"
        server.inform(
            f"{'reduced to' if reduced.is_finished else 'stopped at'} {described(reduced.progress)}"
        )
        return {"uri": save_beside(server, uri, name, text, language)}


async def _reduced(server: Server, request: Request) -> Reduced:
    """To cancel does not end the worker, but asks it for the smallest so far."""
    cancellation = Cancellation()
    with empty_folder() as folder:
        watcher = FolderWatcher(folder)
        with cancellation.stopping(watcher.stop):
            work = partial(request.run, watcher, _MOST_SECONDS)
            return await with_progress(server, f"Reducing {request.code}", work, cancellation, watcher.status)


def _actions(server: Server, document: Document, span: Span) -> Iterator[types.CodeAction]:
    for finding in document.diagnostics_on(span) if may_have_llvm(document) else ():
        if finding.is_from_audit and is_reducible(document, finding):
            argument = {"uri": document.name, "line": finding.span.line, "code": finding.code}
            yield types.CodeAction(
                _TITLE,
                _KIND,
                diagnostics=[lsp_diagnostic(server, document, finding)],
                command=types.Command(_TITLE, REDUCE, arguments=[argument]),
            )
