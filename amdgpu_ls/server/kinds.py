"""Kinds of symbol and completion that the client can show. Unless it lists more, it knows LSP 1.0's."""

from typing import TypeVar

from lsprotocol.types import CompletionItemKind, SymbolKind

from amdgpu_ls.server.connection import Connection

Key = TypeVar("Key")
Kind = TypeVar("Kind", SymbolKind, CompletionItemKind)

_OLDER_SYMBOLS = {SymbolKind.Key: SymbolKind.Field, SymbolKind.Struct: SymbolKind.Class}
_OLDER_COMPLETIONS = {
    CompletionItemKind.Operator: CompletionItemKind.Method,
    CompletionItemKind.EnumMember: CompletionItemKind.Value,
}


def symbol_kinds(server: Connection, request: str, wanted: dict[Key, SymbolKind]) -> dict[Key, SymbolKind]:
    """`request` is the path of its capabilities."""
    return _announced(server, f"{request}.symbol_kind", wanted, _OLDER_SYMBOLS)


def completion_kinds(
    server: Connection, wanted: dict[Key, CompletionItemKind]
) -> dict[Key, CompletionItemKind]:
    return _announced(server, "text_document.completion.completion_item_kind", wanted, _OLDER_COMPLETIONS)


def _announced(
    server: Connection, capability: str, wanted: dict[Key, Kind], older: dict[Kind, Kind]
) -> dict[Key, Kind]:
    listed = server.client_has(f"{capability}.value_set") or ()
    return {key: kind if kind in listed else older.get(kind, kind) for key, kind in wanted.items()}
