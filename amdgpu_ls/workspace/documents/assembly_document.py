"""Documents that hold assembly: AMDGPU's, or another target's, which is left alone."""

from dataclasses import replace

from amdgpu_ls.model.assembly_target import file_target
from amdgpu_ls.model.configuration import Configuration, configurations
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.workspace.documents.document import CODE, COMMENTS, Document


class AssemblyDocument(Document):
    def _find_configurations(self) -> tuple[Configuration, ...]:
        """Assembly is for one processor, so what the file states wins over the options."""
        overrides = replace(self.settings.overrides(), stage=Stage.FINAL)
        found = configurations(self._script, self.module.triple, overrides)
        targets = [file_target(self.module.target_signs(), each.target) for each in found]
        return tuple(
            each if target.cpu == each.target.cpu else replace(each, target=target, label=target.cpu or "")
            for each, target in zip(found, targets, strict=True)
        )


class ForeignDocument(Document):
    def diagnostics(self) -> list[Diagnostic]:
        return []

    def _check_section(self, section: Section) -> None:
        for cache in (self.caches[CODE], self.caches[COMMENTS]):
            cache.record(section, [])

    def _read_script(self) -> None:
        """Its RUN lines are not ours to run."""
