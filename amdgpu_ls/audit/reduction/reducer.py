"""Drives llvm-reduce, a few of its passes at a time.

An attempt is only asked whether the code is still reported. Blame costs several compiles, so it comes after
each stage. If the fault has slipped to another pass, the stage is done again with blame in every test.
"""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce as fold
from itertools import product
from typing import NamedTuple, Protocol

from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.reduction.dead_code import without_dead_code, without_other_actions
from amdgpu_ls.audit.reduction.symptom import Finding, Symptom, blamed, faults_of, undefined_count
from amdgpu_ls.audit.reduction.tidying import tidyings, with_names, without_clutter
from amdgpu_ls.audit.reproducer import Reproducer, as_test
from amdgpu_ls.gc_tuning import keep_running
from amdgpu_ls.llvm.inputs.excerpt import excerpt_of
from amdgpu_ls.llvm.inputs.respelling import with_printing_undone
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.invoke import readable, target_flags
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.llvm_reduce import delta_passes, reducer_for, run_reducer
from amdgpu_ls.syntax.section import Language


class _Stage(NamedTuple):
    passes: str
    is_fine: bool = False
    """It tries one instruction at a time, from the last, as each that goes may take all its inputs along."""
    repeats: bool = False
    """Its attempts are so fruitful that it goes on until none is."""


# What removes most for fewest attempts comes first. The passes that only put in poison are left out.
_STAGES = {
    Language.IR: (
        _Stage(
            "strip-debug-info functions function-bodies special-globals aliases global-variables"
            " simplify-conditionals-true simplify-conditionals-false unreachable-basic-blocks simplify-cfg"
        ),
        _Stage("instructions simplify-instructions", is_fine=True, repeats=True),
        _Stage(
            "arguments instructions-to-return operands-to-args operands-skip"
            " arguments basic-blocks simplify-cfg",
            is_fine=True,
        ),
        _Stage(
            "metadata named-metadata attributes target-features-attr operand-bundles"
            " function-data global-values global-objects global-initializers instruction-flags volatile"
            " atomic-ordering syncscopes inline-call-sites functions"
        ),
    ),
    Language.MIR: (
        _Stage("instructions", is_fine=True, repeats=True),
        _Stage(
            "ir-instruction-references ir-block-references ir-function-references instruction-flags"
            " register-uses register-defs register-hints"
        ),
    ),
}
_FINEST = 20
_WORTH_A_NEW_START = 40
"""Dead instructions, each of which llvm-reduce would otherwise print the whole file for."""
_NAMED_RESULT = re.compile(r"^ +(?:[a-z-]+ )*%\S+ = ", re.MULTILINE)
_LAYOUT = re.compile(r'^ *(target datalayout = "[^"\n]*")', re.MULTILINE)
_IR_INSTRUCTION = re.compile(r"^[ \t]+(?!#dbg_)[%a-z]", re.MULTILINE)
_MIR_INSTRUCTION = re.compile(r"^[ \t]+(?!bb\.|liveins:|successors:)[%$\w]", re.MULTILINE)


class Progress(NamedTuple):
    instructions: int
    at_first: int
    attempts: int


class Watcher(Protocol):
    def is_stopped(self) -> bool:
        """Once it is, the smallest so far is the result."""

    def note(self, progress: Progress) -> None: ...


class Reduced(NamedTuple):
    file: Reproducer
    pass_name: str
    progress: Progress
    is_finished: bool


class _Stopped(Exception):  # noqa: N818 - it is no error
    pass


class _Enough(Exception):  # noqa: N818 - it is no error
    """Ends one run of llvm-reduce."""


