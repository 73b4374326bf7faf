"""Work on the event loop of which each document has one at a time."""

import asyncio
from collections.abc import Coroutine

from amdgpu_ls.workspace.documents.document import Document


class DocumentTasks:
    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(self, document: Document, work: Coroutine[object, object, None]) -> asyncio.Task[None]:
        self.cancel(document)
        task = self._tasks[document.name] = asyncio.ensure_future(work)
        return task

    def cancel(self, document: Document) -> None:
        if task := self._tasks.pop(document.name, None):
            task.cancel()
