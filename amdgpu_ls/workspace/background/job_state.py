"""What the background jobs have found in one document, and what they still owe it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis
from amdgpu_ls.rules.llvm import refusal
from amdgpu_ls.rules.not_checked import is_gap, not_checked
from amdgpu_ls.rules.runner import internal_error
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.syntax.source import Resplit, Source
from amdgpu_ls.workspace.background.job import VERIFICATION, Answer, Job, Request
from amdgpu_ls.workspace.background.job_run import Cache, JobRun, Result, heading
from amdgpu_ls.workspace.documents.diagnostic_cache import DiagnosticCache

_PASSED_OVER = "LLVM's checks stop short of this function, as it refuses other code in the file; mend that"
_TEMPLATE = "not checked by LLVM: its RUN line edits the file first; check the edited text instead"


@dataclass
class JobState:
    """One job's. `diagnostics` drops whatever may be stale, and `cache` spares LLVM where nothing was."""

    diagnostics: DiagnosticCache
    answers: dict[Section, Answer] = field(default_factory=dict)
    cache: Cache = field(default_factory=dict)
    watchers: dict[str, set[str]] = field(default_factory=dict)

    def answer(self, section: Section) -> Answer:
        return Answer() if section in self.diagnostics.pending else self.answers.get(section, Answer())


class Background:
    """Only the thread that owns the document calls this. Other threads get a `JobRun`."""

    def __init__(self, source: Source) -> None:
        self.llvm: Llvm | None = None
        self._absence = ""
        self._source = source
        self._states: dict[str, JobState] = {}
        self._trouble: tuple[Section, Diagnostic] | None = None
        self._own_names: set[str] = set()

    def use(self, llvm: Llvm | None, absence: str = "") -> bool:
        """Whether that is a change. `absence` is the status while there is none."""
        is_change = llvm != self.llvm
        self.llvm, self._absence = llvm, absence
        if is_change:
            self._own_names = set()
            self.forget()
        return is_change

    def forget(self) -> None:
        self._trouble = None
        for state in self._states.values():
            state.diagnostics.forget(self._source.sections)

    def follow(self, resplit: Resplit, same_code: dict[Section, Section]) -> None:
        self._trouble = None
        kept = {*same_code, *same_code.values()}
        changed = [section for section in (*resplit.removed, *resplit.added) if section not in kept]
        for state in self._states.values():
            state.diagnostics.follow(resplit, same_code)
            state.answers |= {
                new: state.answers[old] for new, old in same_code.items() if old in state.answers
            }
            for section in resplit.removed:
                state.answers.pop(section, None)
            if stale := {name for section in changed for name in state.watchers.pop(section.name, ())}:
                state.diagnostics.forget(s for s in self._source.functions() if s.name in stale)
        if self._states and any(not section.is_function and section.code.lines for section in changed):
            self.forget()

    def begin(
        self, job: Job, configurations: tuple[Configuration, ...], cancellation: Cancellation
    ) -> JobRun | None:
        """None if the job has nothing to do. Cancel the round when the document changes."""
        if job.needs_llvm and (self.llvm is None or self._trouble):
            return None
        if job.name not in self._states:
            self._states[job.name] = JobState(DiagnosticCache(self._source.sections))
        state = self._states[job.name]
        pending = list(state.diagnostics.pending)
        if not pending:
            return None
        unverified = self.unverified() if job.needs_verified_code else frozenset()
        llvm = self.llvm if job.needs_llvm else None
        request = Request(llvm, Snapshot(self._source), configurations, [], cancellation)
        return JobRun(job, request, pending, unverified, state.cache, state.watchers)

    def record(self, job: Job, results: Iterable[Result]) -> None:
        state = self._states[job.name]
        for section, diagnostics, answer in results:
            state.diagnostics.forget([section])  # its twin of the same name may be all that changed
            state.diagnostics.record(section, diagnostics)
            state.answers[section] = answer
            self._own_names |= answer.own_names

    def record_failure(self, failed: JobRun, error: Exception) -> None:
        """One message, until the next edit. What the job owes stays owed, so it never looks clean."""
        owed = [
            section for section in self._states[failed.job.name].diagnostics.pending if section.code.lines
        ]
        section = min(owed or failed.pending, key=lambda each: (not each.is_function, each.start))
        at = heading(section)
        if not failed.job.needs_llvm:
            diagnostic = internal_error(f"the {failed.job.name} did not finish", error, at)
            self.record(
                failed.job, [Result(each, [diagnostic] * (each is section), Answer()) for each in owed]
            )
            return
        if isinstance(error, TroubleError):
            diagnostic = refusal(at, str(error))
        else:
            diagnostic = internal_error(f"LLVM's {failed.job.name} did not finish", error, at)
        self._trouble = section, diagnostic

    @property
    def status(self) -> str:
        """Why some of the file goes without LLVM's checks, or "" if none does."""
        noted = ((each, s) for each in self._states.values() for s, a in each.answers.items() if a.unchecked)
        statuses = (message for state, section in noted for message in state.answer(section).unchecked)
        return self._absence or next(statuses, "")

    def excuses(self, section: Section, diagnostic: Diagnostic) -> bool:
        """Whether LLVM has shown one of our own findings to be a false alarm."""
        if diagnostic.basis is Basis.OPTIONS:
            line, column, _, end = diagnostic.span
            return section.lines[line][column:end] in self._own_names
        answer = self._states[VERIFICATION].answer(section) if VERIFICATION in self._states else Answer()
        return diagnostic.basis in (answer.excused_in_ir if section.is_ir else answer.excused_in_mir)

    def diagnostics(self) -> Iterator[tuple[Section, Diagnostic]]:
        for state in self._states.values():
            for section, found in state.diagnostics.found.items():
                yield from ((section, each) for each in found)
        if self._trouble:
            yield self._trouble
        if self._absence and (first := next(iter(self._source.functions()), None)):
            yield first, not_checked(heading(first), self._absence)

    def passed_over(self, configurations: Iterable[Configuration]) -> Iterator[Diagnostic]:
        """The functions that LLVM neither refused nor got to the end of, placed in the file."""
        message = _TEMPLATE if any(each.preprocessed for each in configurations) else _PASSED_OVER
        for state in self._states.values():
            # By name, as an edit to a machine function also outdates the answer for its IR.
            owed = {each.name for each in state.diagnostics.pending}
            for section, answer in state.answers.items():
                is_current = answer.is_passed_over and section.is_function and section.name not in owed
                if is_current and section not in self._states[VERIFICATION].diagnostics.found:
                    yield not_checked(heading(section), message).placed(section)

    def gaps(self) -> list[Diagnostic]:
        """What LLVM left out, placed in the file."""
        return [each.placed(section) for section, each in self.diagnostics() if is_gap(each)]

    def unverified(self) -> frozenset[str]:
        state = self._states[VERIFICATION]
        refused = (section for section, answer in state.answers.items() if not answer.accepted)
        return frozenset(
            section.name for section in (*state.diagnostics.pending, *refused) if section.is_function
        )
