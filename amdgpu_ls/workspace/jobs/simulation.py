"""Runs kernels and pixel shaders, for the rules whose faults show only then. It needs no LLVM."""

from collections.abc import Iterator, Mapping

from amdgpu_ls.audit.batching import batches
from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.llvm.inputs.snapshot import Part, Snapshot
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Related, Severity
from amdgpu_ls.rules.rule import ByRunning, codes_by_running
from amdgpu_ls.simulator.checking import check_by_running
from amdgpu_ls.syntax.section import Language, Section
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.job import Answer, Job, Request, Unit
from amdgpu_ls.workspace.settings import Settings


def _is_wanted(settings: Settings) -> bool:
    codes = {code for each in codes_by_running().values() for code in each}.difference(settings.ignore)
    return not codes.isdisjoint(settings.select or codes)


@analysis
def _signs_in(section: Section) -> list[ByRunning]:
    code = "\n".join(section.code.lines)
    return [each for each in codes_by_running() if each.signs.search(code)]


def _concerns(snapshot: Snapshot) -> bool:
    is_program = snapshot.language in (Language.IR, Language.MIR, Language.ASM)
    return is_program and any(_signs_in(part.section) for part in snapshot.parts if part.section.is_function)


def _checks_for(snapshot: Snapshot, name: str) -> list[ByRunning]:
    """Assembly shows its convention only once it is read, which is left to the worker."""
    parts = [part for each in snapshot.reachable({name}) for part in snapshot.functions[each]]
    checks = [each for each in codes_by_running() if any(each in _signs_in(part.section) for part in parts)]
    if snapshot.language is Language.ASM:
        return checks
    return [each for each in checks if snapshot.module.calling_convention(name) in each.conventions]


def _run(request: Request) -> Iterator[Mapping[Unit, Answer]]:
    _, snapshot, configurations, names, cancellation = request
    checks = {name: [each.check for each in _checks_for(snapshot, name)] for name in names}
    is_test = snapshot.is_filecheck_test
    for batch in batches(snapshot, filter(checks.get, names)):
        work = {name: checks[name] for name in batch}
        found = in_worker(cancellation, snapshot, batch, _simulate, work, configurations)
        yield {
            name: Answer(tuple(_shown(each, snapshot.functions[name][-1], is_test) for each in diagnostics))
            for name, diagnostics in found.items()
        }


def _simulate(
    snapshot: Snapshot, work: dict[str, list[str]], configurations: tuple[Configuration, ...]
) -> dict[str, list[Diagnostic]]:
    return check_by_running(snapshot.last_sections, snapshot.module, configurations, work)


def _shown(found: Diagnostic, part: Part, is_test: bool) -> Diagnostic:
    """In the file's lines. A FileCheck test is written to be compiled, and not to be run."""

    def in_file(span: Span) -> Span:
        return Span(part.file_line(span.line), span.column, part.file_line(span.end_line), span.end_column)

    return found._replace(
        span=in_file(found.span),
        related=tuple(Related(in_file(span), why) for span, why in found.related),
        severity=Severity.HINT if is_test and found.severity.is_alarm else found.severity,
    )


JOB = Job(
    "simulation",
    _run,
    pause=0.4,
    is_wanted=_is_wanted,
    needs_llvm=False,
    reads_callees=True,
    concerns=_concerns,
)
