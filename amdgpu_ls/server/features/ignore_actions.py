"""Offers the comment that turns a finding off. It mends nothing, so it is no quick fix."""

from collections.abc import Iterator

from lsprotocol import types

from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.ignore_comments import ignoring
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.documents.document import Document

_KIND = "refactor.ignore"
_MOST_ACTIONS = 8


def register(server: Server) -> None:
    def actions(document: Document, span: Span) -> Iterator[types.CodeAction]:
        if document.source.language not in (Language.IR, Language.MIR):
            return
        found = (each for each in document.diagnostics_on(span) if each.code in all_rules())
        for code, line in list(dict.fromkeys((each.code, each.span.line) for each in found))[:_MOST_ACTIONS]:
            edit = ignoring(code, document.source.section_at(line), line)
            title = f"Ignore {code} on line {line + 1}"
            yield types.CodeAction(title, _KIND, edit=server.workspace_edit(document, [edit]))

    server.action_sources.append(actions)
