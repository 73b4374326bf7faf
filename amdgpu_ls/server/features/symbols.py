"""The outline, and symbols across the workspace."""

from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.ide.dump_outline import Heading, dump_outline
from amdgpu_ls.ide.filtering import best_matches
from amdgpu_ls.ide.outline import Item, Shape, blocks_of, outline
from amdgpu_ls.server.answers import verbatim
from amdgpu_ls.server.kinds import symbol_kinds
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.threads import in_thread
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.dump_document import DumpDocument
from amdgpu_ls.workspace.files.symbol_index import Entry, SymbolIndex

_KINDS = {
    Shape.FUNCTION: types.SymbolKind.Function,
    Shape.BLOCK: types.SymbolKind.Key,
    Shape.VARIABLE: types.SymbolKind.Variable,
    Shape.TYPE: types.SymbolKind.Struct,
}
Kinds = dict[Shape, types.SymbolKind]
_PASS_KIND = types.SymbolKind.Namespace
_MOST_SYMBOLS = 500
_PATIENCE_SECONDS = 2.0


def register(server: Server) -> None:
    index = SymbolIndex()

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def on_outline(
        params: types.DocumentSymbolParams,
    ) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
        document = server.document(params.text_document.uri)
        kinds = symbol_kinds(server, "text_document.document_symbol", _KINDS)
        with bulk_work():
            nests = server.client_has("text_document.document_symbol.hierarchical_document_symbol_support")
            if isinstance(document, DumpDocument):
                shape = _nested_pass if nests else _flat_pass
                return [
                    each
                    for heading in dump_outline(document.dumps)
                    for each in shape(server, kinds, document, heading)
                ]
            items = list(outline(document.source.sections))
            if nests:
                return [
                    verbatim(**_nested(server, kinds, document, section, item)) for section, item in items
                ]
            return [
                _flat(server, kinds, document, section, each)
                for section, item in items
                for each in (item, *blocks_of(section))
            ]

    @server.feature(types.WORKSPACE_SYMBOL)
    async def on_workspace_symbol(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        query = params.query.strip().lstrip("@%")
        index.refresh(server.folders, server.encoding)
        kinds = symbol_kinds(server, "workspace.symbol", _KINDS)
        open_paths = {to_fs_path(uri) for uri in server.documents}
        saved = await in_thread(lambda: index.search(query, open_paths, _MOST_SYMBOLS, _PATIENCE_SECONDS))
        opened = [
            (each, *item) for each in server.documents.values() for item in outline(each.source.sections)
        ]
        best = best_matches([item.name for *_, item in opened], query, _MOST_SYMBOLS)
        return [
            *(_flat(server, kinds, *opened[at]) for at in best),
            *(_saved(kinds, each) for each in saved),
        ][:_MOST_SYMBOLS]


def _nested(
    server: Server, kinds: Kinds, document: Document, section: Section, item: Item
) -> dict[str, object]:
    def symbol(each: Item) -> dict[str, object]:
        whole = server.json_range(document, section.to_file(each.span))
        name = server.json_range(document, section.to_file(each.name_span))
        return {"name": each.name, "kind": kinds[each.shape].value, "range": whole, "selectionRange": name}

    return symbol(item) | {"detail": item.detail, "children": [symbol(block) for block in blocks_of(section)]}


def _flat(
    server: Server, kinds: Kinds, document: Document, section: Section, item: Item
) -> types.SymbolInformation:
    location = types.Location(document.name, server.lsp_range(document, section.to_file(item.name_span)))
    container = section.name if item.shape is Shape.BLOCK else None
    return types.SymbolInformation(location, item.name, kinds[item.shape], container_name=container)


def _nested_pass(server: Server, kinds: Kinds, document: Document, heading: Heading) -> list[Any]:
    functions = [_nested(server, kinds, document, section, item) for section, item in heading.items]
    if not heading.name:
        return [verbatim(**function) for function in functions]
    whole, name = (server.lsp_range(document, span) for span in (heading.span, heading.name_span))
    fields = {"name": heading.name, "detail": heading.detail, "kind": _PASS_KIND.value, "children": functions}
    return [verbatim(**fields, range=whole, selectionRange=name)]


def _flat_pass(server: Server, kinds: Kinds, document: Document, heading: Heading) -> list[Any]:
    functions = [_flat(server, kinds, document, section, item) for section, item in heading.items]
    for function in functions:
        function.container_name = heading.name or None
    location = types.Location(document.name, server.lsp_range(document, heading.name_span))
    return [types.SymbolInformation(location, heading.name, _PASS_KIND)] * bool(heading.name) + functions


def _saved(kinds: Kinds, entry: Entry) -> types.SymbolInformation:
    ends = (types.Position(entry.line, column) for column in (entry.column, entry.end_column))
    location = types.Location(entry.path.as_uri(), types.Range(*ends))
    return types.SymbolInformation(location, entry.name, kinds[entry.shape])
