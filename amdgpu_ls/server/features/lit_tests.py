"""Lenses that run a test: one RUN line anywhere, and lit or the update script in a trusted checkout."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from amdgpu_ls.llvm.lit.checkout_tools import Checkout, checkout_of
from amdgpu_ls.llvm.lit.run_line import TestResult
from amdgpu_ls.llvm.programs.discovery import NONE
from amdgpu_ls.llvm.programs.process import Cancellation, Cancelled
from amdgpu_ls.model.run_plan import NotRunnableError
from amdgpu_ls.server.arguments import place_of
from amdgpu_ls.server.confirming import offer_text
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.progress import with_progress
from amdgpu_ls.server.publishing import publish
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import file_name, path_of
from amdgpu_ls.workspace.commands.running_tests import (
    WHOLE_TEST,
    check_of_run_line,
    is_saved,
    record,
    runnable_lines,
    summary,
)
from amdgpu_ls.workspace.documents.document import Document

RUN_CHECK = "amdgpu-ls.runCheck"
RUN_LIT = "amdgpu-ls.runLit"
UPDATE_CHECKS = "amdgpu-ls.updateChecks"

_Answer = dict[str, bool | str]
_Work = Callable[[Cancellation], TestResult]


def register(server: Server) -> None:
    @server.command(RUN_CHECK)
    async def on_run_check(*arguments: Any) -> _Answer:
        document, line = place_of(server, arguments)
        line = next((run.line for run in document.script.runs if run.line <= line <= run.end_line), line)
        return await _test(
            server, document, line, partial(check_of_run_line, document, file_name(document.name), line)
        )

    @server.command(RUN_LIT)
    async def on_run_lit(*arguments: Any) -> _Answer:
        document, _ = place_of(server, arguments)
        return await _test(server, document, WHOLE_TEST, partial(_lit, server, document))

    @server.command(UPDATE_CHECKS)
    async def on_update(*arguments: Any) -> bool:
        document, _ = place_of(server, arguments)
        version, name, cancellation = document.version, document.script.updater, Cancellation()
        try:
            checkout, path = _required_checkout(server, document)
            if not name:
                raise NotRunnableError("the file names no script that generated its checks")
            work = partial(checkout.updated, name, path, document.buffer.text(), cancellation)
            text = await with_progress(server, f"Running {name}", work, cancellation)
        except NotRunnableError as error:
            server.warn(f"the checks were not updated: {error}")
            return False
        except Cancelled:
            return False
        return await offer_text(server, document, version, text, "Update the checks")

    server.lens_sources.append(partial(_lenses, server))


def _lenses(server: Server, document: Document, lines: range) -> Iterator[Lens]:
    script = document.script
    for run in runnable_lines(script) if document.settings.llvm != NONE else ():
        if run.line < lines.stop and lines.start <= run.end_line:
            yield Lens(run.line, RUN_CHECK, _title("Run", document, run.line), "Run this RUN line")
    if script.runs and (line := script.runs[0].line) in lines and (found := _checkout(server, document)):
        yield Lens(line, RUN_LIT, _title("Run llvm-lit", document, WHOLE_TEST), "Run llvm-lit")
        if script.updater and found[0].updater(script.updater):
            yield Lens(line, UPDATE_CHECKS, "Update checks", f"Update the checks with {script.updater}")


def _title(verb: str, document: Document, line: int) -> str:
    failures = document.test_failures.get(line)
    return verb if failures is None else f"{verb}: {'failed' if failures else 'passed'}"


async def _test(server: Server, document: Document, line: int, prepare: Callable[[], _Work]) -> _Answer:
    version, epoch, cancellation = document.version, document.epoch, Cancellation()
    try:
        result = await with_progress(
            server, "Running the test", partial(prepare(), cancellation), cancellation
        )
        if not server.is_current(document, version):
            raise NotRunnableError("the file changed while it ran")
        if document.epoch != epoch:
            raise NotRunnableError("LLVM or the settings changed while it ran")
    except NotRunnableError as error:
        server.warn(message := f"no result, as {error}")
        return {"passed": False, "message": message}
    except Cancelled:
        return {"passed": False, "message": "cancelled"}
    record(document, line, result)
    publish(server, document)
    server.refresh_lenses()
    message = summary(document, line, result)
    (server.warn if result.mismatches else server.inform)(message)
    return {"passed": not result.mismatches, "message": message}


def _lit(server: Server, document: Document) -> _Work:
    checkout, path = _required_checkout(server, document)
    if not is_saved(document, path):
        raise NotRunnableError("llvm-lit reads the file on disk; save it first")
    return partial(checkout.run_lit, path)


def _checkout(server: Server, document: Document) -> tuple[Checkout, Path] | None:
    if not document.settings.trusted or not path_of(document.name):
        return None
    path = Path(path_of(document.name))
    checkout = checkout_of(path, server.folders, document.settings.llvm)
    return (checkout, path) if checkout else None


def _required_checkout(server: Server, document: Document) -> tuple[Checkout, Path]:
    if found := _checkout(server, document):
        return found
    if not document.settings.trusted:
        raise NotRunnableError("this runs what the file says, which needs the setting `trusted`")
    raise NotRunnableError("the file is in no llvm-project checkout of this workspace")
