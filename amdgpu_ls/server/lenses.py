"""A lens, as a feature offers it."""

from collections.abc import Callable
from typing import NamedTuple

from lsprotocol import types

from amdgpu_ls.workspace.documents.document import Document


class Lens(NamedTuple):
    line: int
    command: str
    title: str | Callable[[], str]
    """One that costs work is asked for only once the lens is in sight."""
    action: str
    """Its title as a code action."""


def command_at(document: Document, lens: Lens) -> types.Command:
    title = lens.title if isinstance(lens.title, str) else lens.title()
    return types.Command(title, lens.command, arguments=[{"uri": document.name, "line": lens.line}])
