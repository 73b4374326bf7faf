"""Code lenses. Features add theirs to `server.lens_sources`; listing them parses no function."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.server.answers import verbatim
from amdgpu_ls.server.lenses import Lens, command_at
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.viewer import is_preview
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.documents.document import Document

_KIND = "source.lens"


def register(server: Server) -> None:
    def lenses(document: Document, lines: range) -> Iterator[Lens]:
        for source in () if is_preview(document.name) else server.lens_sources:
            yield from source(document, lines)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensOptions(resolve_provider=True))
    def on_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        document = server.document(params.text_document.uri)
        with bulk_work():
            found = sorted(lenses(document, range(len(document.buffer.lines))), key=lambda lens: lens.line)
            return [verbatim(**_as_json(document, lens)) for lens in found]

    @server.feature(types.CODE_LENS_RESOLVE)
    def on_resolve(asked: types.CodeLens) -> types.CodeLens:
        data, line = asked.data if isinstance(asked.data, dict) else {}, asked.range.start.line
        document = server.documents.get(data.get("uri", ""))
        for lens in lenses(document, range(line, line + 1)) if document else ():
            if document and lens.command == data.get("command"):
                with bulk_work():
                    return types.CodeLens(asked.range, command_at(document, lens))
        return types.CodeLens(asked.range, asked.command or types.Command("", ""))

    def actions(document: Document, span: Span) -> Iterator[types.CodeAction]:
        """The same commands, for editors that show no lenses."""
        for lens in lenses(document, range(span.line, span.line + 1)):
            command = command_at(document, lens._replace(title=lens.action))
            yield types.CodeAction(lens.action, _KIND, command=command)

    server.action_sources.append(actions)


def _as_json(document: Document, lens: Lens) -> dict[str, Any]:
    start = {"line": lens.line, "character": 0}
    place = {"range": {"start": start, "end": start}}
    if not isinstance(lens.title, str):
        return place | {"data": {"uri": document.name, "command": lens.command}}
    arguments = [{"uri": document.name, "line": lens.line}]
    return place | {"command": {"title": lens.title, "command": lens.command, "arguments": arguments}}
