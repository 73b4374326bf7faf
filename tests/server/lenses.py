"""Reads and clicks lenses, as an editor does."""

from pathlib import Path
from urllib.parse import unquote, urlparse

from lsprotocol import types


async def lenses(file, name):
    """The resolved lenses with the command `amdgpu-ls.NAME`."""
    listed = await file.client.text_document_code_lens_async(types.CodeLensParams(file.id))
    resolved = [each if each.command else await file.client.code_lens_resolve_async(each) for each in listed]
    return [each for each in resolved if each.command.command == f"amdgpu-ls.{name}"]


async def titles(file, name):
    return [each.command.title for each in await lenses(file, name)]


async def click(file, name, nth=0):
    command = (await lenses(file, name))[nth].command
    return await execute(file, name, *command.arguments)


async def execute(file, name, argument=None):
    params = types.ExecuteCommandParams(f"amdgpu-ls.{name}", [argument or {"uri": file.uri, "line": 0}])
    return await file.client.workspace_execute_command_async(params)


def shown(answer):
    """The text of the temporary file that a command showed."""
    return Path(unquote(urlparse(answer["uri"]).path)).read_text()
