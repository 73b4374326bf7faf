"""What the audit compiles a file as: the RUN line's own flags, from its start to its stop."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from amdgpu_ls.llvm.codegen.transforms import resume_flags
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.invoke import chooses_passes, codegen_flags, prints_mir, run_llvm
from amdgpu_ls.llvm.programs.failures import TroubleError, trouble_of
from amdgpu_ls.llvm.programs.process import Ending, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.allowed_flags import PASS_FLAGS
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.stage import Stage, pipeline_passes, stage_after, stage_before
from amdgpu_ls.syntax.section import Language

VERIFY = "-verify-machineinstrs"
LAST_PASS, PRINTER = "branch-relaxation", "amdgpu-asm-printer"
_ONLY_REPORTS = re.compile(
    r"debug(?:-only|-pass)?|stats|time-.*|print-.*|filter-print.*|pass-remarks.*|asm-.*|show-.*|verify-.*"
    r"|amdgpu-dump-hsa-metadata|amdgpu-verify-hsa-metadata|(?:function|data)-sections|no-warn|dag-dump-verbose"
)
_PASS_NAME = re.compile(r"(?:require|invalidate|print)<[^<>]*>|[\w-]+\(|([\w-]+(?:<[^<>]*>)?)")


@dataclass(frozen=True)
class Recipe:
    llvm: Llvm
    configuration: Configuration
    passes: tuple[str, ...]
    """The flags that say which passes run. With none, all do."""
    adds_verifier: bool = False
    """It runs LLVM's machine verifier, of which the RUN line says nothing."""

    def run(self, excerpt: Excerpt, *more: str) -> Outcome:
        """Raises `TroubleError` if LLVM keeps being killed, so that no search takes that for an answer."""
        flags = [*codegen_flags(self.configuration), *self.passes, *[VERIFY] * self.adds_verifier, *more]
        outcome = run_llvm(self.llvm, "llc", excerpt, self.configuration, flags)
        if outcome.ending is Ending.KILLED:
            raise TroubleError(trouble_of(self.llvm, outcome))
        return outcome

    def without_flags(self) -> "Recipe":
        return Recipe(self.llvm, replace(self.configuration, flags=()), ())

    def value(self, flag: str) -> str:
        return ",".join(word.partition("=")[2] for word in self.passes if word.startswith(f"-{flag}="))

    def with_passes(self, *passes: str) -> "Recipe":
        return replace(self, passes=passes)

    def stopping(self, flag: str) -> "Recipe":
        return self.with_passes(*(word for word in self.passes if not word.startswith("-stop-")), flag)

    def without_verifier(self) -> "Recipe":
        flags = tuple(flag for flag in self.configuration.flags if not flag.startswith("-verify-"))
        return replace(self, configuration=replace(self.configuration, flags=flags), adds_verifier=False)

    @property
    def listed(self) -> list[str]:
        """The passes of `-run-pass` or `-passes`."""
        names = _PASS_NAME.findall(f"{self.value('run-pass')},{self.value('passes')}")
        return [name for name in names if name and name != "none"]

    def listing(self, names: Sequence[str]) -> "Recipe":
        """With these in place of the listed passes."""
        flag = "passes" if names and self.value("passes") else "run-pass"
        return self.with_passes(f"-{flag}={','.join(names) or 'none'}")

    @property
    def prints_mir(self) -> bool:
        return prints_mir(self.passes)

    @property
    def last_stage(self) -> Stage | None:
        """None where the passes do not say."""
        if listed := self.listed:
            return next(filter(None, map(stage_reached_by, reversed(listed))), None)
        if name := self.value("stop-after"):
            return stage_after(name)
        return stage_before(name) if (name := self.value("stop-before")) else Stage.FINAL

    def missing_flags(self, unknown: Iterable[str]) -> list[str]:
        """The RUN line's that may change the code, and are kept from LLVM or are `unknown` to it."""
        names = (*self.configuration.refused_flags, *(flag[1:].partition("=")[0] for flag in unknown))
        return [f"-{name}" for name in dict.fromkeys(names) if not _ONLY_REPORTS.fullmatch(name)]


def numbered(passes: list[str]) -> str:
    """The last one's name, with `,N` if it ran before."""
    earlier = passes.count(passes[-1]) - 1
    return f"{passes[-1]},{earlier}" if earlier else passes[-1]


def stage_reached_by(name: str) -> Stage | None:
    """By the pass itself, without those attached to it. `name` may end in `,N`."""
    bare, _, instance = name.partition(",")
    runs = pipeline_passes().get(bare.partition("<")[0])
    return runs[min(int(instance or 0), len(runs) - 1)][1] if runs else None


def _recipe(llvm: Llvm, configuration: Configuration, passes: tuple[str, ...]) -> Recipe:
    """With no triple, only functions whose own `"target-cpu"` is an AMD GPU are compiled."""
    configuration = replace(configuration, triple=configuration.triple or "amdgcn")
    is_settled = configuration.expects_failure or any(each.startswith(VERIFY) for each in configuration.flags)
    return Recipe(llvm, configuration, passes, adds_verifier=not is_settled)


def is_compiled(configuration: Configuration, language: Language) -> bool:
    """By its RUN line, or as IR that has none."""
    return configuration.tool == "llc" or (not configuration.tool and language is Language.IR)


def obstacle_in(configuration: Configuration) -> str:
    """Why the audit cannot do as the RUN line does, with the remedy, or ""."""
    if configuration.preprocessed:
        return "its RUN line edits the file first, and only LLVM is run; check the edited text instead"
    if PASS_FLAGS.isdisjoint(configuration.refused_flags):
        return ""
    return (
        "its RUN line names a pass that is not among those a file may run; "
        "`amdgpu-ls run --pass NAME` runs any that exists, and its output can be checked"
    )


def recipe_for(llvm: Llvm, configuration: Configuration, language: Language) -> Recipe | None:
    """What the RUN line itself compiles, or IR with no RUN line. None if that is nothing, or is not known."""
    if not is_compiled(configuration, language) or obstacle_in(configuration):
        return None
    passes = tuple(filter(chooses_passes, configuration.flags))
    recipe = _recipe(llvm, configuration, passes)
    names_no_pass = (recipe.value("run-pass") or recipe.value("passes")) and not recipe.listed
    return None if names_no_pass else recipe


def recipes_on_request(
    llvm: Llvm, configurations: Iterable[Configuration], stage: Stage, language: Language
) -> list[Recipe]:
    """The RUN lines' own, or else the rest of the pipeline from the input's `stage`."""
    configurations = [each for each in configurations if not each.preprocessed]
    if own := [recipe for each in configurations if (recipe := recipe_for(llvm, each, language))]:
        return own
    return [_recipe(llvm, each, tuple(resume_flags(each, stage))) for each in configurations]
