"""Compiles the functions that changed, and runs the rules on what LLVM makes of them."""

from collections.abc import Iterator, Mapping

from amdgpu_ls.audit.batching import batches
from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.merging import merge
from amdgpu_ls.rules.not_checked import not_checked
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.job import Answer, Job, Request, Unit
from amdgpu_ls.workspace.background.job_run import heading


def _run(request: Request) -> Iterator[Mapping[Unit, Answer]]:
    from amdgpu_ls.audit.auditor import audit_all, compilable
    from amdgpu_ls.audit.llc_invocation import recipe_for

    llvm, snapshot, configurations, names, cancellation = request
    assert llvm
    recipes = [recipe for each in configurations if (recipe := recipe_for(llvm, each, snapshot.language))]
    for batch in batches(snapshot, names):
        work = [
            (recipe, chosen)
            for recipe in recipes
            if (chosen := compilable(snapshot, batch, recipe.configuration, needs_processor=True))
        ]
        found = in_worker(cancellation, snapshot, batch, audit_all, work) if work else {}
        yield {name: Answer((*found.get(name, ()), *_gaps(request, name))) for name in batch}


def _gaps(request: Request, name: str) -> list[Diagnostic]:
    from amdgpu_ls.audit.auditor import why_not_audited

    reasons = [(each, why_not_audited(request.snapshot, name, each)) for each in request.configurations]
    if not any(reason for _, reason in reasons):
        return []
    part = request.snapshot.functions[name][-1]
    at = heading(part.section)
    at = Span.on_line(part.file_line(at.line), at.column, at.end_column)
    return merge([(each, [not_checked(at, reason)] if reason else []) for each, reason in reasons])


JOB = Job(
    "audit",
    _run,
    pause=0.5,
    is_wanted=lambda settings: settings.audit,
    needs_verified_code=True,
    reads_callees=True,
)
