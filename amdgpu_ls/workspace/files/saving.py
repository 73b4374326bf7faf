"""Replaces a file's contents in one step."""

import errno
import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


class ChangedMeanwhileError(Exception):
    """Someone else wrote the file after it was read. It holds what they wrote."""


def replace_contents(name: str, old: bytes, new: bytes) -> None:
    """Through symbolic links, and keeping the mode and the owner. Also raises OSError."""
    path = Path(name).resolve()
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if not status.st_mode & stat.S_IWUSR or not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    if sys.platform == "win32":  # where an open file cannot be replaced
        _write(path, new, status, expected=old)
        return
    with path.open("rb") as replaced:
        _write(path, new, status, expected=old)
        if (last := replaced.read()) != old:  # written between the last look and the rename
            _write(path, last, status, expected=new)
            raise ChangedMeanwhileError


def _write(path: Path, data: bytes, like: os.stat_result, expected: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".amdgpu-ls-")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.chown(temporary, like.st_uid, like.st_gid)
        temporary.chmod(stat.S_IMODE(like.st_mode))
        if path.read_bytes() != expected:
            raise ChangedMeanwhileError
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
