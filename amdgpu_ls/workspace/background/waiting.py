"""Runs a document's jobs to the end, on the thread that owns it."""

from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.workspace.background.job import Job, all_jobs
from amdgpu_ls.workspace.background.job_run import LlvmChangedError
from amdgpu_ls.workspace.documents.document import Document


def run_jobs(
    document: Document, jobs: list[Job], cancellation: Cancellation, *, may_retry: bool = False
) -> None:
    background = document.background
    for job in jobs:
        wanted = job.is_wanted(document.settings)
        if wanted and (begun := background.begin(job, document.checked_configurations, cancellation)):
            try:
                for results in begun.results():
                    background.record(job, results)
            except LlvmChangedError:
                if may_retry:
                    raise
                background.record_failure(begun, TroubleError("llc keeps being replaced while it runs"))
            except Exception as error:
                background.record_failure(begun, error)


def run_jobs_without_llvm(document: Document, cancellation: Cancellation) -> None:
    run_jobs(document, [job for job in all_jobs() if not job.needs_llvm], cancellation)
