"""Code actions and commands that name the pass at fault. docs/protocol.md describes them."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.llvm.programs.discovery import NONE
from amdgpu_ls.llvm.programs.failures import TransformError, TroubleError
from amdgpu_ls.llvm.programs.process import Cancelled
from amdgpu_ls.server.progress import with_progress
from amdgpu_ls.server.publishing import lsp_diagnostic
from amdgpu_ls.server.saving import save_beside
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import file_name
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.with_llvm import may_have_llvm
from amdgpu_ls.workspace.commands.blaming import (
    Blame,
    Inquiry,
    diff_of,
    reported,
    reproducer_name,
)
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import function_name_at, name_for_passes_at
from amdgpu_ls.workspace.previews.view import View

BLAME = "amdgpu-ls.blame"
SAVE_REPRODUCER = "amdgpu-ls.saveReproducer"
_ON_A_FAULT = {"Find the pass at fault": BLAME, "Save a reproducer": SAVE_REPRODUCER}
# They mend nothing, so they are no quick fixes. This kind still shows in the light bulb.
_FAULT_KIND = "refactor.blame"
_ON_REQUEST = "Audit this function, and find the pass at fault"


def register(server: Server) -> None:
    server.action_sources.append(partial(_actions, server))

    @server.command(BLAME)
    async def on_blame(*arguments: Any) -> list[dict[str, object]]:
        uri, found = await _blames(server, arguments, reproduce=False)
        for each in found:
            server.inform(_sentence(each))
        if first := next((each for each in found if each.pass_name), None):
            sides = first.after or first.before, first.before if first.after else None
            suffix = ".ll" if sides[0].lstrip().startswith("define") else ".mir"
            view = View(first.pass_name, suffix, *sides, alone=(".diff", diff_of(first)))
            server.viewer.show((BLAME, uri, first.function, first.pass_name), file_name(uri), view, uri)
        return [_summary(each) for each in found]

    @server.command(SAVE_REPRODUCER)
    async def on_save(*arguments: Any) -> dict[str, str] | None:
        uri, found = await _blames(server, arguments, reproduce=True)
        for each in found:
            if each.reproducer:
                name = reproducer_name(PurePosixPath(file_name(uri)).stem, each)
                return {"uri": save_beside(server, uri, name, *each.reproducer)}
        if found:
            server.warn("this fault does not show in a file of its own")
        return None


def _actions(server: Server, document: Document, span: Span) -> Iterator[types.CodeAction]:
    if not name_for_passes_at(document, span.line) or document.settings.llvm == NONE:
        return
    for fault in document.diagnostics_on(span):
        argument = {"uri": document.name, "line": fault.span.line, "code": fault.code}
        for title, name in _ON_A_FAULT.items() if fault.is_from_audit else ():
            yield types.CodeAction(
                title,
                _FAULT_KIND,
                diagnostics=[lsp_diagnostic(server, document, fault)],
                command=types.Command(title, name, arguments=[argument]),
            )
    if may_have_llvm(document):
        command = types.Command(_ON_REQUEST, BLAME, arguments=[{"uri": document.name, "line": span.line}])
        yield types.CodeAction(_ON_REQUEST, "source.audit", command=command)


async def _blames(
    server: Server, arguments: tuple[object, ...], *, reproduce: bool
) -> tuple[str, list[Blame]]:
    """Empty once the user has been told why."""
    match arguments:
        case [{"uri": str(uri), "line": int(line), **rest}]:
            document = server.document(uri)
        case _:
            raise JsonRpcInvalidParams("the argument is an object with `uri`, `line` and perhaps `code`")
    if not (function := function_name_at(document, line)):
        server.warn("put the cursor in a function first")
        return uri, []
    version = document.version
    try:
        inquiry = Inquiry.of(document, [function])
        work = partial(inquiry.run, reproduce=reproduce)
        blames = await with_progress(server, f"Auditing {function}", work, inquiry.cancellation)
    except Cancelled:
        return uri, []
    except (TransformError, TroubleError) as error:
        server.warn(str(error))
        return uri, []
    if not server.is_current(document, version):
        server.inform("the file changed during the audit; ask again")
        return uri, []
    found, compiled = reported(document, blames.found), blames.compiled
    found = [
        each for each in found if (each.diagnostic.code, _line(each)) == (rest.get("code"), line)
    ] or found
    if not found:
        clean = (
            f"compiling `{function}` brings in no fault"
            if compiled
            else f"`{function}` is not for an AMD GPU"
        )
        gaps = [each.message for each in document.shown(blames.gaps)]
        server.inform("\n".join(gaps) or clean)
    return uri, found


def _sentence(found: Blame) -> str:
    fault = found.diagnostic.message.partition("\n")[0]
    culprit = f"`{found.pass_name}` is at fault" if found.pass_name else "no single pass is at fault"
    return f"{culprit} on line {_line(found) + 1}: {fault}"


def _summary(found: Blame) -> dict[str, object]:
    diagnostic = found.diagnostic
    return {
        "line": _line(found),
        "code": diagnostic.code,
        "message": diagnostic.message,
        "pass": found.pass_name or None,
    }


def _line(found: Blame) -> int:
    return found.diagnostic.span.line
