"""Documents that hold assembly: AMDGPU's, or another target's, which is left alone."""

from dataclasses import replace
from typing import NamedTuple

from amdgpu_ls.llvm.programs.discovery import NONE
from amdgpu_ls.model.assembly_target import file_target
from amdgpu_ls.model.configuration import Configuration, configurations
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.syntax.asm.listing import address_on
from amdgpu_ls.syntax.asm.sections import AsmSection
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.buffer import Splice
from amdgpu_ls.workspace.documents.document import CODE, COMMENTS, Document
from amdgpu_ls.workspace.settings import Settings


class ExpandedCheck(NamedTuple):
    """What came of checking the file as llvm-mc expands it."""

    diagnostics: list[Diagnostic]
    """Placed in the file."""
    is_whole: bool
    """They are of all its code, so they replace what was found without the assembler."""


class AssemblyDocument(Document):
    expanded: ExpandedCheck | None = None
    """None from an edit on."""

    @property
    def awaits_expansion(self) -> bool:
        first = self.source.sections[0]
        return (
            self.expanded is None
            and isinstance(first, AsmSection)
            and first.surroundings.file.needs_expansion
        )

    def follow(self, splice: Splice) -> None:
        self.expanded = None
        super().follow(splice)

    def use_settings(self, settings: Settings) -> None:
        self.expanded = None
        super().use_settings(settings)

    def diagnostics(self) -> list[Diagnostic]:
        if self.expanded is None:
            is_coming = self.awaits_expansion and self.settings.llvm != NONE
            return [each for each in super().diagnostics() if not (is_coming and is_gap(each))]
        if self.expanded.is_whole:
            found = self.caches[COMMENTS].found.items()
            own = [each.placed(section, in_comments=True) for section, listed in found for each in listed]
        else:
            own = [each for each in super().diagnostics() if not is_gap(each)]
        return self.shown([*own, *self.expanded.diagnostics])

    def _find_configurations(self) -> tuple[Configuration, ...]:
        """Assembly is for one processor, so what the file states wins over the options."""
        overrides = replace(self.settings.overrides(), stage=Stage.FINAL)
        found = configurations(self._script, self.module.triple, overrides)
        targets = [file_target(self.module.target_signs(), each.target) for each in found]
        return tuple(
            replace(
                each, target=target, label=each.label if target.cpu == each.target.cpu else target.cpu or ""
            )
            for each, target in zip(found, targets, strict=True)
        )


class CodeObjectDocument(AssemblyDocument):
    """Its text is llvm-objdump's, so nothing offers to edit it, and a finding gives its address."""

    def diagnostics(self) -> list[Diagnostic]:
        return [
            each._replace(message=each.message + self._place(each), fix=None)
            for each in super().diagnostics()
        ]

    def _place(self, found: Diagnostic) -> str:
        address = address_on(self.buffer.lines[found.span.line])
        return "" if address is None else f"\nAt {address:#x}, in `{found.section.name}`."

    def _read_script(self) -> None:
        """A symbol's name is no RUN line."""


class ForeignDocument(Document):
    def diagnostics(self) -> list[Diagnostic]:
        return []

    def _check_section(self, section: Section) -> None:
        for cache in (self.caches[CODE], self.caches[COMMENTS]):
            cache.record(section, [])

    def _read_script(self) -> None:
        """Its RUN lines are not ours to run."""
