"""Inlay hints."""

from collections.abc import Iterator

from lsprotocol import types

from amdgpu_ls.ide.hints import hints
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.documents.document import Document


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    def on_inlay_hint(params: types.InlayHintParams) -> list[types.InlayHint]:
        document = server.document(params.text_document.uri)
        lines = range(params.range.start.line, params.range.end.line + 1)
        sections = [section for section in document.source.sections_in(lines) if section.is_function]
        found = [hint for section in sections for hint in _hints(server, document, section, lines)]
        found += [hint for source in server.hint_sources for hint in source(document, lines)]
        return sorted(found, key=lambda hint: (hint.position.line, hint.position.character))


def _hints(server: Server, document: Document, section: Section, lines: range) -> Iterator[types.InlayHint]:
    for hint in hints(document.context(section), section.code_lines_in(lines), document.settings.hints):
        position = Position(section.file_line(hint.position.line), hint.position.column)
        yield types.InlayHint(
            server.lsp_position(document, position),
            hint.label,
            kind=types.InlayHintKind.Parameter if hint.names_operand else types.InlayHintKind.Type,
            tooltip=hint.tooltip or None,
            padding_left=not hint.names_operand,
            padding_right=hint.names_operand,
        )
