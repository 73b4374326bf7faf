"""Drives the real server over stdio, as an editor does."""

import asyncio
import sys
from contextlib import asynccontextmanager
from itertools import count

import pytest_asyncio
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from amdgpu_ls.text.buffer import Buffer
from amdgpu_ls.text.encoding import Encoding
from amdgpu_ls.text.span import Position

_PATIENCE_SECONDS = 60
_numbers = count()


class File:
    """An open document, with the editor's own copy of its text."""

    def __init__(self, editor, uri, text):
        self.client, self.encoding = editor.client, editor.encoding
        self.uri, self.version = uri, 1
        self.buffer = Buffer(text)
        self.id = types.TextDocumentIdentifier(uri)
        self._published = editor.published

    @property
    def text(self):
        return self.buffer.text()

    def range_of(self, needle, nth=0):
        """Where a piece of one line stands."""
        places = [
            (number, column)
            for number, line in enumerate(self.buffer.lines)
            for column in range(len(line))
            if line.startswith(needle, column)
        ]
        line, column = places[nth]
        ends = (
            self.buffer.encode(Position(line, at), self.encoding) for at in (column, column + len(needle))
        )
        return types.Range(*(types.Position(*end) for end in ends))

    def at(self, needle, nth=0):
        """Its start, or where a `‸` in it stands."""
        before = needle.partition("‸")[0] if "‸" in needle else ""
        start = self.range_of(needle.replace("‸", ""), nth).start
        return types.Position(start.line, start.character + self.encoding.units(before))

    def change(self, where, text):
        start, end = (Position(at.line, at.character) for at in (where.start, where.end))
        self.buffer.apply_change(start, end, text, self.encoding)
        self.version += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri),
                [types.TextDocumentContentChangePartial(where, text)],
            )
        )

    def replace(self, needle, text, nth=0):
        self.change(self.range_of(needle, nth), text)

    def apply(self, edit):
        edits = edit.changes[self.uri] if edit.changes else edit.document_changes[0].edits
        for each in sorted(edits, key=lambda e: (e.range.start.line, e.range.start.character))[::-1]:
            self.change(each.range, each.new_text)

    async def diagnostics(self, until=lambda found: True):
        """The latest list for the current version, once it satisfies `until`."""

        def current():
            latest = self._published.get(self.uri)
            return latest and latest.version == self.version and until(list(latest.diagnostics))

        await eventually(current)
        return list(self._published[self.uri].diagnostics)

    async def hover(self, needle, nth=0):
        answer = await self.client.text_document_hover_async(types.HoverParams(self.id, self.at(needle, nth)))
        return answer.contents.value if answer else ""

    async def hints(self):
        whole = types.Range(types.Position(0, 0), types.Position(len(self.buffer.lines), 0))
        return await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.id, whole))

    async def actions(self, needle, nth=0, only=None):
        params = types.CodeActionParams(
            self.id, self.range_of(needle, nth), types.CodeActionContext([], only)
        )
        return await self.client.text_document_code_action_async(params)

    def close(self):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))


class Editor:
    def __init__(self, client):
        self.client = client
        self.encoding = Encoding.UTF16
        self.capabilities = None
        self.published = {}
        client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self._take_diagnostics

    def _take_diagnostics(self, params):
        self.published[params.uri] = params

    def open(self, text, language_id=None, uri=None):
        is_mir = "\nbody:" in text
        uri = uri or f"file:///project/{next(_numbers)}.{'mir' if is_mir else 'll'}"
        item = types.TextDocumentItem(uri, language_id or ("llvm-mir" if is_mir else "llvm"), 1, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return File(self, uri, text)


async def eventually(condition):
    async with asyncio.timeout(_PATIENCE_SECONDS):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


def _read_actions_with_commands(converter):
    """lsprotocol takes a code action that carries a command for a bare command."""

    def read(given, _type):
        is_bare = isinstance(given.get("command"), str)
        return converter.structure(given, types.Command if is_bare else types.CodeAction)

    converter.register_structure_hook(types.Command | types.CodeAction, read)


@asynccontextmanager
async def start_editor(options=None, capabilities=None, prepare=None, **initialize):
    """A server of its own. `prepare(client)` may add handlers before it is initialised."""
    client = await ClientServerConfig([sys.executable, "-m", "amdgpu_ls", "--stdio"]).start()
    _read_actions_with_commands(client.protocol._converter)
    editor = Editor(client)
    if prepare:
        prepare(client)
    params = types.InitializeParams(
        capabilities or client_capabilities("visual-studio-code"),
        initialization_options={"llvm": "none", **(options or {})},
        **initialize,
    )
    editor.capabilities = (await client.initialize_session(params)).capabilities
    editor.encoding = Encoding(editor.capabilities.position_encoding)
    try:
        yield editor
    finally:
        await client.shutdown_session()
        await client.stop()


@pytest_asyncio.fixture(scope="session")
async def editor():
    """One server with no LLVM, shared by the tests that change no setting."""
    async with start_editor() as running:
        yield running
