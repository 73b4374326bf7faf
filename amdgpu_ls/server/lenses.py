"""What the features that offer lenses share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.workspace.document import Document

if TYPE_CHECKING:
    from amdgpu_ls.server.server import Server


class Lens(NamedTuple):
    line: int
    command: str
    title: str | Callable[[], str]
    """One that costs work is asked for only once the lens is in sight."""
    action: str
    """Its title as a code action."""


def functions_in(document: Document, lines: range) -> list[tuple[Section, int]]:
    """Each with the line for its lenses. In a MIR file, not the embedded IR's."""
    skips_ir = document.source.language is Language.MIR
    sections = document.source.sections_in(lines)
    return [(s, s.start) for s in sections if s.is_function and not (skips_ir and s.is_ir)]


def command_at(document: Document, lens: Lens) -> types.Command:
    title = lens.title if isinstance(lens.title, str) else lens.title()
    return types.Command(title, lens.command, arguments=[{"uri": document.name, "line": lens.line}])


def place_of(server: "Server", arguments: tuple[Any, ...]) -> tuple[Document, int]:
    given = arguments[0] if arguments and isinstance(arguments[0], dict) else {}
    if not isinstance(given.get("uri"), str) or not isinstance(given.get("line", 0), int):
        raise JsonRpcInvalidParams("the argument is an object with `uri` and `line`")
    return server.document(given["uri"]), given.get("line", 0)


def function_of(server: "Server", arguments: tuple[Any, ...]) -> tuple[Document, Section]:
    document, line = place_of(server, arguments)
    section = document.source.section_at(line)
    if not section.is_function:
        raise JsonRpcInvalidParams(f"line {line + 1} is in no function")
    return document, section


def refresh_lenses(server: "Server") -> None:
    if server.client_has("workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)
