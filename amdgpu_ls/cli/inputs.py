"""The file that a command is given."""

import sys

import click

from amdgpu_ls.cli.terminal import printable
from amdgpu_ls.workspace.document import Document
from amdgpu_ls.workspace.files import InputError, load, read_bytes
from amdgpu_ls.workspace.settings import Settings

STANDARD_INPUT = "-"


class UnreadableInput(click.ClickException):
    exit_code = 2


def open_document(path: str, settings: Settings, *, every_configuration: bool = False) -> Document:
    try:
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else read_bytes(path)
        return load(path, data, settings, every_configuration=every_configuration)
    except InputError as error:
        raise UnreadableInput(printable(f"{path}: {error}")) from error
