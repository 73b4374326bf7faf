"""What a rule is. Each file in this folder defines one, as `RULE`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import TypeAlias

from amdgpu_ls.analysis.changes.matching import Change
from amdgpu_ls.discovery import collect
from amdgpu_ls.model.context import AnyContext, AsmContext, IrContext, MachineContext, MirContext
from amdgpu_ls.model.ir.globals import IrGlobals
from amdgpu_ls.model.module import ModuleView
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Basis, Finding, Severity
from amdgpu_ls.syntax.run_lines import Script
from amdgpu_ls.syntax.section import Section

Findings: TypeAlias = Iterable[Finding | Diagnostic]
"""A diagnostic is one from `not_checked`, for code that the rule cannot judge."""


class Holds(Enum):
    """Where in a compile."""

    THROUGHOUT = auto()
    AT_THE_END = auto()
    """Passes leave code ill-formed for a later one to mend."""
    WHEN_RUN = auto()
    """It has no check of its own: the code is run before and after, and its results are compared."""
    NEVER = auto()
    """It is about how a person spells things, and LLVM may know spellings that we do not."""


@dataclass(frozen=True)
class InAudit:
    """How LLVM's output is held to a rule."""

    holds: Holds = Holds.THROUGHOUT
    shows_as: tuple[str, ...] = ()
    """The codes that such a fault of the input draws once it is compiled, which are then not LLVM's doing."""
    met_by: str = ""
    """The pass that makes code meet the rule. A list of passes that leaves it out does so on purpose."""
    was_met: Callable[[MirContext], bool] = lambda context: True
    """Whether an input from after that pass shows its work, for a later pass to undo."""


@dataclass(frozen=True)
class ByRunning:
    """How a fault is found by running the function, in the background. Several rules may share one."""

    check: str
    """A module of `simulator/checks`."""
    subject: str
    """For `not-checked`, as in "LDS accesses and barriers"."""
    conventions: frozenset[str]
    signs: re.Pattern[str]
    """A function is run only if its code or a callee's has one, so most files never load NumPy."""
    obstacle: Callable[[AnyContext], str] = lambda context: ""
    """Why it cannot be run, with the remedy."""
    may_qualify: Callable[[AnyContext], bool] = lambda context: False
    """Whether assembly that shows no convention may have one of them."""


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    documentation: str
    """Markdown: a one-line summary, `## Why it matters`, `## Wrong` and `## Right`.

    The last two each hold a whole file in a fenced block, tagged `llvm` or `mir`, which the tests check.
    """
    check_ir: Callable[[IrContext], Findings] | None = None
    check_mir: Callable[[MirContext], Findings] | None = None
    check_globals: Callable[[IrGlobals, ModuleView], Findings] | None = None
    check_machine: Callable[[MachineContext], Findings] | None = None
    """For MIR and assembly alike. It words its findings for MIR, and the runner respells them."""
    check_assembly: Callable[[AsmContext], Findings] | None = None
    check_comments: Callable[[Section, Script], Findings] | None = None
    """Its spans count the section's own lines, as comments have no code line."""
    check_change: Callable[[Change], Findings] | None = None
    """Reads a function before and after LLVM's passes. Its spans are in the function before."""
    by_running: ByRunning | None = None
    amdgpu_only: bool = True
    first_stage: Stage = Stage.IR
    last_stage: Stage = Stage.FINAL
    """The stages between which it holds for machine code."""
    needs_processor: bool = False
    """With none named, it finds only what holds on them all, and the runner says so."""
    basis: Basis = Basis.BEHAVIOUR
    in_audit: InAudit = InAudit()
    gives_way_to: Callable[[Diagnostic, Diagnostic], bool] | None = None
    """Takes one of its own and another code's in that function: whether that tells the same fault better."""

    @property
    def summary(self) -> str:
        return self.documentation.strip().partition("\n")[0]

    def holds_for(self, context: AnyContext) -> bool:
        is_in_stage = context.stage is Stage.IR or self.first_stage <= context.stage <= self.last_stage
        return is_in_stage and (context.target.is_amdgcn or not self.amdgpu_only)


@cache
def all_rules() -> dict[str, Rule]:
    return {rule.code: rule for rule in collect(__package__, "RULE")}


@cache
def spelling_rules() -> dict[str, Rule]:
    """Those for syntax, names and operands, which need no dataflow."""
    return {code: rule for code, rule in all_rules().items() if rule.basis.is_spelling}


def code_of_comparison() -> str:
    """What the audit reports a difference between two runs as."""
    return next(rule.code for rule in all_rules().values() if rule.in_audit.holds is Holds.WHEN_RUN)


@cache
def codes_by_running() -> dict[ByRunning, list[str]]:
    found: dict[ByRunning, list[str]] = {}
    for rule in all_rules().values():
        if rule.by_running:
            found.setdefault(rule.by_running, []).append(rule.code)
    return found
