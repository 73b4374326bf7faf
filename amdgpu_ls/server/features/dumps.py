"""A function of a pass dump, beside its dump before."""

from collections.abc import Iterator
from typing import Any

from amdgpu_ls.llvm.codegen.renumbering import numbered_like
from amdgpu_ls.model.dump import Printing
from amdgpu_ls.server.arguments import function_of
from amdgpu_ls.server.lenses import Lens
from amdgpu_ls.server.server import Server
from amdgpu_ls.text.diff import unified
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.dump_document import DumpDocument
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.previews.view import View

DIFF_DUMP = "amdgpu-ls.diffDump"


def register(server: Server) -> None:
    @server.command(DIFF_DUMP)
    def on_diff(*arguments: Any) -> dict[str, str] | None:
        document, section = function_of(server, arguments)
        printing = document.dumps.printings[section] if isinstance(document, DumpDocument) else None
        if not printing or not printing.previous:
            server.inform(f"there is no earlier dump of `{section.name}`")
        elif printing.is_unchanged:
            server.inform(f"`{section.name}` is the same {printing.label} as {printing.previous.label}")
        else:
            key = DIFF_DUMP, document.name, section.start
            view = _view(printing.previous, printing)
            page = server.viewer.show(key, f"{section.name}.dump", view, document.name)
            return {"uri": page.uri}
        return None

    server.lens_sources.append(_lenses)


def _lenses(document: Document, lines: range) -> Iterator[Lens]:
    if isinstance(document, DumpDocument):
        for section in own_functions(document, lines):
            if (printing := document.dumps.printings[section]).previous:
                title = "Unchanged" if printing.is_unchanged else "Diff against the dump before"
                yield Lens(section.start, DIFF_DUMP, title, "Diff against the dump before")


def _view(before: Printing, after: Printing) -> View:
    old, new = before.section.plain_text, after.section.plain_text
    old = numbered_like(old, new) if after.section.is_ir and before.section.is_ir else old
    alone = ".diff", unified(old, new, before.label, after.label)
    return View(after.label, ".ll" if after.section.is_ir else ".dump", new, old, alone)
