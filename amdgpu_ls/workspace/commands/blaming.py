"""Blame for a document, as both front ends ask for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from amdgpu_ls.audit.blame import Blame, Blames, blame, findings
from amdgpu_ls.audit.llc_invocation import Recipe, recipes_on_request
from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.text.diff import unified
from amdgpu_ls.workspace.background.with_llvm import check_with_llvm, required_llvm
from amdgpu_ls.workspace.commands.checking import report_of
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import earliest_stage, functions_of
from amdgpu_ls.workspace.previews.view import SUFFIXES

__all__ = ["Blame", "Inquiry", "diff_of", "one_for_each_fault", "reported", "reproducer_name", "verified"]


@dataclass(frozen=True)
class Inquiry:
    """Made on the document's thread, and run on any."""

    snapshot: Snapshot
    names: Sequence[str]
    configurations: Sequence[Configuration]
    stage: Stage
    llvm_choice: str
    cancellation: Cancellation = field(default_factory=Cancellation)

    @classmethod
    def of(cls, document: Document, names: Sequence[str]) -> "Inquiry":
        wanted = set(names)
        stage = earliest_stage(document, (each for each in functions_of(document) if each.name in wanted))
        return cls(
            Snapshot(document.source), names, document.checked_configurations, stage, document.settings.llvm
        )

    def run(self, *, reproduce: bool) -> Blames:
        """Raises `WrongUseError`, `TroubleError` and `Cancelled`."""
        return in_worker(
            self.cancellation, self.snapshot, self.names, blame, self.recipes(), self.names, reproduce
        )

    def findings(self) -> list[Diagnostic]:
        return in_worker(self.cancellation, self.snapshot, self.names, findings, self.recipes(), self.names)

    def recipes(self) -> list[Recipe]:
        llvm = required_llvm(self.llvm_choice, self.snapshot.language)
        recipes = recipes_on_request(llvm, self.configurations, self.stage, self.snapshot.language)
        if not recipes:
            raise WrongUseError("each RUN line edits the file before LLVM reads it, and only LLVM is run")
        return recipes


def verified(document: Document) -> tuple[list[str], list[Diagnostic]]:
    """The functions that LLVM accepts, and the errors that keep it from compiling the others. It waits."""
    document.check()
    check_with_llvm(document, only_llvm=True)
    refused = document.background.unverified() if document.background.llvm else frozenset()
    names = dict.fromkeys(section.name for section in document.source.functions())

    def is_obstacle(item: Diagnostic) -> bool:
        section = document.source.section_at(item.span.line)
        return item.severity is Severity.ERROR and (section.name in refused or not section.is_function)

    obstacles = list(filter(is_obstacle, report_of(document).items)) if refused else []
    return [name for name in names if name not in refused], obstacles


def reported(document: Document, found: Sequence[Blame]) -> list[Blame]:
    """Without those that the settings or a comment turn off, or that a more specific code tells."""
    wanted = document.wanted(each.diagnostic for each in found)
    return [each for each in found if each.diagnostic in wanted]


def one_for_each_fault(found: Sequence[Blame]) -> list[Blame]:
    """The first of those that share a reproducer."""
    firsts: dict[object, Blame] = {}
    for each in found:
        firsts.setdefault(each.reproducer or (each.function, each.pass_name), each)
    return list(firsts.values())


def diff_of(found: Blame) -> str:
    name = found.pass_name
    if not found.after:
        return f"The function as it reached {name}:\n{found.before}"
    return (
        unified(found.before, found.after, f"before {name}", f"after {name}") or f"{name} changes nothing\n"
    )


def reproducer_name(stem: str, found: Blame) -> str:
    assert found.reproducer
    name = found.pass_name.partition("<")[0].replace(",", "-") or found.diagnostic.code
    return f"{stem}.{found.diagnostic.span.line + 1}.{name}{SUFFIXES[found.reproducer.language]}"
