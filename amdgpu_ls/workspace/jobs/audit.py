"""Compiles the functions that changed, and runs the rules on what LLVM makes of them."""

import threading
from collections.abc import Iterator, Mapping

from amdgpu_ls.audit.auditor import audit_verdicts, batches, compilable
from amdgpu_ls.audit.recipe import recipe_for
from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.llvm.excerpt import cut
from amdgpu_ls.workspace.job import Answer, Job, Request, Unit


def _run(request: Request) -> Iterator[Mapping[Unit, Answer]]:
    llvm, snapshot, configurations, names, cancellation = request
    recipes = [recipe for each in configurations if (recipe := recipe_for(llvm, each, snapshot.language))]
    for batch in batches(snapshot, names) if recipes else ():
        work = [
            (recipe, chosen)
            for recipe in recipes
            if (chosen := compilable(snapshot, batch, recipe.configuration, needs_processor=True))
        ]
        # On the main thread it is the command line that waits, and there is nobody to hold up.
        if not work or threading.current_thread() is threading.main_thread():
            found = audit_verdicts(snapshot, work)
        else:
            found = in_worker(cancellation, cut(snapshot, batch, with_callees=True), audit_verdicts, work)
        yield {name: Answer(tuple(verdicts), status) for name, (verdicts, status) in found.items()}


JOB = Job(
    "audit",
    _run,
    pause=0.5,
    is_wanted=lambda settings: settings.audit,
    needs_verified_code=True,
    reads_callees=True,
)
