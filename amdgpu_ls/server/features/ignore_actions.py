"""Offers the comment that turns a finding off."""

from collections.abc import Iterator
from itertools import islice

from lsprotocol import types

from amdgpu_ls.rules.rule import all_rules
from amdgpu_ls.server.publishing import lsp_diagnostic
from amdgpu_ls.server.server import Server
from amdgpu_ls.syntax.ignore_comments import ignoring
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.documents.document import Document

_KIND = "refactor.ignore"
_MOST_ACTIONS = 8


def register(server: Server) -> None:
    def actions(document: Document, span: Span) -> Iterator[types.CodeAction]:
        if document.source.language not in (Language.IR, Language.MIR, Language.ASM):
            return
        found = (each for each in document.diagnostics_on(span) if each.code in all_rules())
        places = {(each.code, each.span.line): each for each in found}
        for (code, line), diagnostic in islice(places.items(), _MOST_ACTIONS):
            edit = ignoring(code, document.source.section_at(line), line)
            title = f"Ignore {code} on line {line + 1}"
            concerns = [lsp_diagnostic(server, document, diagnostic)]
            yield types.CodeAction(title, _KIND, concerns, edit=server.workspace_edit(document, [edit]))

    server.action_sources.append(actions)
