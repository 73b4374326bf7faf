"""What each pass of the code generator does to one function, from one compile."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from amdgpu_ls.llvm.codegen.pass_plan import PIECEWISE_TITLES, PassPlan, pass_plan
from amdgpu_ls.llvm.codegen.renumbering import numbered_like
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.invoke import codegen_flags, run_llvm
from amdgpu_ls.llvm.programs.failures import Failure, failure_in
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.dump import dumps_in
from amdgpu_ls.syntax.dump.sections import split_dump
from amdgpu_ls.syntax.section import Language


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


class _Dump(NamedTuple):
    is_after: bool
    title: str
    argument: str
    text: str


def is_dump(text: str) -> bool:
    return text.startswith("# Machine code")


def pipeline_of(
    llvm: Llvm,
    excerpt: Excerpt,
    function: str,
    configuration: Configuration,
    passes: Sequence[str] = (),
    cancellation: Cancellation | None = None,
) -> Pipeline:
    """Compile under the configuration's tuning flags. Raises only `Cancelled`.

    Use `cut_to_compile`. `passes` are flags such as `-start-after=NAME`, which MIR needs.
    """
    plan = pass_plan(llvm, configuration)
    skipped = next((plan.skipped_by(flag) for flag in passes if flag.startswith("-start-")), ())
    listed = [
        name for flag in passes if flag.startswith("-run-pass=") for name in flag.partition("=")[2].split(",")
    ]
    first = (listed or plan.passes[len(skipped) :])[:1]
    printed = [name for name in plan.ir if name not in PIECEWISE_TITLES and excerpt.language is Language.IR]
    flags = [
        *codegen_flags(configuration),
        *passes,
        f"-filter-print-funcs={function}",
        "-print-changed",  # machine passes only; it also names those that change nothing
        *(f"-print-after={name}" for name in dict.fromkeys(printed)),
        *(f"-print-before={name}" for name in (*first, *(name for name, _ in _piecewise_before(plan)))),
    ]
    outcome = run_llvm(llvm, "llc", excerpt, configuration, flags, cancellation=cancellation)
    steps, ran = _steps(_dumps(outcome.stderr), plan, Counter(skipped))
    return Pipeline(steps, ran, failure_in(llvm, outcome))


def _piecewise_before(plan: PassPlan) -> dict[tuple[str, int], str]:
    """For a pass and its instance, the loop or region pass whose result is seen just before it."""
    return {
        (name, plan.ir[:index].count(name)): plan.ir[index - 1]
        for index, name in enumerate(plan.ir)
        if index and plan.ir[index - 1] in PIECEWISE_TITLES and name not in PIECEWISE_TITLES
    }


def _dumps(stderr: str) -> Iterator[_Dump]:
    for dump in dumps_in(split_dump(stderr.split("\n"), 0)):
        if (banner := dump.banner) and banner.argument:
            whole = (each.plain_text for each in dump.sections if each.is_function and not each.is_fragment)
            yield _Dump(banner.is_after, banner.title, banner.argument, next(whole, ""))


def _steps(dumps: Iterator[_Dump], plan: PassPlan, seen: Counter[str]) -> tuple[list[Step], dict[str, str]]:
    piecewise = _piecewise_before(plan)
    steps: list[Step] = []
    ran: dict[str, str] = {}
    current, renumbered = "", cache(numbered_like)  # prints of the module and of the function take turns
    for is_after, title, argument, text in dumps:
        if not is_after:
            argument = piecewise.get((argument, seen[argument]), "")
            if not current or not argument:
                current = current or text
                continue
            title = PIECEWISE_TITLES[argument]
        text = text or current
        before = current if is_dump(text) else renumbered(current, text)
        step = Step(argument, seen[argument], title, before, text)
        # A loop pass brings an `lcssa` of its own, which `-stop-after` does not count.
        seen[argument] += argument != "lcssa" or "licm" in seen or "licm" not in plan.ir
        if _code(before) != _code(text):
            steps.append(step)
        ran[step.name] = current = text
    return steps, ran


def _code(text: str) -> str:
    """A dump's first line has properties such as `NoPHIs`, which a pass sets even if it had no work."""
    return text.partition("\n")[2] if is_dump(text) else text
