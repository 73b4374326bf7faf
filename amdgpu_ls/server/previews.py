"""Makes previews, and keeps the open ones in step with their sources."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from lsprotocol import types

from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.llvm.programs.process import Cancelled
from amdgpu_ls.passes.registry import built_in_passes
from amdgpu_ls.server.progress import compiling
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import file_name
from amdgpu_ls.server.viewer import ENDED, Page, as_comment, is_left
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import function_name_at
from amdgpu_ls.workspace.previews.compilation import Compilation
from amdgpu_ls.workspace.previews.compiled import compiled_view
from amdgpu_ls.workspace.previews.edits import FollowedFix, pass_view
from amdgpu_ls.workspace.previews.request import Kind, Request
from amdgpu_ls.workspace.previews.view import View

PREVIEW = "amdgpu-ls.preview"
APPLY_PREVIEW = "amdgpu-ls.applyPreview"

_SOURCE_CLOSED = "This preview is stale until its source is open again."
_PAUSE_SECONDS = 0.15
_WATCH_SECONDS = 1.0
# An editor says nothing when it closes a page in a language that is not ours, so only the newest follow.
_MOST_FOLLOWING = 12

_log = logging.getLogger(__name__)


def preview_command(title: str, request: Request) -> types.Command:
    return types.Command(title, PREVIEW, arguments=[request.to_json()])


@dataclass
class _Preview:
    request: Request
    make: Callable[[], Awaitable[View]]
    page: Page
    is_open: bool = True
    refresh: asyncio.Task[None] | None = None

    def stop(self) -> None:
        if self.refresh:
            self.refresh.cancel()


class Previews:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._previews: dict[str, _Preview] = {}

    async def open(self, request: Request) -> str | None:
        """The preview's URI. None once the user has been told why there is none."""
        document = self._server.document(request.uri)
        version = document.version
        try:
            if request.kind is not Kind.FIX:
                request = replace(
                    request, function=request.function or function_name_at(document, request.line), line=0
                )
                if not request.function:
                    raise WrongUseError("put the cursor in a function first")
            make = self._maker(document, request)
            view = await make()
        except Cancelled:
            return None
        except TransformError as error:
            self._server.warn(str(error))
            return None
        if view.edits is not None and not view.edits:
            self._server.inform(view.notes[0][1])
            return None
        page = self._server.viewer.show(request, file_name(request.uri), view, request.uri, follows=True)
        self._forget(page.id)
        self._previews[page.id] = preview = _Preview(request, make, page)
        if len(self._previews) > _MOST_FOLLOWING:
            oldest = next(iter(self._previews.values())).page
            self._forget(oldest.id)
            self._server.viewer.mark_stale(oldest, ENDED)
        self._schedule(preview, is_stale=document.version != version)
        return page.uri

    async def apply(self, uri: str) -> bool:
        preview = self._at(uri)
        if not preview or preview.request.uri not in self._server.documents:
            self._server.warn("this preview is stale, so nothing was applied; open it again")
            return False
        try:
            view = await preview.make() if preview.page.view.edits is not None else None
        except TransformError as error:
            self._server.warn(f"nothing was applied: {error}")
            return False
        if not view or not view.edits:
            self._server.inform("this preview has nothing to apply")
            return False
        if view.text != preview.page.view.text:
            self._server.viewer.update(preview.page, view)
            self._server.inform(
                "the source has changed, and the preview with it; apply it again if it is right"
            )
            return False
        edit = self._server.workspace_edit(self._server.document(preview.request.uri), list(view.edits))
        return await self._server.apply_edit(edit, view.title)

    def follow(self, document: Document) -> None:
        """`document` is a source that changed, or a preview that the editor opened again."""
        if (preview := self._at(document.name)) and not preview.is_open:
            preview.is_open = True
            self._schedule(preview)
        for preview in self._previews.values():
            if preview.request.uri == document.name and preview.is_open:
                self._schedule(preview)

    def close(self, document: Document) -> None:
        if (preview := self._at(document.name)) and not is_left(document.name):
            preview.is_open = False
            preview.stop()
        for preview in self._previews.values():
            if preview.request.uri == document.name:
                preview.stop()
                if document.name not in self._server.documents:  # or else another takes its place
                    self._server.viewer.mark_stale(preview.page, _SOURCE_CLOSED)

    def _maker(self, document: Document, request: Request) -> Callable[[], Awaitable[View]]:
        """An editor may close the source and open it again, so each run looks it up."""
        server = self._server
        fix = FollowedFix(document, request) if request.kind is Kind.FIX else None

        async def make() -> View:
            source = server.document(request.uri)
            if fix:
                return fix.view(source)
            if request.kind is Kind.PASSES and request.passes in built_in_passes():
                return pass_view(source, request)
            compilation = Compilation.of(source, request.function, request.configuration)
            return await compiling(server, compilation, partial(compiled_view, request=request))

        return make

    def _schedule(self, preview: _Preview, is_stale: bool = True) -> None:
        preview.stop()
        if source := self._server.documents.get(preview.request.uri):
            preview.refresh = asyncio.ensure_future(self._keep_fresh(preview, source, is_stale))

    async def _keep_fresh(self, preview: _Preview, source: Document, is_stale: bool) -> None:
        """Until the next edit. A rebuilt LLVM makes a preview stale too."""
        while True:
            llvm = source.background.llvm
            if is_stale:
                await self._refresh(preview)
            await asyncio.sleep(_WATCH_SECONDS)
            is_stale = source.background.llvm != llvm

    async def _refresh(self, preview: _Preview) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        try:
            self._server.viewer.update(preview.page, await preview.make())
        except Cancelled:
            self._show_instead(preview, "Cancelled. The next edit starts it again.")
        except TransformError as error:
            self._show_instead(preview, f"No preview: {error}")
        except Exception as error:
            _log.exception("a preview could not be made")
            self._show_instead(preview, f"No preview, through a bug in amdgpu-ls: {error!r}")

    def _show_instead(self, preview: _Preview, message: str) -> None:
        """A stale result is never left standing."""
        old = preview.page.view
        text = as_comment(message, preview.page.uri)
        left = None if old.left is None else text
        self._server.viewer.update(preview.page, old._replace(text=text, left=left, alone=None, notes=()))

    def _forget(self, page_id: str) -> None:
        if preview := self._previews.pop(page_id, None):
            preview.stop()

    def _at(self, uri: str) -> _Preview | None:
        page = self._server.viewer.page_at(uri)
        return self._previews.get(page.id) if page else None
