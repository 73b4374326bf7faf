"""Folding ranges."""

from lsprotocol import types

from amdgpu_ls.ide.folding import folds
from amdgpu_ls.server.server import Server


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
    def on_folding_range(params: types.FoldingRangeParams) -> list[types.FoldingRange]:
        sections = server.document(params.text_document.uri).source.sections
        return [
            types.FoldingRange(line, last, kind=types.FoldingRangeKind.Comment if is_comment else None)
            for line, last, is_comment in folds(sections)
        ]
