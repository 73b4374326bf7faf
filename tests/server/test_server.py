"""The protocol's basics, through the real server."""

from lsprotocol import types

from tests.support.editor import eventually
from tests.support.snippets import mir


async def test_a_clean_file_gets_an_empty_list_on_open(editor):
    assert await editor.open(mir("S_ENDPGM 0")).diagnostics() == []


async def test_closing_clears_the_list(editor):
    file = editor.open(mir("S_ENDPGM 0"))
    await file.diagnostics()
    file.close()
    await eventually(lambda: editor.published[file.uri].version is None)
    assert list(editor.published[file.uri].diagnostics) == []


def test_changes_are_incremental(editor):
    assert editor.capabilities.text_document_sync.change == types.TextDocumentSyncKind.Incremental
