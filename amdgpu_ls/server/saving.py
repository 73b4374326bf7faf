"""Gives the user a test that a command has made."""

from pathlib import Path
from urllib.parse import quote

from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import path_of
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.files.saving import save_new
from amdgpu_ls.workspace.previews.view import SUFFIXES, View


def save_beside(server: Server, source_uri: str, name: str, text: str, language: Language) -> str:
    """And opens it. Where there is no such place, it is only shown."""
    if source := path_of(source_uri):
        try:
            saved = save_new(Path(source).with_name(name), text)
        except OSError as error:
            server.warn(f"`{name}` could not be saved, so it is only shown: {error.strerror}")
        else:
            uri = f"{source_uri.rpartition('/')[0]}/{quote(saved.name)}"
            server.show_document(uri)
            return uri
    view = View("reproducer", SUFFIXES[language], text)
    return server.viewer.show((save_beside, source_uri, name), name, view).uri
