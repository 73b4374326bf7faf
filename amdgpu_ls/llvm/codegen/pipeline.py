"""What each pass of the code generator does to one function."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from amdgpu_ls.llvm.codegen.dumps import dumps_in, is_dump
from amdgpu_ls.llvm.codegen.pass_plan import PIECEWISE_TITLES, PassPlan, pass_plan
from amdgpu_ls.llvm.codegen.renumbering import numbered_like
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.invoke import codegen_flags, run_llvm
from amdgpu_ls.llvm.programs.failures import Failure, failure_in
from amdgpu_ls.llvm.programs.process import Cancellation, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.section import Language

_MODIFICATION = re.compile(r"Made Modification '(.*?)' on ")
_FEW_LINES = 150
"""Printing so few after every pass costs no more than asking llc which passes change them."""


class Step(NamedTuple):
    """A pass that changed the function."""

    argument: str
    """LLVM's name for it on the command line, such as `si-wqm`."""
    instance: int
    """From 0, as in `-stop-after=NAME,N`."""
    title: str
    """Such as `SI Whole Quad Mode`."""
    before: str
    """IR has the numbers that `text` has for the same values and metadata."""
    text: str
    """The function afterwards: IR, or LLVM's dump of machine code, which is not MIR."""

    @property
    def name(self) -> str:
        return f"{self.argument},{self.instance}" if self.instance else self.argument

    @property
    def is_machine(self) -> bool:
        return is_dump(self.text)


class Pipeline(NamedTuple):
    steps: list[Step]
    ran: dict[str, str]
    """The function after each pass, changed or not, by the pass's name with `,N` for a later instance."""
    failure: Failure | None
    """The steps up to it are still there."""


class _Print(NamedTuple):
    is_after: bool
    title: str
    argument: str
    text: str
    """Empty where the pass has changed nothing."""


def pipeline_of(
    llvm: Llvm,
    excerpt: Excerpt,
    function: str,
    configuration: Configuration,
    passes: Sequence[str] = (),
    cancellation: Cancellation | None = None,
    *,
    with_ir: bool = True,
) -> Pipeline:
    """Compile under the configuration's tuning flags. Raises only `Cancelled`.

    Use `cut_to_compile`. `passes` are flags such as `-start-after=NAME`, which MIR needs.
    """
    plan = pass_plan(llvm, configuration)
    skipped = plan.skipped_by(passes)
    listed = [
        name for flag in passes if flag.startswith("-run-pass=") for name in flag.partition("=")[2].split(",")
    ]
    first = (listed or plan.passes[len(skipped) :])[:1]
    over_ir = plan.ir if with_ir and excerpt.language is Language.IR else ()

    def run(*own: str) -> Outcome:
        flags = [*codegen_flags(configuration), *passes, *own]
        return run_llvm(llvm, "llc", excerpt, configuration, flags, cancellation=cancellation)

    def traced(unprinted: Set[str]) -> Pipeline:
        after = dict.fromkeys(name for name in over_ir if name not in (*PIECEWISE_TITLES, *unprinted))
        outcome = run(
            f"-filter-print-funcs={function}",
            "-print-changed",  # machine passes only; it also names those that change nothing
            *(f"-print-after={name}" for name in after),
            *(
                f"-print-before={name}"
                for name in (*first, *(name for name, _ in _piecewise_before(over_ir)))
            ),
        )
        steps, ran = _steps(_prints(outcome.stderr, plan, unprinted), over_ir, Counter(skipped))
        return Pipeline(steps, ran, failure_in(llvm, outcome))

    # Printing IR takes llc far longer than compiling it, and most passes say that they changed nothing.
    # A row of those is printed only at its end, which shows whether they were right.
    is_long = any(len(part.section.code.lines) > _FEW_LINES for part in excerpt.snapshot.functions[function])
    if is_long and over_ir and plan.machine and not passes:
        idle = _idle_passes(run("-debug-pass=Executions", f"-stop-before={plan.machine[0]}"), plan)
        ends = {name for name, following in zip_longest(over_ir, over_ir[1:]) if following not in idle}
        pipeline = traced(idle - ends)
        if not pipeline.failure and idle.isdisjoint(step.argument for step in pipeline.steps):
            return pipeline
    return traced(set())


def _idle_passes(executions: Outcome, plan: PassPlan) -> set[str]:
    """Those over IR that report no change. One over loops or regions is told by the passes around it."""
    titles = set(_MODIFICATION.findall(executions.stderr))
    busy = {*PIECEWISE_TITLES, *(name for name, _ in _piecewise_before(plan.ir))}
    return {name for name in plan.ir if executions.ok and plan.titles[name] not in titles} - busy


def _piecewise_before(over_ir: Sequence[str]) -> dict[tuple[str, int], str]:
    """For a pass and its instance, the loop or region pass whose result is seen just before it."""
    return {
        (name, over_ir[:index].count(name)): over_ir[index - 1]
        for index, name in enumerate(over_ir)
        if index and over_ir[index - 1] in PIECEWISE_TITLES and name not in PIECEWISE_TITLES
    }


def _prints(stderr: str, plan: PassPlan, unprinted: Set[str]) -> Iterator[_Print]:
    """With an empty one in the place of each pass that was not printed."""
    ahead = plan.ir
    for dump in dumps_in(stderr):
        banner = dump.banner
        if banner.is_after and banner.argument in ahead:
            place = ahead.index(banner.argument)
            yield from (
                _Print(True, plan.titles[name], name, "") for name in ahead[:place] if name in unprinted
            )
            ahead = ahead[place + 1 :]
        yield _Print(banner.is_after, banner.title, banner.argument, dump.text)


def _steps(
    prints: Iterator[_Print], over_ir: Sequence[str], seen: Counter[str]
) -> tuple[list[Step], dict[str, str]]:
    piecewise = _piecewise_before(over_ir)
    steps: list[Step] = []
    ran: dict[str, str] = {}
    current, renumbered = "", cache(numbered_like)  # prints of the module and of the function take turns
    for is_after, title, argument, text in prints:
        if not is_after:
            argument = piecewise.get((argument, seen[argument]), "")
            if not current or not argument:
                current = current or text
                continue
            title = PIECEWISE_TITLES[argument]
        elif argument == "lcssa" and "licm" in over_ir and "licm" not in seen:
            argument = "lcssa-for-licm"  # a loop pass brings its own, which `-stop-after` does not count
        text = text or current
        before = current if is_dump(text) else renumbered(current, text)
        step = Step(argument, seen[argument], title, before, text)
        seen[argument] += 1
        if _code(before) != _code(text):
            steps.append(step)
        ran[step.name] = current = text
    return steps, ran


def _code(text: str) -> str:
    """A dump's first line has properties such as `NoPHIs`, which a pass sets even if it had no work."""
    return text.partition("\n")[2] if is_dump(text) else text
