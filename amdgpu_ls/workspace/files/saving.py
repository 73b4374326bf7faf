"""Writes files without losing what they hold."""

import errno
import os
import stat
import sys
import tempfile
from contextlib import suppress
from itertools import count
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


def save_new(wanted: Path, text: str) -> Path:
    """Never over another text: if the name is taken, a number is added to it. Raises OSError."""
    data, path, numbers = text.encode("utf-8", "replace"), wanted, count(2)
    while True:
        with suppress(FileExistsError), path.open("xb") as file:
            file.write(data)
            return path
        if path.is_file() and path.read_bytes() == data:
            return path
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")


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
