"""Puts the server together. The features know the server, and only this knows the features."""

from amdgpu_ls.discovery import collect
from amdgpu_ls.server.server import Server
from amdgpu_ls.workspace.settings import Settings


def create_server(settings: Settings) -> Server:
    server = Server(settings)
    for register in collect("amdgpu_ls.server.features", "register"):
        register(server)
    return server
