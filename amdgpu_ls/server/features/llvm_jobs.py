"""Runs the background jobs on other threads, after the product's own diagnostics. The newest edit wins."""

import asyncio
from collections import defaultdict
from functools import partial
from time import monotonic

from lsprotocol import types

from amdgpu_ls.llvm.programs.discovery import AUTO, NONE
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.server.connection import NAME
from amdgpu_ls.server.publishing import publish
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.threads import in_thread
from amdgpu_ls.server.uris import file_name
from amdgpu_ls.workspace.background.job import Job, all_jobs
from amdgpu_ls.workspace.background.job_run import LlvmChangedError
from amdgpu_ls.workspace.background.with_llvm import llvm_for
from amdgpu_ls.workspace.documents.document import Document

STATUS = "amdgpu-ls/llvmStatus"
"""Sent to clients with the experimental capability `llvmStatus`: `{uri, llvm, status, notChecked}`."""

_FIRST_PAUSE_SECONDS = 0.1
_WATCH_SECONDS = 1.0
_ROUNDS_AT_ONCE = 2


def register(server: Server) -> None:
    jobs = _Jobs(server)
    server.on_changed.append(jobs.stop)
    server.on_checked.append(jobs.start)
    server.on_expanded.append(jobs.report_status)
    server.on_closed.append(jobs.close)


class _Jobs:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._running: dict[str, tuple[asyncio.Task[None], Cancellation]] = {}
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(partial(asyncio.Semaphore, _ROUNDS_AT_ONCE))
        self._statuses: dict[str, tuple[str, str, list[str]]] = {}
        self._shown: set[str] = set()

    def start(self, document: Document) -> None:
        self.stop(document)
        if document.settings.llvm == NONE:
            self.report_status(document)
        cancellation = Cancellation()
        self._running[document.name] = (
            asyncio.ensure_future(self._serve(document, cancellation)),
            cancellation,
        )

    def stop(self, document: Document) -> None:
        if running := self._running.pop(document.name, None):
            running[0].cancel()
            running[1].cancel()
        if document.background.llvm and not document.background.llvm.is_current:
            document.background.use(None)
            self._statuses.pop(document.name, None)

    def close(self, document: Document) -> None:
        self.stop(document)
        self._statuses.pop(document.name, None)

    async def _serve(self, document: Document, cancellation: Cancellation) -> None:
        """Until the next edit. It starts over whenever the binary is rebuilt, or first appears."""
        background, started = document.background, monotonic()
        await asyncio.sleep(_FIRST_PAUSE_SECONDS)
        await self._server.settings_known.wait()
        while True:
            chosen = await in_thread(partial(llvm_for, document.settings.llvm, document.source.language))
            self._use(document, *chosen)
            if background.llvm and document.use_llvm_version(background.llvm.major):
                self._server.changed(document)
                return
            if not background.llvm:
                self.report_status(document)
            for job in await in_thread(all_jobs):
                if job.is_wanted(document.settings) and (background.llvm or not job.needs_llvm):
                    await asyncio.sleep(started + job.pause - monotonic())
                    async with self._slots[job.name]:
                        await self._run(job, document, cancellation)
                    self.report_status(document)
            if document.settings.llvm == NONE:
                return
            await asyncio.sleep(_WATCH_SECONDS)
            while background.llvm and background.llvm.is_current:
                await asyncio.sleep(_WATCH_SECONDS)
            if background.llvm:  # previews and lenses are out of date as well
                self._server.reconfigured(document)
                return

    def _use(self, document: Document, llvm: Llvm | None, absence: str) -> None:
        """With no LLVM this comes every second, so it reads the diagnostics only for a change."""
        shown = document.diagnostics() if llvm != document.background.llvm else []
        if document.background.use(llvm, absence) and document.diagnostics() != shown:
            publish(self._server, document)

    async def _run(self, job: Job, document: Document, cancellation: Cancellation) -> None:
        background = document.background
        begun = background.begin(job, document.checked_configurations, cancellation)
        if begun is None:
            return
        batches, shown = begun.results(), document.diagnostics()
        try:
            while (results := await in_thread(partial(next, batches, None))) is not None:
                background.record(job, results)
                if (now := document.diagnostics()) != shown:
                    publish(self._server, document)
                    shown = now
        except LlvmChangedError:
            pass
        except Exception as error:
            background.record_failure(begun, error)
            publish(self._server, document)

    def report_status(self, document: Document) -> None:
        server, llvm, status = self._server, document.background.llvm, document.background.status
        gaps = [each.message for each in document.gaps()]
        name = llvm.name if llvm else ""
        known = self._statuses.get(document.name)
        if known == (name, status, gaps):
            return
        self._statuses[document.name] = name, status, gaps
        has_status_bar = server.client_understands("llvmStatus")
        if has_status_bar:
            notice = {"uri": document.name, "llvm": name, "status": status, "notChecked": gaps}
            server.protocol.notify(STATUS, notice)
        for gap in gaps:
            if not known or gap not in known[2]:
                message = f"{NAME}: {document.name}: {gap}"
                server.window_log_message(types.LogMessageParams(types.MessageType.Info, message))
        # Having no LLVM is normal. Not getting the one that was asked for is worth one message.
        absence = "" if llvm else status
        if absence and document.settings.llvm != AUTO and self._is_news(absence):
            server.warn(absence)
        for gap in () if has_status_bar else gaps:
            if gap != absence and self._is_news(gap.partition("\n")[0]):
                server.inform(f"{file_name(document.name)}: {gap}")

    def _is_news(self, message: str) -> bool:
        is_new = message not in self._shown
        self._shown.add(message)
        return is_new
