"""Inlay hints."""

from collections.abc import Iterator

from lsprotocol import types

from amdgpu_ls.ide.hint_room import fitted
from amdgpu_ls.ide.hints import Hint, hints
from amdgpu_ls.server.server import Server
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.documents.document import Document


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    def on_inlay_hint(params: types.InlayHintParams) -> list[types.InlayHint]:
        document = server.document(params.text_document.uri)
        lines = range(params.range.start.line, params.range.end.line + 1)
        found = [
            types.InlayHint(
                server.lsp_position(document, hint.position),
                hint.label,
                kind=types.InlayHintKind.Parameter if hint.names_operand else types.InlayHintKind.Type,
                tooltip=hint.tooltip or None,
                padding_left=not hint.names_operand,
                padding_right=hint.names_operand,
            )
            for hint in fitted(_own_hints(document, lines))
        ]
        found += [hint for source in server.hint_sources for hint in source(document, lines)]
        return sorted(found, key=lambda hint: (hint.position.line, hint.position.character))


def _own_hints(document: Document, lines: range) -> Iterator[Hint]:
    """In the file's lines."""
    for section in document.source.sections_in(lines):
        if section.is_function:
            context = document.context(section)
            for hint in hints(context, section.code_lines_in(lines), document.settings.hints):
                line, column = hint.position
                yield hint._replace(position=Position(section.file_line(line), column))
