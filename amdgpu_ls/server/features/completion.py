"""Completion."""

import re
from itertools import count
from typing import Any

from lsprotocol import types

from amdgpu_ls.ide.completion import Item, complete
from amdgpu_ls.ide.completion.offer import Blank, Category, Text
from amdgpu_ls.server.answers import verbatim
from amdgpu_ls.server.kinds import completion_kinds
from amdgpu_ls.server.server import Server
from amdgpu_ls.workspace.documents.refused_document import RefusedDocument

_KINDS = {
    Category.OPCODE: types.CompletionItemKind.Operator,
    Category.VALUE: types.CompletionItemKind.Variable,
    Category.BLOCK: types.CompletionItemKind.Reference,
    Category.FUNCTION: types.CompletionItemKind.Function,
    Category.TYPE: types.CompletionItemKind.Class,
    Category.KEY: types.CompletionItemKind.Property,
    Category.KEYWORD: types.CompletionItemKind.Keyword,
    Category.CHOICE: types.CompletionItemKind.EnumMember,
}
_SNIPPET_SYNTAX = re.compile(r"[$}\\]")


def register(server: Server) -> None:
    options = types.CompletionOptions(trigger_characters=list("%$@!#.:=("))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, options)
    def on_completion(params: types.CompletionParams) -> Any:
        document = server.document(params.text_document.uri)
        cursor = server.cursor(document.name, params.position)
        if isinstance(document, RefusedDocument) or (found := complete(cursor)) is None:
            return types.CompletionList(is_incomplete=False, items=[])
        typed = server.json_range(document, found.replaced)
        has_snippets = server.client_has("text_document.completion.completion_item.snippet_support")
        kinds = completion_kinds(server, _KINDS)
        items = [
            _item(item, kinds[item.category], rank, typed, has_snippets)
            for rank, item in enumerate(found.items)
        ]
        return verbatim(isIncomplete=found.is_partial, items=items)


def _item(
    item: Item, kind: types.CompletionItemKind, rank: int, typed: object, has_snippets: bool
) -> dict[str, object]:
    is_snippet = has_snippets and any(isinstance(part, Blank) for part in item.text)
    fields = {
        "label": item.name,
        "kind": kind,
        "detail": item.detail,
        "sortText": f"{rank:03}",
        "textEdit": {"range": typed, "newText": _snippet(item.text) if is_snippet else _plain(item.text)},
        "insertTextFormat": is_snippet and types.InsertTextFormat.Snippet,
    }
    return {key: value for key, value in fields.items() if value}


def _plain(text: Text) -> str:
    return "".join(part.text if isinstance(part, Blank) else part for part in text)


def _snippet(text: Text) -> str:
    stops = count(1)
    return "".join(
        f"${{{next(stops)}:{part.text}}}"
        if isinstance(part, Blank)
        else _SNIPPET_SYNTAX.sub(r"\\\g<0>", part)
        for part in text
    )
