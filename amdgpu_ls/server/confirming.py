"""Offers a new text for a document, as an edit that the user sees before it is made."""

from lsprotocol import types

from amdgpu_ls.server.server import Server
from amdgpu_ls.server.uris import file_name
from amdgpu_ls.text.buffer import Buffer
from amdgpu_ls.text.diff import line_edits, unified
from amdgpu_ls.text.span import Edit
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.previews.view import SUFFIXES, View

_APPLY = "Apply"
_ANNOTATION = "confirm"


async def offer_text(server: Server, document: Document, version: int, text: str, title: str) -> bool:
    """Whether it was applied. `text` was made from the document at `version`."""

    def is_current() -> bool:
        if not (current := server.is_current(document, version)):
            server.warn("the file changed in the meantime, so nothing was applied; try again")
        return current

    if not is_current():
        return False
    old, new = document.buffer.lines, Buffer(text).lines
    if not (edits := line_edits(old, new)):
        server.inform("there is nothing to change")
        return False
    if _previews_edits(server):
        edit = _annotated(server, document, edits, title)
    elif await _confirmed(server, document, "\n".join(old), "\n".join(new), title) and is_current():
        edit = server.workspace_edit(document, edits)
    else:
        return False
    return await server.apply_edit(edit, title)


def _previews_edits(server: Server) -> bool:
    """Neovim takes annotations too, but only asks yes or no. It does not group them."""
    edits = "workspace.workspace_edit"
    groups = server.client_has(f"{edits}.change_annotation_support.groups_on_label")
    return bool(groups and server.client_has(f"{edits}.document_changes"))


def _annotated(server: Server, document: Document, edits: list[Edit], title: str) -> types.WorkspaceEdit:
    changes = [
        types.AnnotatedTextEdit(annotation_id=_ANNOTATION, range=each.range, new_text=each.new_text)
        for each in server.text_edits(document, edits)
    ]
    identifier = types.OptionalVersionedTextDocumentIdentifier(document.name, document.version)
    return types.WorkspaceEdit(
        document_changes=[types.TextDocumentEdit(identifier, [*changes])],
        change_annotations={_ANNOTATION: types.ChangeAnnotation(title, needs_confirmation=True)},
    )


async def _confirmed(server: Server, document: Document, old: str, new: str, title: str) -> bool:
    view = View(
        title, SUFFIXES[document.source.language], new, old, (".diff", unified(old, new, "old", "new"))
    )
    server.viewer.show((title, document.name), file_name(document.name), view)
    return await server.ask(f"{title}?", [_APPLY, "Discard"]) == _APPLY
