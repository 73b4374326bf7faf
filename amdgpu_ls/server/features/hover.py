"""Hover."""

from lsprotocol import types

from amdgpu_ls.ide.hovers import hover
from amdgpu_ls.server.markup import markup
from amdgpu_ls.server.server import Server


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def on_hover(params: types.HoverParams) -> types.Hover | None:
        uri = params.text_document.uri
        cursor = server.cursor(uri, params.position)
        first = (source(server.document(uri), cursor) for source in server.leading_hover_sources)
        parts = [*filter(None, first), *hover(cursor)]
        more = (source(server.document(uri), params.position.line) for source in server.hover_sources)
        parts += filter(None, more)
        kinds = server.client_has("text_document.hover.content_format")
        return types.Hover(markup(parts, uri, kinds)) if parts else None
