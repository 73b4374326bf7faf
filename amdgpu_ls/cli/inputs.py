"""The files that a command is given."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from amdgpu_ls.cli.terminal import note, printable
from amdgpu_ls.simulator.availability import NO_NUMPY, has_numpy
from amdgpu_ls.syntax.source import SUFFIXES
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.files.reading import InputError, expand, load, read_bytes, read_stream
from amdgpu_ls.workspace.files.workers import Input
from amdgpu_ls.workspace.project import ProjectError, project_of
from amdgpu_ls.workspace.settings import Settings

STANDARD_INPUT = "-"


class UnreadableInput(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def open_document(path: str, settings: Settings, *, every_configuration: bool = False) -> Document:
    with _reading(path):
        return load(path, bytes_of(path), settings, every_configuration=every_configuration)


def bytes_of(path: str) -> bytes:
    with _reading(path):
        return standard_input() if path == STANDARD_INPUT else read_bytes(path)


def require_simulator() -> None:
    if not has_numpy():
        raise UnreadableInput(f"code cannot be run, as {NO_NUMPY}")


def standard_input() -> bytes:
    with _reading(STANDARD_INPUT):
        if sys.stdin is None:
            raise InputError("standard input is closed")
        return read_stream(sys.stdin.buffer)


def inputs_in(paths: Sequence[str]) -> Iterator[Input]:
    """The files, folders and standard input, less what their projects exclude."""
    seen: set[str] = set()
    for given, files in [(path, list(expand([path]))) for path in dict.fromkeys(paths)]:
        if not files:
            *others, last = SUFFIXES
            raise UnreadableInput(
                f"{given}: there is no {', '.join(others)} or AMDGPU {last} file in this folder"
            )
        excluders = {path: _excluder(path) for path in files}
        if all(excluders.values()):
            note(
                given,
                f"not checked, as {excluders[files[0]]} excludes {'it' if files == [given] else 'all of it'}",
            )
        for path in files:
            if not excluders[path] and path not in seen:
                seen.add(path)
                yield Input(path, standard_input() if path == STANDARD_INPUT else None)


def _excluder(path: str) -> Path | None:
    """The project file that excludes it."""
    try:
        project = project_of(path)
    except ProjectError as error:
        raise UnreadableInput(str(error)) from error
    return project.path if project and path != STANDARD_INPUT and project.excludes(path) else None


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UnreadableInput(f"{path}: {error}") from error
