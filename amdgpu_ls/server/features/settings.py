"""Settings, from the command line, then `initializationOptions`, then `workspace/configuration`.

A document's project fills in what they leave open.
"""

import asyncio
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path

from amdgpu_ls.server.server import NAME, Server
from amdgpu_ls.workspace.project import ProjectError, editor_settings_for
from amdgpu_ls.workspace.settings import Settings, SettingsError

_WATCH_SECONDS = 1.0


def register(server: Server) -> None:
    initial = server.settings
    warned: set[str] = set()
    tasks: list[asyncio.Task[None]] = []  # the loop keeps no hold on a task

    def use(values: Any) -> None:
        server.settings = _with(server, initial, values)
        refresh()

    def refresh() -> None:
        """Gives each document its settings. A project's file that is wrong costs one warning."""
        nonlocal warned
        wanted = {document: document_settings(server, uri) for uri, document in server.documents.items()}
        errors = {error for _, error in wanted.values() if error}
        for error in sorted(errors - warned):
            server.warn(error)
        warned = errors
        stale = [document for document, (settings, _) in wanted.items() if settings != document.settings]
        for document in stale:
            document.use_settings(wanted[document][0])
            server.changed(document)
        if stale and server.client_has("workspace.inlay_hint.refresh_support"):
            server.workspace_inlay_hint_refresh(None)

    async def watch_projects() -> None:
        """Not every client can watch files, and few can watch those above its workspace."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            refresh()

    async def ask() -> Any:
        request = types.ConfigurationParams([types.ConfigurationItem(section=NAME)])
        return next(iter(await server.workspace_configuration_async(request)), None)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        nonlocal initial
        initial = server.settings = _with(server, initial, params.initialization_options)

    @server.feature(types.INITIALIZED)
    async def initialized(_params: types.InitializedParams) -> None:
        tasks.append(asyncio.ensure_future(watch_projects()))
        for listener in server.on_initialized:
            listener()
        if server.client_has("workspace.configuration"):
            use(await ask())

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    async def did_change(params: types.DidChangeConfigurationParams) -> None:
        pulled = await ask() if server.client_has("workspace.configuration") else None
        use(pulled or params.settings)


def document_settings(server: Server, uri: str) -> tuple[Settings, str]:
    """And what is wrong with its project's settings, which then do not count."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    try:
        return editor_settings_for(path, server.settings) if path else server.settings, ""
    except ProjectError as error:
        return server.settings, str(error)


def _with(server: Server, settings: Settings, values: Any) -> Settings:
    """One wrong value costs a warning, and the others still count."""
    values = values.get(NAME, values) if isinstance(values, dict) else None
    for key, value in values.items() if isinstance(values, dict) else ():
        try:
            settings = settings.updated({key: value})
        except SettingsError as error:
            server.warn(str(error))
    return settings
