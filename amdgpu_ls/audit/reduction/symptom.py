"""What must stay true of a text while it is reduced."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from amdgpu_ls.audit.blame import guilty_of
from amdgpu_ls.audit.compiling import compile_all
from amdgpu_ls.audit.faults import Fault, faults_in, input_faults
from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.reproducer import gist_of, gist_of_failure
from amdgpu_ls.audit.states import Compilation, Input
from amdgpu_ls.llvm.inputs.excerpt import cut_to_compile
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import failure_of
from amdgpu_ls.rules.merging import without_repeats
from amdgpu_ls.rules.rule import codes_by_running
from amdgpu_ls.simulator.checking import check_by_running
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source

# A reducer puts these in the place of what it deletes, and a report that has them is not believed.
_UNDEFINED = re.compile(
    r"\b(?:poison|undef|unreachable|IMPLICIT_DEF)\b"
    r"|^.*\b(?:load|store|atomicrmw|cmpxchg|getelementptr|call)\b.*\bptr\b[^,=\n]* null\b"
    r"|\bcall [^@%\n]*\bnull\(|\b[su](?:div|rem) .*, (?:0|zeroinitializer)$",
    re.MULTILINE,
)
_PARTICULARS = re.compile(r"`[^`]*`|\d|s\b")


class Finding(NamedTuple):
    fault: Fault
    pass_name: str
    """Empty for one of the file's own."""


def undefined_count(text: str) -> int:
    return len(_UNDEFINED.findall(text))


def faults_of(
    snapshot: Snapshot, recipe: Recipe, name: str, code: str, *, is_own: bool, gives_way: bool
) -> list[Fault]:
    """Those with that code that the text has, or else that compiling it brings in."""
    source = Input(name, Compilation(recipe, cut_to_compile(snapshot, [name])))
    found = list(input_faults(source))
    if not is_own:
        found += [each for compiled in compile_all(recipe, snapshot, [name]) for each in faults_in(compiled)]
    elif checks := [how.check for how, codes in codes_by_running().items() if code in codes]:
        sections = snapshot.last_sections
        seen = check_by_running(sections, snapshot.module, [recipe.configuration], {name: checks})[name]
        found += [
            Fault(each.placed(sections[name]), source, frozenset()) for each in seen if each.severity.is_alarm
        ]
    diagnostics = [each.diagnostic for each in found]
    told = without_repeats(diagnostics) if gives_way else diagnostics
    wanted = [each for each in told if each.code == code and each.is_from_audit != is_own]
    return [each for each in found if each.diagnostic in wanted]


def _kind_of(fault: Fault) -> str:
    """With no pass to go by, the wording keeps a read that races from turning into a write that does."""
    found = fault.diagnostic
    return gist_of(fault) if found.is_from_audit else _PARTICULARS.sub("", found.message.partition("\n")[0])


def blamed(fault: Fault) -> Finding:
    return Finding(fault, guilty_of(fault).name if fault.diagnostic.is_from_audit else "")


@dataclass(frozen=True)
class Symptom:
    original: Finding
    gives_way: bool
    """To a more specific code. Not if the original would have, but for the user's choice of codes."""

    @property
    def recipe(self) -> Recipe:
        return self.original.fault.source.compilation.recipe

    @property
    def language(self) -> Language:
        return self.original.fault.source.compilation.excerpt.language

    def shows_in(self, text: str) -> bool:
        """Whether the same code is reported, found out as cheaply as can be."""
        fault, snapshot = self.original.fault, Snapshot(Source(text, self.language))
        if not self._has_function(snapshot):
            return False
        if not fault.failure and not fault.witness:
            return bool(self._faults(snapshot))
        recipe = self.recipe if fault.failure else self.recipe.without_verifier()
        compilation = Compilation(recipe, cut_to_compile(snapshot, [fault.source.name]))
        outcome = recipe.run(compilation.excerpt)
        if fault.failure:
            return not outcome.ok and gist_of_failure(failure_of(recipe.llvm, outcome)) == gist_of(fault)
        from amdgpu_ls.audit.values import differs, undefined_behaviours

        compilation.output = outcome.stdout
        source = Input(fault.source.name, compilation)
        return (
            outcome.ok
            and differs(source)
            and undefined_behaviours(source) <= undefined_behaviours(fault.source)
        )

    def finding_in(self, text: str) -> Finding | None:
        """As `blame` would tell it, if that is the same code and the same pass."""
        snapshot = Snapshot(Source(text, self.language))
        found = map(blamed, self._faults(snapshot) if self._has_function(snapshot) else ())
        return next((each for each in found if each.pass_name == self.original.pass_name), None)

    def lines_in(self, text: str) -> set[int]:
        """Those that its diagnostics point at."""
        found = (each.diagnostic for each in self._faults(Snapshot(Source(text, self.language))))
        return {span.line for each in found for span in (each.span, *(other.span for other in each.related))}

    def _has_function(self, snapshot: Snapshot) -> bool:
        parts = snapshot.functions.get(self.original.fault.source.name)
        return bool(parts) and (parts or [])[-1].section.is_ir == (self.language is Language.IR)

    def _faults(self, snapshot: Snapshot) -> list[Fault]:
        fault = self.original.fault
        found = faults_of(
            snapshot,
            self.recipe,
            fault.source.name,
            fault.diagnostic.code,
            is_own=not fault.diagnostic.is_from_audit,
            gives_way=self.gives_way,
        )
        return [each for each in found if _kind_of(each) == _kind_of(fault)]
