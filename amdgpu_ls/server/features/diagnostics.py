"""Runs the product's own rules after each change, in slices short enough to answer requests between."""

import asyncio
from time import monotonic

from lsprotocol import types

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.server.publishing import publish
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.tasks import DocumentTasks
from amdgpu_ls.server.viewer import is_preview
from amdgpu_ls.workspace.documents.document import CODE, Document

_SLICE_SECONDS = 0.001
_INTERIM_SECONDS = 1.0
# With less than this left to check, the client gets one complete list and no partial one before it.
_FEW_LINES = 3000


def register(server: Server) -> None:
    tasks = DocumentTasks()

    def clear(document: Document, version: int | None) -> None:
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.name, [], version))

    def restart(document: Document) -> None:
        if is_preview(document.name):
            clear(document, document.version)
        else:
            tasks.start(document, _check(server, document))

    def close(document: Document) -> None:
        tasks.cancel(document)
        if document.name not in server.documents:  # or else the one in its place is about to be checked
            clear(document, None)

    server.on_changed.append(restart)
    server.on_closed.append(close)


async def _check(server: Server, document: Document) -> None:
    with bulk_work():
        if document.check_spelling():
            publish(server, document)
    await asyncio.sleep(0)
    interim_due = 0.0
    while True:
        with bulk_work():  # the collector waits until the diagnostics are out
            while not _check_slice(document):
                await asyncio.sleep(0)
            if document.is_checked:
                publish(server, document)
                break
            if monotonic() >= interim_due and _has_much_left(document):
                publish(server, document)
                interim_due = monotonic() + _INTERIM_SECONDS
        await asyncio.sleep(0)
    for listener in server.on_checked:
        listener(document)


def _check_slice(document: Document) -> bool:
    """Whether it finished any section, or none was left."""
    stop, has_news = monotonic() + _SLICE_SECONDS, False
    while not document.is_checked and monotonic() < stop:
        has_news |= document.check_next()
    return has_news or document.is_checked


def _has_much_left(document: Document) -> bool:
    lines = 0
    for section in document.caches[CODE].pending:
        lines += len(section.code.lines)
        if lines > _FEW_LINES:
            return True
    return False
