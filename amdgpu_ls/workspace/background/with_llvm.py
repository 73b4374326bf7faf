"""Chooses a document's LLVM, and runs its jobs to the end."""

from contextlib import suppress

from amdgpu_ls.isa.versions import OLDEST_VERSION
from amdgpu_ls.llvm.programs.discovery import EMBEDDED, NONE, NoSuchLlvmError, choose_llvm
from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.workspace.background.job import all_jobs
from amdgpu_ls.workspace.background.job_run import LlvmChangedError
from amdgpu_ls.workspace.background.waiting import run_jobs, run_jobs_without_llvm
from amdgpu_ls.workspace.documents.assembly_document import AssemblyDocument
from amdgpu_ls.workspace.documents.document import Document

_TRIES = 3
_CHECKS_ARE_OFF = ", so LLVM's checks are off; install an llc, or choose one with --llvm"


def llvm_for(choice: str, language: Language) -> tuple[Llvm | None, str]:
    """The LLVM for a file, or else the status that says why there is none. It may run a process."""
    if language not in (Language.IR, Language.MIR):  # llc reads neither its dumps nor its assembly
        return None, ""
    try:
        llvm = choose_llvm(choice, language)
    except NoSuchLlvmError as error:
        return None, str(error)
    if llvm and llvm.version and llvm.major < OLDEST_VERSION:
        return (
            None,
            f"{llvm.name} is too old: its checks need LLVM {OLDEST_VERSION} or newer; choose one with --llvm",
        )
    if llvm or choice == NONE:
        return llvm, ""
    if choice != EMBEDDED:
        return None, "no llc with the AMDGPU target was found" + _CHECKS_ARE_OFF
    if language is Language.MIR:
        return None, "the embedded LLVM cannot read MIR" + _CHECKS_ARE_OFF
    return None, "the embedded LLVM (llvmlite) does not load" + _CHECKS_ARE_OFF


def required_llvm(choice: str, language: Language) -> Llvm:
    """Raises `WrongUseError` if there is none."""
    llvm, absence = llvm_for(choice, language)
    if llvm is None:
        cause = absence.removesuffix(_CHECKS_ARE_OFF) or "the `llvm` option is `none`"
        raise WrongUseError(f"this needs LLVM, but {cause}")
    return llvm


def may_have_llvm(document: Document) -> bool:
    """Also while it is still being looked for. It runs nothing."""
    background = document.background
    return document.settings.llvm != NONE and bool(background.llvm or not background.status)


def check_with_llvm(document: Document, *, only_llvm: bool = False) -> None:
    """All checks, for the command line, which waits. The server runs the same rounds on other threads."""
    if isinstance(document, AssemblyDocument) and document.awaits_expansion:
        from amdgpu_ls.workspace.background.expanded_check import check_expanded, record
        from amdgpu_ls.workspace.documents.expanded_document import ExpansionRequest

        record(document, *check_expanded(ExpansionRequest.of(document, document.name), Cancellation()))
    for tries_left in reversed(range(_TRIES)):
        document.background.use(*llvm_for(document.settings.llvm, document.source.language))
        if document.background.llvm:
            document.use_llvm_version(document.background.llvm.major)
        document.check()
        with suppress(LlvmChangedError):
            jobs = [job for job in all_jobs() if job.needs_llvm or not only_llvm]
            run_jobs(document, jobs, Cancellation(), may_retry=tries_left > 0)
            return


def check_without_llvm(document: Document) -> None:
    """The rules, and the jobs that need no LLVM."""
    document.check()
    run_jobs_without_llvm(document, Cancellation())
