"""Settings, from the command line, then `initializationOptions`, then `workspace/configuration`.

A document's project fills in what they leave open.
"""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from amdgpu_ls.server.connection import NAME
from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import path_of
from amdgpu_ls.workspace.project import ProjectError, editor_settings_for
from amdgpu_ls.workspace.settings import Settings, SettingsError, setting_name, with_known_codes

_WATCH_SECONDS = 1.0
_PATIENCE_SECONDS = 2.0


def register(server: Server) -> None:
    follower = _Follower(server)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        follower.initial = server.settings = _with(server, server.settings, params.initialization_options)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        follower.start(follower.watch_projects())
        for listener in server.on_initialized:
            listener()
        if server.client_has("workspace.configuration"):
            server.settings_known.clear()
            asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, server.settings_known.set)
            follower.start(follower.pull())

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change(params: types.DidChangeConfigurationParams) -> None:
        if _ours(params.settings) or not server.client_has("workspace.configuration"):
            follower.use(params.settings)
        else:
            follower.start(follower.pull())


class _Follower:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.initial = server.settings
        self._tasks: set[asyncio.Task[None]] = set()  # the loop keeps no hold on a task
        self._warned: set[str] = set()
        self._changes = 0

    def start(self, work: Coroutine[object, object, None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def use(self, values: object) -> None:
        self._changes += 1
        self._server.settings = _with(self._server, self.initial, values)
        self._refresh()

    async def pull(self) -> None:
        """An answer that a later change has overtaken is dropped."""
        self._changes = asked_at = self._changes + 1
        request = types.ConfigurationParams([types.ConfigurationItem(section=NAME)])
        with suppress(JsonRpcException):
            answer = await self._server.workspace_configuration_async(request)
            if self._changes == asked_at:
                self.use(answer[0] if answer else None)
        self._server.settings_known.set()

    async def watch_projects(self) -> None:
        """Not every client can watch files, and few can watch those above its workspace."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            self._refresh()

    def _refresh(self) -> None:
        """Gives each document its settings. A project's file that is wrong costs one warning."""
        server = self._server
        wanted = {document: document_settings(server, uri) for uri, document in server.documents.items()}
        errors = {error for _, error in wanted.values() if error}
        for error in sorted(errors - self._warned):
            server.warn(error)
        self._warned = errors
        stale = [document for document, (settings, _) in wanted.items() if settings != document.settings]
        for document in stale:
            document.use_settings(wanted[document][0])
            server.reconfigured(document)


def document_settings(server: Server, uri: str) -> tuple[Settings, str]:
    """And what is wrong with its project's settings. Only a wrong code leaves the others in force."""
    path = path_of(uri)
    try:
        return editor_settings_for(path, server.settings) if path else (server.settings, "")
    except ProjectError as error:
        return server.settings, str(error)


def _with(server: Server, settings: Settings, values: object) -> Settings:
    """One wrong value costs a warning, and the others still count."""
    known, mistakes = with_known_codes(_ours(values))
    for mistake in mistakes:
        server.warn(mistake)
    for key, value in known.items():
        try:
            settings = settings.updated({key: value})
        except SettingsError as error:
            server.warn(str(error))
    return settings


def _ours(values: object) -> dict[str, Any]:
    """Clients send the keys bare, under the server's name, or flat as in `amdgpu-ls.hints.laneModes`."""
    if not isinstance(values, dict):
        return {}
    if NAME in values:
        return _ours(values[NAME])
    found: dict[str, Any] = {}
    for key, value in values.items():
        name, _, inner = key.removeprefix(f"{NAME}.").partition(".")
        if name == "hints" and inner and isinstance(found.setdefault(name, {}), dict):
            found[name][inner] = value
        elif setting_name(name) in vars(Settings()) and not inner:
            found[name] = value
    return found
