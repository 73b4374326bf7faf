"""Checks hand-written assembly as llvm-mc expands it, on another thread. The newest edit wins."""

import asyncio
from functools import partial

from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.server.publishing import publish
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.tasks import DocumentTasks
from amdgpu_ls.server.threads import in_thread
from amdgpu_ls.server.uris import path_of
from amdgpu_ls.workspace.background.expanded_check import check_expanded, record
from amdgpu_ls.workspace.documents.assembly_document import AssemblyDocument
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.expanded_document import ExpansionRequest

_PAUSE_SECONDS = 0.2


def register(server: Server) -> None:
    tasks = DocumentTasks()

    def start(document: Document) -> None:
        if isinstance(document, AssemblyDocument) and document.awaits_expansion:
            tasks.start(document, _check(server, document))

    server.on_changed.append(tasks.cancel)
    server.on_checked.append(start)
    server.on_closed.append(tasks.cancel)


async def _check(server: Server, document: AssemblyDocument) -> None:
    await asyncio.sleep(_PAUSE_SECONDS)
    await server.settings_known.wait()
    cancellation = Cancellation()
    try:
        found = await in_thread(
            partial(check_expanded, ExpansionRequest.of(document, path_of(document.name)), cancellation)
        )
    finally:
        cancellation.cancel()
    record(document, *found)
    publish(server, document)
    for listener in server.on_expanded:
        listener(document)
