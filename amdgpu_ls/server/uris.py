"""The files behind URIs."""

from pathlib import PurePosixPath
from urllib.parse import unquote, urlparse

SCHEME = "amdgpu-preview"
"""Of the virtual documents that the server provides."""


def file_name(uri: str) -> str:
    """For any scheme."""
    return PurePosixPath(unquote(urlparse(uri).path)).name