def reduce(
    snapshot: Snapshot,
    recipes: Sequence[Recipe],
    function: str,
    code: str,
    line: int,
    watcher: Watcher,
    seconds: float | None = None,
) -> Reduced | None:
    """The finding with that code that is nearest to the line, or None. Raises `TroubleError`."""
    keep_running()
    deadline = None if seconds is None else time.monotonic() + seconds
    for gives_way, is_own, recipe in product((True, False), (True, False), recipes):
        found = faults_of(snapshot, recipe, function, code, is_own=is_own, gives_way=gives_way)
        if found := [each for each in found if not is_own or each.diagnostic.span.line == line]:
            fault = min(found, key=lambda each: abs(each.diagnostic.span.line - line))
            return _Reduction(Symptom(blamed(fault), gives_way), watcher, deadline).result()
    return None


def instruction_count(text: str, language: Language) -> int:
    if language is Language.IR:
        return len(_IR_INSTRUCTION.findall(text))
    return sum(
        len(_MIR_INSTRUCTION.findall(body.partition("\n...")[0])) for body in text.split("\nbody:")[1:]
    )


class _Reduction:
    def __init__(self, symptom: Symptom, watcher: Watcher, deadline: float | None) -> None:
        self._symptom, self._watcher, self._deadline = symptom, watcher, deadline
        self._language, recipe = symptom.language, symptom.recipe
        self._reducer = reducer_for(recipe.llvm)
        excerpt = with_printing_undone(symptom.original.fault.source.alone)
        self._text = self._with_layout(
            without_clutter(readable(recipe.llvm, excerpt, recipe.configuration).text)
        )
        self._finding = symptom.original
        """`_text` is the smallest that blame has confirmed, and this is what it said."""
        self._accepted: list[str] = []
        """Since then."""
        self._answers: dict[tuple[str, bool], bool] = {}
        self._at_first = instruction_count(self._text, self._language)
        self._drops_dead_code = True

    def result(self) -> Reduced:
        is_finished = True
        try:
            self._prepare()
            self._shrink()
        except _Stopped:
            is_finished = False
            self._confirm()
        self._tidy()
        fault, pass_name = self._finding
        details = fault.diagnostic.message.splitlines()
        text = as_test(self._text, self._language, self._symptom.recipe, fault, pass_name, details)
        file = Reproducer(text, self._language)
        return Reduced(file, pass_name, self._progress(self._text), is_finished)

    def _prepare(self) -> None:
        """Has llvm-reduce print the text its own way, and tries the likeliest cuts at once."""
        printed = []

        def take(attempt: str) -> bool:
            printed.append(without_clutter(attempt))
            raise _Enough

        self._run_reducer(_STAGES[self._language][0], take)
        forms = [with_names(printed[0]), printed[0]] if self._language is Language.IR else printed
        if not (text := next(filter(self._shows, forms), "")):
            raise TroubleError(f"the finding is gone once {self._reducer.name} has read and printed the file")
        self._accepted.append(text)
        self._drops_dead_code = self._try(without_dead_code(text, self._language), is_strict=False)
        if self._drops_dead_code and self._language is Language.IR:
            cut = without_other_actions(text, self._symptom.lines_in(text))
            self._try(without_dead_code(cut, self._language), is_strict=False)
        if not self._confirm():
            self._drops_dead_code = without_dead_code(self._text, self._language) == self._text

    def _shrink(self) -> None:
        """Until no stage has anything left to remove."""
        stages = _STAGES[self._language]
        idle, turn = 0, 0
        while idle < len(stages):
            before = instruction_count(self._text, self._language)
            for is_strict in (False, True):
                self._run_stage(stages[turn % len(stages)], is_strict=is_strict)
                if self._confirm():
                    break
            idle = idle + 1 if instruction_count(self._text, self._language) >= before else 1
            turn += 1

    def _run_stage(self, stage: _Stage, *, is_strict: bool) -> None:
        is_first = True

        def is_interesting(attempt: str) -> bool:
            nonlocal is_first
            if is_first:
                is_first = False
                return True
            text = whole = without_clutter(attempt)
            if self._drops_dead_code:
                text = without_dead_code(whole, self._language)
            if not self._try(text, is_strict=is_strict):
                return False
            dead, live = whole.count("\n") - text.count("\n"), instruction_count(text, self._language)
            if dead > max(live, _WORTH_A_NEW_START):
                raise _Enough
            return True

        is_done = False
        while not is_done:
            is_first, before = True, self._smallest.count("\n")
            is_done = self._run_reducer(stage, is_interesting)
            is_done &= not stage.repeats or self._smallest.count("\n") >= before

    def _run_reducer(self, stage: _Stage, is_interesting: Callable[[str], bool]) -> bool:
        """Whether it came to its end."""
        known = delta_passes(self._reducer, self._language)
        # With registers allocated, an instruction takes no others along, so halving is quicker.
        is_fine = stage.is_fine and bool(_NAMED_RESULT.search(self._smallest))
        flags = [
            *target_flags(self._symptom.recipe.configuration),
            f"--delta-passes={','.join(each for each in stage.passes.split() if each in known)}",
            f"--starting-granularity-level={_FINEST * is_fine}",
            "--max-pass-iterations=1",
        ]
        with suppress(_Enough):
            run_reducer(self._reducer, self._smallest, self._language, flags, is_interesting)
            return True
        return False

    @property
    def _smallest(self) -> str:
        return self._accepted[-1] if self._accepted else self._text

    def _try(self, text: str, *, is_strict: bool) -> bool:
        """Accepts it if it has the symptom."""
        if self._watcher.is_stopped() or (self._deadline and time.monotonic() > self._deadline):
            raise _Stopped
        if text == self._smallest:
            return True
        if undefined_count(text) > undefined_count(self._smallest):
            return False
        if (text, False) not in self._answers:
            self._watcher.note(self._progress(self._smallest))
            self._answers[text, False] = self._shows(text)
        if is_strict and self._answers[text, False] and (text, True) not in self._answers:
            self._answers[text, True] = self._symptom.finding_in(text) is not None
        if is_accepted := self._answers[text, False] and (not is_strict or self._answers[text, True]):
            self._accepted.append(text)
        return is_accepted

    def _shows(self, text: str) -> bool:
        """An attempt on which LLVM hangs is just not interesting."""
        try:
            return self._symptom.shows_in(text)
        except TroubleError:
            return False

    def _confirm(self) -> bool:
        """Keeps the last accepted text on which blame agrees. Whether that is the very last."""
        texts, self._accepted = [each for each in dict.fromkeys(self._accepted) if each != self._text], []
        if not texts or self._keep(texts[-1]):
            return True
        right, wrong = -1, len(texts) - 1
        while wrong - right > 1:
            middle = (right + wrong) // 2
            right, wrong = (middle, wrong) if self._keep(texts[middle]) else (right, middle)
        return False

    def _keep(self, text: str) -> bool:
        finding: Finding | None = self._symptom.finding_in(text)
        if finding:
            self._text, self._finding = text, finding
        return finding is not None

    def _tidy(self) -> None:
        edits = list(tidyings(self._text, self._language))
        if self._keep(without_clutter(fold(lambda text, edit: edit(text), edits, self._text))):
            return
        text = self._text
        for edit in edits:
            if (tidier := without_clutter(edit(text))) != text and self._shows(tidier):
                text = tidier
        self._keep(text)

    def _progress(self, text: str) -> Progress:
        return Progress(instruction_count(text, self._language), self._at_first, len(self._answers))

    def _with_layout(self, text: str) -> str:
        """llvm-reduce would otherwise give loads and allocas the alignments of no target."""
        if self._language is Language.MIR or _LAYOUT.search(text):
            return text
        empty = excerpt_of("define void @f() { ret void }", Language.IR)
        printed = self._symptom.recipe.with_passes("-stop-after=finalize-isel").run(empty).stdout
        return f"{found[1]}\n{text}" if (found := _LAYOUT.search(printed)) else text
