"""The files behind URIs."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlparse

from lsprotocol import types
from pygls.uris import to_fs_path

from amdgpu_ls.model.debug_locations import SourceLocation

SCHEME = "amdgpu-preview"
"""Of the virtual documents that the server provides."""


def file_name(uri: str) -> str:
    """For any scheme."""
    return PurePosixPath(unquote(urlparse(uri).path)).name


def path_of(uri: str) -> str:
    """Empty unless it is a file's."""
    return (uri.startswith("file:") and to_fs_path(uri)) or ""


def in_source(location: SourceLocation, uri: str) -> types.Location | None:
    """For a debug location in the document at `uri`. None if its file is not on this machine."""
    if not (path := path_of(uri)) or not (found := location.found_from(Path(path).parent)):
        return None
    start = types.Position(location.line - 1, max(location.column - 1, 0))
    return types.Location(Path(os.path.normpath(found)).as_uri(), types.Range(start, start))
