"""Settings, from the command line, then `initializationOptions`, then `workspace/configuration`."""

from typing import Any

from lsprotocol import types

from amdgpu_ls.server.server import NAME, Server
from amdgpu_ls.workspace.settings import Settings, SettingsError


def register(server: Server) -> None:
    initial = server.settings

    def use(values: Any) -> None:
        settings = _with(server, initial, values)
        if settings != server.settings:
            server.settings = settings
            for document in server.documents.values():
                document.use_settings(settings)
                server.changed(document)
            if server.client_has("workspace.inlay_hint.refresh_support"):
                server.workspace_inlay_hint_refresh(None)

    async def ask() -> Any:
        request = types.ConfigurationParams([types.ConfigurationItem(section=NAME)])
        return next(iter(await server.workspace_configuration_async(request)), None)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        nonlocal initial
        initial = server.settings = _with(server, initial, params.initialization_options)

    @server.feature(types.INITIALIZED)
    async def initialized(_params: types.InitializedParams) -> None:
        for listener in server.on_initialized:
            listener()
        if server.client_has("workspace.configuration"):
            use(await ask())

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    async def did_change(params: types.DidChangeConfigurationParams) -> None:
        pulled = await ask() if server.client_has("workspace.configuration") else None
        use(pulled or params.settings)


def _with(server: Server, settings: Settings, values: Any) -> Settings:
    """One wrong value costs a warning, and the others still count."""
    values = values.get(NAME, values) if isinstance(values, dict) else None
    for key, value in values.items() if isinstance(values, dict) else ():
        try:
            settings = settings.updated({key: value})
        except SettingsError as error:
            server.warn(str(error))
    return settings
