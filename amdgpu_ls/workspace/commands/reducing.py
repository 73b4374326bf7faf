"""The reduction of a finding, as both front ends ask for it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from amdgpu_ls.audit.reduction.reducer import Progress, Reduced, Watcher, reduce
from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.commands.blaming import Inquiry
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import name_for_passes_at

__all__ = ["FolderWatcher", "Progress", "Reduced", "Request", "described", "is_reducible"]


class Request(NamedTuple):
    """Made on the document's thread, and run on any."""

    inquiry: Inquiry
    code: str
    line: int

    @classmethod
    def of(cls, document: Document, finding: Diagnostic) -> "Request":
        function = document.source.section_at(finding.span.line).name
        return cls(Inquiry.of(document, [function]), finding.code, finding.span.line)

    def run(self, watcher: Watcher, seconds: float | None) -> Reduced:
        """Raises `WrongUseError` and `TroubleError`."""
        inquiry = self.inquiry
        arguments = inquiry.recipes(), inquiry.names[0], self.code, self.line, watcher, seconds
        if reduced := in_worker(Cancellation(), inquiry.snapshot, inquiry.names, reduce, *arguments):
            return reduced
        raise WrongUseError(f"`{self.code}` is not reported when `{inquiry.names[0]}` is checked by itself")


def is_reducible(document: Document, finding: Diagnostic) -> bool:
    """Not one about a comment, which LLVM drops, nor one in a function that it does not accept."""
    section = document.source.section_at(finding.span.line)
    return (
        document.source.language in (Language.IR, Language.MIR)
        and finding.severity.is_alarm
        and bool(name_for_passes_at(document, finding.span.line))
        and finding.span.line - section.start in section.code.rows
        and (finding.is_from_audit or section.name not in document.background.unverified())
    )


def described(progress: Progress) -> str:
    size = counted(progress.at_first, "instruction")
    return f"{progress.instructions:,} of {size}, after {counted(progress.attempts, 'attempt')}"


@dataclass(frozen=True)
class FolderWatcher:
    """Both the server and its worker hold one, and speak through two files."""

    folder: str

    def stop(self) -> None:
        Path(self.folder, "stop").touch()

    def is_stopped(self) -> bool:
        return Path(self.folder, "stop").exists() or not Path(self.folder).exists()

    def note(self, progress: Progress) -> None:
        with suppress(OSError):
            Path(self.folder, "progress").write_text(json.dumps(progress))

    def status(self) -> str:
        """Empty at first, and while it is being written."""
        try:
            return described(Progress(*json.loads(Path(self.folder, "progress").read_text())))
        except (OSError, ValueError):
            return ""
