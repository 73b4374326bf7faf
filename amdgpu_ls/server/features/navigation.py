"""Definition, references and highlights."""

from lsprotocol import types

from amdgpu_ls.ide.names.symbol import Role
from amdgpu_ls.ide.navigation import definitions, highlights, references, source_definitions
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import in_source
from amdgpu_ls.text.span import Span

_HIGHLIGHTS = {
    Role.USE: types.DocumentHighlightKind.Read,
    Role.DEFINITION: types.DocumentHighlightKind.Write,
    Role.DECLARATION: types.DocumentHighlightKind.Text,
}


def register(server: Server) -> None:
    def locations(uri: str, spans: list[Span]) -> list[types.Location]:
        document = server.document(uri)
        return [types.Location(uri, server.lsp_range(document, span)) for span in spans]

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def on_definition(params: types.DefinitionParams) -> list[types.Location]:
        uri = params.text_document.uri
        cursor = server.cursor(uri, params.position)
        sources = [place for each in source_definitions(cursor) if (place := in_source(each, uri))]
        return sources[:1] or locations(uri, definitions(cursor))

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def on_references(params: types.ReferenceParams) -> list[types.Location]:
        uri, wants_all = params.text_document.uri, params.context.include_declaration
        found = references(server.cursor(uri, params.position))
        return locations(uri, [each.span for each in found if wants_all or each.occurrence.role is Role.USE])

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    def on_highlight(params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
        document = server.document(params.text_document.uri)
        return [
            types.DocumentHighlight(server.lsp_range(document, each.span), _HIGHLIGHTS[each.occurrence.role])
            for each in highlights(server.cursor(document.name, params.position))
        ]
