"""Shows read-only texts in the editor: as virtual documents where it has them, else as temporary files."""

import re
import sys
import tempfile
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types

from amdgpu_ls.llvm.programs.reaper import guarded
from amdgpu_ls.server.connection import Connection
from amdgpu_ls.server.uris import SCHEME
from amdgpu_ls.text.diff import first_difference
from amdgpu_ls.workspace.previews.view import View

SHOW_DIFF = "amdgpu-ls/showDiff"
_FOLDER_PREFIX = "amdgpu-ls-preview-"
_PLACE = re.compile(rf"(?:^{SCHEME}:|/{_FOLDER_PREFIX}\w+)(?:/apply)?/(\d+)/(before/)?[^/]*$")
_MOST_PAGES = 100
_LONGEST_NAME = 80
_READ_ONLY = 0o444


@dataclass
class Page:
    number: int
    stem: str
    view: View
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
        self._numbers = count(1)
        self._folder: Path | None = None
        self._files: dict[str, Path] = {}
        self._cleanup = ExitStack()

    @property
    def is_virtual(self) -> bool:
        return self._server.client_has("workspace.text_document_content") is not None

    @property
    def shows_diffs(self) -> bool:
        return self._server.client_understands("showDiff")

    def show(self, key: Hashable, name: str, view: View, source_uri: str = "") -> Page:
        """One key is one page. A view with `edits` needs the URI of the document that they change."""
        page = self._pages.get(key) or Page(next(self._numbers), _stem(name, view.title), view)
        self._pages[key] = page
        self._pages.move_to_end(key)
        if len(self._pages) > _MOST_PAGES:
            self._pages.popitem(last=False)
        page.uri = page.left_uri = ""
        self.update(page, view)
        line = first_difference(view.left or view.text, page.texts[page.uri]) if view.alone is None else 0
        if self.shows_diffs and view.left is not None:
            sides = {"left": page.left_uri or source_uri, "right": page.uri}
            details = {"title": f"{name}: {view.title}", "line": line, "canApply": view.edits is not None}
            self._server.protocol.notify(SHOW_DIFF, sides | details)
        else:
            self._server.show_document(page.uri, types.Position(line, 0))
        return page

    def update(self, page: Page, view: View) -> None:
        """The page keeps its URIs."""
        page.view = view
        suffix, text = view.alone if view.alone and not self.shows_diffs else (view.suffix, view.text)
        area = "apply/" if view.edits is not None else ""
        page.uri = page.uri or self._uri(f"{area}{page.number}/{page.stem}{suffix}")
        self._store(page, page.uri, text)
        if self.shows_diffs and view.left is not None and view.edits is None:
            left_suffix = ".ll" if view.left.startswith("define") else suffix
            page.left_uri = page.left_uri or self._uri(f"{page.number}/before/{page.stem}{left_suffix}")
            self._store(page, page.left_uri, view.left)

    def page_at(self, uri: str) -> Page | None:
        """Editors spell a URI in their own way."""
        place = _PLACE.search(unquote(uri))
        return next((page for page in self._pages.values() if place and page.number == int(place[1])), None)

    def text_at(self, uri: str) -> str | None:
        page = self.page_at(uri)
        return page.texts.get(page.left_uri if is_left(uri) else page.uri) if page else None

    def close(self) -> None:
        self._cleanup.close()

    def _uri(self, path: str) -> str:
        if self.is_virtual:
            return f"{SCHEME}:/{path}"
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX))
            self._cleanup.enter_context(guarded(str(self._folder)))
        file = self._folder / path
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


def _stem(name: str, title: str) -> str:
    words = re.sub(r"[^\w.-]+", "-", f"{Path(name).stem}.{title}", flags=re.ASCII)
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
