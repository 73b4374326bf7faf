"""What a background job is. Each file in `workspace/jobs` defines one, as `JOB`.

A job only answers for the functions that it is asked about. Choosing those, caching, cancelling and placing
the results are done for it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeAlias

from amdgpu_ls.discovery import collect
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis
from amdgpu_ls.workspace.settings import Settings

VERIFICATION = "verification"
Unit: TypeAlias = str | None
"""A function's name, or None for all that lies outside functions."""


class Request(NamedTuple):
    """All that a job may read. It runs on another thread, so it never sees the document."""

    llvm: Llvm | None
    """Always there for a job that needs it, and never for another."""
    snapshot: Snapshot
    configurations: tuple[Configuration, ...]
    names: list[str]
    """The functions that changed, in the order of the file."""
    cancellation: Cancellation


class Answer(NamedTuple):
    diagnostics: tuple[Diagnostic, ...] = ()
    """Their spans are in the *file*, within the unit."""
    unchecked: tuple[str, ...] = ()
    """What was left out through no fault of the unit, each as a message of `not-checked`."""
    accepted: bool = False
    """LLVM's verifiers passed it."""
    excused_in_ir: frozenset[Basis] = frozenset()
    excused_in_mir: frozenset[Basis] = frozenset()
    """LLVM has shown that findings of our own which rest on these are false alarms here."""
    own_names: frozenset[str] = frozenset()
    """The RUN lines' processors, features and passes that this LLVM has, though no table does."""
    is_passed_over: bool = False
    """A fault in other code kept the job from it."""


@dataclass(frozen=True)
class Job:
    name: str
    run: Callable[[Request], Iterable[Mapping[Unit, Answer]]]
    """Each batch is cached and shown as it comes. A unit that is in none is clean.

    It may raise `Cancelled`, and `TroubleError` for one message in place of the remaining answers.
    """
    pause: float
    """Seconds without typing before it starts. Jobs run one after another, in this order."""
    is_wanted: Callable[[Settings], bool] = lambda settings: True
    needs_llvm: bool = True
    needs_verified_code: bool = False
    """It is only asked about functions that LLVM's verifiers have passed, with all that they call."""
    reads_callees: bool = False
    """Its answer for a function changes with the bodies of those that it calls."""
    concerns: Callable[[Snapshot], bool] = lambda snapshot: True
    """A quick look at the whole file, which spares the keys of its functions."""


@cache
def all_jobs() -> list[Job]:
    return sorted(collect("amdgpu_ls.workspace.jobs", "JOB"), key=lambda job: job.pause)
