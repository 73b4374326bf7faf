"""The audit of some functions of a file, under all of its configurations."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from amdgpu_ls.audit.compiling import compile_all
from amdgpu_ls.audit.faults import Fault, faults_in
from amdgpu_ls.audit.llc_invocation import Recipe, is_compiled, obstacle_in
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.model.configuration import Configuration, target_for
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.merging import merge
from amdgpu_ls.rules.not_checked import is_gap, why_no_processor
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.span import Span


@dataclass
class Report:
    """On one function."""

    faults: dict[Recipe, list[Fault]] = field(default_factory=dict)

    def diagnostics(self) -> list[Diagnostic]:
        """A fault that several configurations have is told once, with the instructions of the first."""
        told: dict[tuple[str, Span], Diagnostic] = {}

        def as_told(found: Diagnostic) -> Diagnostic:
            first = found if is_gap(found) else told.setdefault((found.code, found.span), found)
            return first._replace(severity=found.severity)

        each_run = [(recipe.configuration, faults) for recipe, faults in self.faults.items()]
        return merge([(run, [as_told(f.diagnostic) for f in faults]) for run, faults in each_run])


def audit(recipe: Recipe, snapshot: Snapshot, names: Sequence[str], reports: dict[str, Report]) -> None:
    """Adds to `reports`. Raises `TroubleError`."""
    for compiled in compile_all(recipe, snapshot, names):
        report = reports.setdefault(compiled.source.name, Report())
        report.faults[recipe] = faults_in(compiled)


def audit_all(
    snapshot: Snapshot, work: Sequence[tuple[Recipe, Sequence[str]]]
) -> dict[str, list[Diagnostic]]:
    """By function."""
    reports: dict[str, Report] = {}
    for recipe, names in work:
        audit(recipe, snapshot, names, reports)
    return {name: report.diagnostics() for name, report in reports.items()}


def compilable(
    snapshot: Snapshot, names: Sequence[str], configuration: Configuration, *, needs_processor: bool
) -> list[str]:
    """The functions that are for an AMD GPU. In MIR, one with no document is not compiled."""
    chosen = []
    for name in names:
        target = target_for(configuration, snapshot.module.function_attributes(name))
        has_code = snapshot.language is Language.IR or not snapshot.functions[name][-1].section.is_ir
        if has_code and target.is_amdgcn and (target.processor or not needs_processor):
            chosen.append(name)
    return chosen


def why_not_audited(snapshot: Snapshot, name: str, configuration: Configuration) -> str:
    """For a function that looks as if it were compiled for an AMD GPU, and is not. Otherwise ""."""
    module, is_ir = snapshot.module, snapshot.functions[name][-1].section.is_ir
    target = target_for(configuration, module.function_attributes(name))
    is_meant = is_compiled(configuration, snapshot.language) or configuration.preprocessed
    if not is_meant or is_ir != (snapshot.language is Language.IR) or configuration.expects_failure:
        return ""
    if target.arch == "r600":
        return "not audited: the rules are for amdgcn, and none is for R600"
    if not target.is_amdgcn and (target.arch or not module.calling_convention(name).startswith("amdgpu_")):
        return ""
    if obstacle := obstacle_in(configuration):
        return f"not audited: {obstacle}"
    if not target.processor and "-run-pass=none" not in configuration.flags:
        return f"not audited: {why_no_processor(target)}"
    return ""
