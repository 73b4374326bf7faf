"""What an editor has open in place of a file that is past a limit."""

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.buffer import Buffer
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.limits import LIMIT
from amdgpu_ls.workspace.settings import Settings


class RefusedDocument(Document):
    """Every feature sees an empty file. The real text is only kept up to date, until it fits again."""

    def __init__(self, name: str, held: Buffer, reason: str, settings: Settings) -> None:
        super().__init__(name, "", Language.MIR, settings)
        self.held = held
        self._message = f"this file is not checked: {reason}"

    def diagnostics(self) -> list[Diagnostic]:
        section = self.source.sections[0]
        return [Diagnostic(Span(0, 0, 0, 0), LIMIT, Severity.ERROR, self._message, section=section)]
