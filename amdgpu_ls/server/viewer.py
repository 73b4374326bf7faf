"""Shows read-only texts in the editor: as virtual documents where it has them, else as temporary files."""

import re
import sys
import tempfile
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path, PurePosixPath
from secrets import token_hex
from urllib.parse import unquote

from lsprotocol import types

from amdgpu_ls.llvm.programs.reaper import guarded
from amdgpu_ls.server.connection import Connection
from amdgpu_ls.server.uris import SCHEME
from amdgpu_ls.workspace.previews.first_change import opening_line
from amdgpu_ls.workspace.previews.view import View

SHOW_DIFF = "amdgpu-ls/showDiff"
RETITLE_DIFF = "amdgpu-ls/retitleDiff"
ENDED = "This preview is stale: the server has restarted, or newer ones took its place. Open it again."
_FOLDER_PREFIX = "amdgpu-ls-preview-"
_PLACE = re.compile(rf"(?:^{SCHEME}:|/{_FOLDER_PREFIX}\w+)(?:/apply)?/((?:\w+-)?\d+)/(before/)?[^/]*$")
_MOST_PAGES = 100
_LONGEST_NAME = 80
_READ_ONLY = 0o444


@dataclass
class Page:
    id: str
    name: str
    """Of its source."""
    view: View
    source_uri: str = ""
    is_snapshot: bool = False
    """It was made once, and goes stale when its source changes."""
    uri: str = ""
    left_uri: str = ""
    texts: dict[str, str] = field(default_factory=dict)
    """By URI."""


def is_preview(uri: str) -> bool:
    """Also for a page of an earlier run, which an editor may have kept open."""
    return bool(_PLACE.search(unquote(uri)))


class Viewer:
    def __init__(self, server: Connection) -> None:
        self._server = server
        self._pages: OrderedDict[Hashable, Page] = OrderedDict()
        run = token_hex(4)  # an editor keeps pages open across a restart, and none may pass for a new one
        self._ids = (f"{run}-{number}" for number in count(1))
        self._files: dict[str, Path] = {}
        self._cleanup = ExitStack()

    @property
    def is_virtual(self) -> bool:
        return self._server.client_has("workspace.text_document_content") is not None

    @property
    def shows_diffs(self) -> bool:
        return self._server.client_understands("showDiff")

    def show(
        self, key: Hashable, name: str, view: View, source_uri: str = "", *, follows: bool = False
    ) -> Page:
        """One key is one page. It `follows` its source if the caller keeps it up to date."""
        page = self._pages.get(key) or Page(next(self._ids), name, view, source_uri)
        page.view, page.is_snapshot = view, not follows
        self._pages[key] = page
        self._pages.move_to_end(key)
        if len(self._pages) > _MOST_PAGES:
            self.mark_stale(self._pages.popitem(last=False)[1], ENDED)
        page.uri = page.left_uri = ""
        self.update(page, view)
        line = opening_line(view) if self.shows_diffs or view.alone is None else 0
        if self.shows_diffs and view.left is not None:
            sides = {"left": page.left_uri or source_uri, "right": page.uri}
            details = {"title": f"{name}: {view.title}", "line": line, "canApply": view.edits is not None}
            self._server.protocol.notify(SHOW_DIFF, sides | details)
        else:
            self._server.show_document(page.uri, types.Position(line, 0))
        return page

    def update(self, page: Page, view: View) -> None:
        """The page keeps its URIs."""
        if self.shows_diffs and page.left_uri and view.title != page.view.title:
            self._server.protocol.notify(
                RETITLE_DIFF, {"right": page.uri, "title": f"{page.name}: {view.title}"}
            )
        page.view, stem = view, _stem(page.name, view.title)
        suffix, text = view.alone if view.alone and not self.shows_diffs else (view.suffix, view.text)
        area = "apply/" if view.edits is not None else ""
        page.uri = page.uri or self._uri(f"{area}{page.id}/{stem}{suffix}")
        self._store(page, page.uri, text)
        if self.shows_diffs and view.left is not None and view.edits is None:
            left_suffix = ".ll" if view.left.startswith("define") else suffix
            page.left_uri = page.left_uri or self._uri(f"{page.id}/before/{stem}{left_suffix}")
            self._store(page, page.left_uri, view.left)

    def mark_stale(self, page: Page, message: str) -> None:
        """It stays readable, below the message, until the next update."""
        page.view = page.view._replace(notes=())
        line = as_comment(message, page.uri)
        self._store(page, page.uri, line + page.texts[page.uri].removeprefix(line))

    def outdate_snapshots(self, source_uri: str) -> None:
        for page in self._pages.values():
            if page.is_snapshot and page.source_uri == source_uri:
                page.is_snapshot = False
                self.mark_stale(
                    page, "This is stale: its source or the settings have changed. Open it again."
                )

    def page_at(self, uri: str) -> Page | None:
        """Editors spell a URI in their own way."""
        place = _PLACE.search(unquote(uri))
        return next((page for page in self._pages.values() if place and page.id == place[1]), None)

    def text_at(self, uri: str) -> str:
        page = self.page_at(uri)
        text = page.texts.get(page.left_uri if is_left(uri) else page.uri) if page else None
        if text is not None:
            return text
        return "" if is_left(uri) else as_comment(ENDED, uri)

    @cached_property
    def folder(self) -> Path:
        """For temporary files. It is removed at exit."""
        folder = tempfile.mkdtemp(prefix=_FOLDER_PREFIX)
        self._cleanup.enter_context(guarded(folder))
        return Path(folder)

    def close(self) -> None:
        self._cleanup.close()

    def _uri(self, path: str) -> str:
        if self.is_virtual:
            return f"{SCHEME}:/{path}"
        file = self.folder / path
        self._files[file.as_uri()] = file
        return file.as_uri()

    def _store(self, page: Page, uri: str, text: str) -> None:
        old, page.texts[uri] = page.texts.get(uri), text
        if file := self._files.get(uri):
            if old != text or not file.exists():
                _write_read_only(file, text)
        elif old not in (None, text):
            self._server.workspace_text_document_content_refresh(types.TextDocumentContentRefreshParams(uri))


def is_left(uri: str) -> bool:
    place = _PLACE.search(unquote(uri))
    return bool(place and place[2])


def as_comment(message: str, uri: str) -> str:
    """A line for the page at `uri`."""
    sign = ";" if PurePosixPath(uri).suffix in (".ll", ".s") else "#"
    return f"{sign} {' '.join(message.splitlines())}\n"


def _stem(name: str, title: str) -> str:
    """Without what follows a colon in the title, which may change while the URI stays."""
    words = re.sub(r"[^\w.-]+", "-", f"{Path(name).stem}.{title.partition(': ')[0]}", flags=re.ASCII)
    return words[:_LONGEST_NAME].strip(".-") or "preview"


def _write_read_only(file: Path, text: str) -> None:
    """An editor that watches the file never sees half of it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(".draft")
    draft.write_bytes(text.encode("utf-8", "replace"))
    draft.chmod(_READ_ONLY)
    if sys.platform == "win32" and file.exists():
        file.chmod(0o644)
    draft.replace(file)
