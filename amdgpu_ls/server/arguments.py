"""Reads the `{uri, line}` that most commands take.

A command's `*arguments` must be `Any`: pygls takes `object` for a wish to be passed the server.
"""

from pygls.exceptions import JsonRpcInvalidParams

from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import Document


def place_of(server: Server, arguments: tuple[object, ...]) -> tuple[Document, int]:
    given = arguments[0] if arguments and isinstance(arguments[0], dict) else {}
    if not isinstance(given.get("uri"), str) or not isinstance(given.get("line", 0), int):
        raise JsonRpcInvalidParams("the argument is an object with `uri` and `line`")
    return server.document(given["uri"]), given.get("line", 0)


def function_of(server: Server, arguments: tuple[object, ...]) -> tuple[Document, Section]:
    document, line = place_of(server, arguments)
    section = document.source.section_at(line)
    if not section.is_function:
        raise JsonRpcInvalidParams(f"line {line + 1} is in no function")
    return document, section
