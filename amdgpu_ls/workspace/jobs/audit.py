"""Compiles the functions that changed, and runs the rules on what LLVM makes of them."""

from collections.abc import Iterator, Mapping

from amdgpu_ls.audit.auditor import audit_all, batches, compilable
from amdgpu_ls.audit.llc_invocation import recipe_for
from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.workspace.background.job import Answer, Job, Request, Unit


def _run(request: Request) -> Iterator[Mapping[Unit, Answer]]:
    llvm, snapshot, configurations, names, cancellation = request
    recipes = [recipe for each in configurations if (recipe := recipe_for(llvm, each, snapshot.language))]
    for batch in batches(snapshot, names) if recipes else ():
        work = [
            (recipe, chosen)
            for recipe in recipes
            if (chosen := compilable(snapshot, batch, recipe.configuration, needs_processor=True))
        ]
        found = in_worker(cancellation, snapshot, batch, audit_all, work) if work else {}
        yield {name: Answer(tuple(diagnostics)) for name, diagnostics in found.items()}


JOB = Job(
    "audit",
    _run,
    pause=0.5,
    is_wanted=lambda settings: settings.audit,
    needs_verified_code=True,
    reads_callees=True,
)
