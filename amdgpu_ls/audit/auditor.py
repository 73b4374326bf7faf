"""The audit of some functions of a file, under all of its configurations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from amdgpu_ls.audit.compiling import compile_all
from amdgpu_ls.audit.faults import Fault, faults_in
from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.model.configuration import Configuration, target_for
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.runner import merge
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span

_LINES_TO_A_BATCH = 2000


@dataclass
class Report:
    """On one function."""

    faults: dict[Recipe, list[Fault]] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    """What the audit left out, each as a message of `not-checked`."""

    def diagnostics(self) -> list[Diagnostic]:
        """A fault that several configurations have is told once, with the instructions of the first."""
        told: dict[tuple[str, Span], Diagnostic] = {}

        def as_told(diagnostic: Diagnostic) -> Diagnostic:
            return told.setdefault((diagnostic.code, diagnostic.span), diagnostic)._replace(
                severity=diagnostic.severity
            )

        return merge(
            [
                (recipe.configuration, [as_told(f.diagnostic) for f in faults])
                for recipe, faults in self.faults.items()
            ]
        )


def audit(recipe: Recipe, snapshot: Snapshot, names: Sequence[str], reports: dict[str, Report]) -> None:
    """Adds to `reports`. Raises `TroubleError`."""
    for compiled in compile_all(recipe, snapshot, names):
        report = reports.setdefault(compiled.source.name, Report())
        if compiled.failure and not recipe.is_faithful:
            flags = ", ".join(f"-{flag}" for flag in recipe.configuration.refused_flags)
            report.unchecked.append(
                f"not audited: it does not compile without {flags}, which is kept from LLVM"
            )
        else:
            report.faults[recipe] = faults_in(compiled)
            report.unchecked += filter(None, [compiled.status])


def audit_all(
    snapshot: Snapshot, work: Sequence[tuple[Recipe, Sequence[str]]]
) -> dict[str, tuple[list[Diagnostic], list[str]]]:
    """Each function's diagnostics, and what was left out."""
    reports: dict[str, Report] = {}
    for recipe, names in work:
        audit(recipe, snapshot, names, reports)
    return {name: (report.diagnostics(), report.unchecked) for name, report in reports.items()}


def compilable(
    snapshot: Snapshot, names: Sequence[str], configuration: Configuration, *, needs_processor: bool
) -> list[str]:
    """The functions that are for an AMD GPU. In MIR, one with no document is not compiled."""
    chosen = []
    for name in names:
        target = target_for(configuration, snapshot.module.function_attributes(name))
        has_code = snapshot.language is Language.IR or not snapshot.functions[name][-1].section.is_ir
        if (
            has_code
            and configuration.triple
            and target.is_amdgcn
            and (target.processor or not needs_processor)
        ):
            chosen.append(name)
    return chosen


def batches(snapshot: Snapshot, names: Sequence[str]) -> Iterator[list[str]]:
    """Small enough that results come steadily, and that LLVM's dumps fit in memory."""
    batch: list[str] = []
    size = 0
    for name in names:
        batch.append(name)
        size += sum(len(part.section.code.lines) for part in snapshot.functions[name])
        if size >= _LINES_TO_A_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
