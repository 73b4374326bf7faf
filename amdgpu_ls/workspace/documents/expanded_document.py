"""Assembly as llvm-mc expands it, with the way back to the lines that were written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from amdgpu_ls.llvm.assembler.expansion import Expansion, expand
from amdgpu_ls.llvm.assembler.includes import SourceLine, flattened
from amdgpu_ls.llvm.assembler.tools import UnavailableError, llvm_with
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.model.assembly_target import TargetSigns, file_target, with_wave_size
from amdgpu_ls.rules.not_checked import why_no_processor
from amdgpu_ls.syntax.asm.lines import statements_in
from amdgpu_ls.syntax.asm.outline import read_outline
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.documents.assembly_document import AssemblyDocument
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.project import folders_of
from amdgpu_ls.workspace.settings import Settings


class ExpansionRequest(NamedTuple):
    """All that expanding may read. It runs on another thread, so it never sees the document."""

    path: str
    lines: Sequence[str]
    target: Target
    settings: Settings

    @classmethod
    def of(cls, document: Document, path: str) -> "ExpansionRequest":
        return cls(path, tuple(document.buffer.lines), document.configuration.target, document.settings)


class ExpandedDocument(AssemblyDocument):
    def __init__(self, request: ExpansionRequest, expansion: Expansion, target: Target) -> None:
        settings = replace(request.settings, mcpu=target.cpu or "", mattr=target.mattr)
        super().__init__(request.path, "\n".join(expansion.lines), Language.ASM, settings)
        self.origins, self.errors = expansion.origins, expansion.errors

    def written_line(self, line: int) -> int:
        return self.origins[line].used_at.main_line

    def _read_script(self) -> None:
        """The file's own are read where they are written."""


def expanded(request: ExpansionRequest, cancellation: Cancellation) -> ExpandedDocument:
    """Raises `UnavailableError`."""
    llvm = llvm_with("llvm-mc", request.settings.llvm)
    source = flattened(request.lines, *folders_of(request.path))
    attempts = []
    for target in _targets(source, request.target):
        attempts.append((expand(llvm, source, target, cancellation), target))
        if not any(each.is_of_instruction for each in attempts[-1][0].errors):
            break
    return ExpandedDocument(request, *min(attempts, key=lambda attempt: len(attempt[0].errors)))


def assembled(document: Document) -> Document:
    """The one with its code, for a command that waits. Itself if it needs no expansion, or gets none."""
    if not (isinstance(document, AssemblyDocument) and document.awaits_expansion):
        return document
    try:
        found = expanded(ExpansionRequest.of(document, document.name), Cancellation())
    except UnavailableError:
        return document
    return document if any(each.is_of_instruction for each in found.errors) else found


def _targets(source: Sequence[SourceLine], assumed: Target) -> list[Target]:
    """The build may be all that gives the wave's size."""
    outline = read_outline(list(statements_in(each.text for each in source)))
    target = file_target(TargetSigns(outline.cpu, outline.features), assumed)
    if not target.processor:
        raise UnavailableError(why_no_processor(target))
    if target.wave_size == 64 or "wavefrontsize" in target.mattr:
        return [target]
    wide = with_wave_size(target, 64)
    is_wide = any(each.get("wavefront_size32", "").strip() == "0" for each in outline.descriptors.values())
    return [wide, target] if is_wide else [target, wide]
