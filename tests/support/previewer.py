"""An editor that takes part in previews: with virtual documents, with diffs too, or with neither."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import client_capabilities

from tests.support.editor import eventually, start_editor


class Previewer:
    def __init__(self):
        self.editor = None
        self.shown, self.diffs, self.refreshed, self.edits, self.progress = [], [], [], [], []
        self.messages, self.registered, self.titles, self.offered = [], [], [], []
        self.choice = None

    def prepare(self, client):
        def taking(box, answer=None):
            return lambda params: box.append(params) or answer

        client.protocol.fm.features.update(
            {
                types.WINDOW_SHOW_DOCUMENT: taking(self.shown, types.ShowDocumentResult(True)),
                types.WINDOW_SHOW_MESSAGE: taking(self.messages),
                types.WINDOW_SHOW_MESSAGE_REQUEST: self.choose_among,
                types.WORKSPACE_APPLY_EDIT: taking(self.edits, types.ApplyWorkspaceEditResult(True)),
                types.WORKSPACE_TEXT_DOCUMENT_CONTENT_REFRESH: taking(self.refreshed),
                types.CLIENT_REGISTER_CAPABILITY: taking(self.registered),
                types.PROGRESS: taking(self.progress),
                "amdgpu-ls/showDiff": taking(self.diffs),
                "amdgpu-ls/retitleDiff": taking(self.titles),
            }
        )

    def choose_among(self, params):
        self.offered = [item.title for item in params.actions]
        return params.actions[self.offered.index(self.choice)]

    async def execute(self, command, *arguments):
        params = types.ExecuteCommandParams(command, list(arguments))
        return await self.editor.client.workspace_execute_command_async(params)

    async def choose(self, file, needle, title):
        """Runs a code action's command, and gives the preview's URI."""
        (action,) = [each for each in await file.actions(needle) if each.title.startswith(title)]
        answer = await self.execute(action.command.command, *action.command.arguments)
        return answer and answer["uri"]

    async def read(self, uri):
        if uri.startswith("file:"):
            return Path(to_fs_path(uri)).read_bytes().decode()
        params = types.TextDocumentContentParams(uri)
        return (await self.editor.client.workspace_text_document_content_async(params)).text

    async def until_it_has(self, uri, needle):
        """A virtual document is read again only when the server asks for it."""
        async with asyncio.timeout(60):
            while True:
                if not uri.startswith("file:"):
                    await eventually(lambda: uri in [each.uri for each in self.refreshed])
                    self.refreshed[:] = [each for each in self.refreshed if each.uri != uri]
                if needle in (text := await self.read(uri)):
                    return text
                await asyncio.sleep(0.02)


@asynccontextmanager
async def previewer(kind, llvm="none"):
    capabilities = client_capabilities("neovim" if kind == "files" else "visual-studio-code")
    if kind == "files":
        capabilities.text_document.code_action.resolve_support = None
    else:
        capabilities.workspace.text_document_content = types.TextDocumentContentClientCapabilities(
            kind == "virtual"
        )
        capabilities.experimental = {"showDiff": kind == "diffs"}
    user = Previewer()
    async with start_editor({"llvm": str(llvm)}, capabilities, user.prepare) as user.editor:
        yield user
