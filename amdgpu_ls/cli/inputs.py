"""The files that a command is given."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from amdgpu_ls.cli.terminal import note, printable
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
        data = standard_input() if path == STANDARD_INPUT else read_bytes(path)
        return load(path, data, settings, every_configuration=every_configuration)


def standard_input() -> bytes:
    with _reading(STANDARD_INPUT):
        if sys.stdin is None:
            raise InputError("standard input is closed")
        return read_stream(sys.stdin.buffer)


def inputs_in(paths: Sequence[str]) -> Iterator[Input]:
    """The files, folders and standard input, less what their projects exclude."""
    named = set(paths)
    for path in dict.fromkeys(expand(paths)):
        try:
            project = project_of(path)
        except ProjectError as error:
            raise UnreadableInput(str(error)) from error
        if path == STANDARD_INPUT:
            yield Input(path, standard_input())
        elif not project or not project.excludes(path):
            yield Input(path)
        elif path in named:
            note(path, f"not checked, as {project.path} excludes it")


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise UnreadableInput(f"{path}: {error}") from error
