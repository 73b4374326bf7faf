"""One run of LLVM's parser and verifiers over some functions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from amdgpu_ls.isa.versions import TABLES_VERSION
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, cut
from amdgpu_ls.llvm.inputs.respelling import with_printing_undone
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.inputs.tags import tagged
from amdgpu_ls.llvm.invoke import form_flags, readable, run_text, target_flags
from amdgpu_ls.llvm.programs.failures import TroubleError, failure_of, lacks_target, trouble_of
from amdgpu_ls.llvm.programs.process import MEGABYTE, Cancellation, Limits, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm, Tool
from amdgpu_ls.llvm.verification.llvm_errors import Complaint, Origin, complaints_in
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.section import Language

SECONDS = 10
"""The time limit for a small file. It grows with the text, so that a debug build keeps up."""
_BYTES_A_SECOND = 100_000
_OUTPUT_BYTES = 16 * MEGABYTE
_BEFORE_ANY_PASS = "-stop-before=pre-isel-intrinsic-lowering"
_UNKNOWN_INTRINSIC = re.compile(r"; Unknown intrinsic\n(?: *;.*\n)* *declare [^@\n]*@([-\w.$]+)")


class UnsuitableError(Exception):
    """This LLVM cannot check this file. That is status, and no fault of the file."""


class Attempt(NamedTuple):
    sent: Excerpt
    complaints: list[Complaint]
    unknown_intrinsics: frozenset[str] = frozenset()
    """LLVM lets these pass as plain declarations. Only an LLVM newer than the tables is asked."""

    @property
    def saw_everything(self) -> bool:
        """The IR verifier reports on all functions. The others stop at the first that is broken."""
        is_ir = self.sent.language is Language.IR
        return all(is_ir and complaint.origin is Origin.IR_VERIFIER for complaint in self.complaints)


@dataclass(frozen=True)
class Attempter:
    llvm: Llvm
    snapshot: Snapshot
    configuration: Configuration
    cancellation: Cancellation

    def __call__(self, names: Iterable[str]) -> Attempt:
        excerpt = cut(self.snapshot, names)
        if self.configuration.tool != "llc":  # where a RUN line's llc would refuse it, it is a true error
            excerpt = with_printing_undone(excerpt)
        sent = readable(self.llvm, excerpt, self.configuration)
        outcome = self._run(sent)
        if outcome.ok:
            return Attempt(sent, [], frozenset(_UNKNOWN_INTRINSIC.findall(outcome.stdout)))
        complaints = complaints_in(outcome.stderr)
        if not complaints:
            failure = failure_of(self.llvm, outcome)
            return Attempt(
                sent, [Complaint(Origin.CRASH, failure.message, function=failure.function or None)]
            )
        return Attempt(sent, self._with_lines(sent, complaints))

    def _with_lines(self, sent: Excerpt, complaints: list[Complaint]) -> list[Complaint]:
        """Verifiers give no positions, so they get a second run, with tags. Clean files never pay for it."""
        origin, function = complaints[0].origin, complaints[0].function
        if origin is Origin.PARSER or not sent.functions:
            return complaints
        is_one = origin is Origin.MACHINE_VERIFIER and function in sent.functions
        again = complaints_in(self._run(tagged(sent, [function or ""] if is_one else sent.functions)).stderr)
        return again if again and again[0].origin is origin else complaints

    def _run(self, excerpt: Excerpt) -> Outcome:
        text, configuration = excerpt.text, self.configuration
        tool = self._tool()
        flags = [
            *form_flags(tool, excerpt.language),
            *target_flags(configuration),
            *configuration.flags,
            *self._flags(tool),
        ]
        limits = Limits(SECONDS + len(text) // _BYTES_A_SECOND, _OUTPUT_BYTES + 4 * len(text))
        outcome = run_text(
            self.llvm, tool, text, flags, configuration, cancellation=self.cancellation, limits=limits
        )
        if trouble := trouble_of(self.llvm, outcome):
            raise TroubleError(trouble)
        # IR is verified the same way for any processor, known or not.
        is_answered = excerpt.language is Language.IR and (outcome.ok or complaints_in(outcome.stderr))
        if not is_answered and (status := lacks_target(self.llvm, outcome)):
            raise UnsuitableError(status)
        return outcome

    def _tool(self) -> Tool:
        """llc imposes its target's data layout, which is only right if the file is meant for llc."""
        for_llc = self.configuration.target.is_amdgcn or self.configuration.tool == "llc"
        if self.snapshot.language is Language.MIR or not self.llvm.has("opt"):
            return "llc"
        return "llc" if for_llc and not self.llvm.is_embedded else "opt"

    def _flags(self, tool: Tool) -> list[str]:
        is_ir = self.snapshot.language is Language.IR
        quiet = not is_ir or self.llvm.major <= TABLES_VERSION
        if tool == "opt":
            return ["-passes=verify", *["-disable-output"] * quiet]
        return [_BEFORE_ANY_PASS if is_ir else "-run-pass=none", *["-filetype=null"] * quiet]
