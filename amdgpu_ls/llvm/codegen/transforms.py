"""Has LLVM transform an excerpt: by named passes, as its RUN line says, or down to assembly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from amdgpu_ls.llvm.codegen.pass_names import known_passes, split_passes
from amdgpu_ls.llvm.codegen.pass_plan import pass_plan
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, excerpt_of
from amdgpu_ls.llvm.invoke import codegen_flags, prints_mir, run_llvm
from amdgpu_ls.llvm.programs.failures import TransformError, failure_in
from amdgpu_ls.llvm.programs.process import Cancellation, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm, Tool
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.section import Language

_UNKNOWN_PASS = re.compile(
    r"unknown (?:\w+ )*(?:pass|pipeline)|is not registered|invalid use of|argument '-passes"
)
_STACK_STAND_IN = re.compile(r"\$(?:private_rsrc|sp|fp)_reg\b")
_NO_STACK = (
    " The code needs a stack, and its `machineFunctionInfo` gives no registers for one: "
    "set `isEntryFunction`, or `scratchRSrcReg` and `stackPtrOffsetReg`."
)
_IN_BOTH_LANGUAGES = {"print", "verify", "invalidate"}
# Passes that are attached to a neighbour, such as `si-wqm`, cannot be starting points.
_RESUME_AT = {
    Stage.GENERIC: ["-global-isel", "-start-before=legalizer"],
    Stage.SELECTED: ["-start-before=finalize-isel"],
    Stage.COPIES_FIXED: ["-start-after=finalize-isel"],
    Stage.CONTROL_FLOW_LOWERED: ["-start-after=phi-node-elimination"],
    Stage.LANE_MODES_LOWERED: ["-start-after=machine-scheduler"],
    Stage.ALLOCATED: ["-start-before=prologepilog"],
    Stage.PSEUDOS_EXPANDED: ["-start-after=postrapseudos"],
    Stage.MEMORY_LEGALIZED: ["-start-after=si-memory-legalizer"],
    Stage.WAITS_INSERTED: ["-start-after=si-insert-waitcnts"],
    Stage.HAZARDS_RESOLVED: ["-start-after=post-RA-hazard-rec"],
    Stage.SGPR_WAITS_INSERTED: ["-start-before=branch-relaxation"],
    Stage.FINAL: ["-start-after=branch-relaxation"],
}


class UnknownPassError(TransformError):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


class Output(NamedTuple):
    text: str
    language: Language | None
    """None for assembly."""
    compiled_to: str = ""
    """The pass up to which IR had to be compiled, since it only runs inside the code generator."""
    printed: str = ""
    """What the passes wrote to standard error, as `print<uniformity>` does."""


def resume_flags(configuration: Configuration, stage: Stage) -> list[str]:
    """The flags with which llc goes on from code at this stage."""
    own = [flag for flag in configuration.flags if flag.startswith("-start-")]
    return own if own and not configuration.overrides.stage else _RESUME_AT.get(stage, [])


def for_codegen(configuration: Configuration) -> Configuration:
    """llc would take a file that names no target to be for the machine that it runs on."""
    return configuration if configuration.triple else replace(configuration, triple="amdgcn")


@dataclass(frozen=True)
class Transformer:
    """Each method raises `TransformError` and `Cancelled`."""

    llvm: Llvm
    configuration: Configuration
    cancellation: Cancellation

    def passes(self, excerpt: Excerpt, names: Sequence[str]) -> Output:
        if together := self._together(excerpt, ",".join(names)):
            return together
        if len(names) == 1:
            return self._compiled_to(excerpt, names[0])
        # No one tool takes them all, or opt wants them nested.
        first = self.passes(excerpt, names[:1])
        assert first.language
        rest = self.passes(excerpt_of(first.text, first.language), names[1:])
        return rest._replace(
            compiled_to=first.compiled_to or rest.compiled_to, printed=first.printed + rest.printed
        )

    def unchanged(self, excerpt: Excerpt, compiled_to: str = "") -> str:
        """The input as LLVM prints it, which is what to compare a pass's result with."""
        if compiled_to:
            return self._text(self._run("llc", excerpt, [f"-stop-before={compiled_to}"]))
        if excerpt.language is Language.MIR:
            return self._text(self._run("llc", excerpt, ["-run-pass=none"]))
        return self._text(self._run("opt", excerpt, []))

    def assembly(self, excerpt: Excerpt, stage: Stage, *flags: str) -> Output:
        """Or what llc prints in its place with these flags."""
        outcome = self._run("llc", excerpt, [*resume_flags(self.configuration, stage), *flags])
        return Output(self._text(outcome), None, printed=outcome.stderr)

    def compiled(self, excerpt: Excerpt, flags: list[str]) -> str:
        """`flags` say where llc starts and stops."""
        return self._text(self._run("llc", excerpt, flags))

    def run_line(self, excerpt: Excerpt) -> Output:
        configuration = self.configuration
        if configuration.preprocessed:
            raise TransformError("the RUN line edits the file before LLVM reads it, and only LLVM is run")
        if not configuration.tool:
            raise TransformError("no RUN line gives this file to llc or opt")
        tool: Tool = "llc" if configuration.tool == "llc" else "opt"
        outcome = run_llvm(
            self.llvm, tool, excerpt, configuration, configuration.flags, cancellation=self.cancellation
        )
        language = Language.IR if tool == "opt" else Language.MIR if prints_mir(configuration.flags) else None
        return Output(self._text(outcome), language, printed=outcome.stderr)

    def _together(self, excerpt: Excerpt, names: str) -> Output | None:
        """None if the tool does not take that list."""
        is_ir = excerpt.language is Language.IR
        if is_ir and any(map(self._is_machine_pass, split_passes(names))):
            return None  # opt takes these names, and then crashes
        for flag in ["-passes"] if is_ir else ["-run-pass", "-passes"]:
            outcome = self._run("opt" if is_ir else "llc", excerpt, [f"{flag}={names}"])
            if outcome.ok or not _UNKNOWN_PASS.search(outcome.stderr.partition("\n")[0]):
                return Output(self._text(outcome), excerpt.language, printed=outcome.stderr)
        return None

    def _is_machine_pass(self, name: str) -> bool:
        machine = known_passes(self.llvm, for_codegen(self.configuration), Language.MIR)
        return name.partition(",")[0] in machine.keys() - _IN_BOTH_LANGUAGES

    def _compiled_to(self, excerpt: Excerpt, name: str) -> Output:
        argument, _, instance = name.partition(",")
        runs = pass_plan(self.llvm, for_codegen(self.configuration)).passes.count(argument)
        if not runs and excerpt.language is Language.IR and self._is_machine_pass(name):
            raise TransformError(f"`{name}` is a machine pass that llc does not run for this configuration")
        if not runs or (instance and not instance.isdecimal()):
            raise UnknownPassError(name)
        if excerpt.language is Language.MIR:
            raise TransformError(
                f"a pass runs alone on MIR, so it has no instance number: name `{argument}`"
                if instance
                else f"`{name}` cannot run on MIR"
            )
        if int(instance or 0) >= runs:
            raise TransformError(f"the last instance of `{argument}` is `{argument},{runs - 1}`")
        return Output(self._text(self._run("llc", excerpt, [f"-stop-after={name}"])), Language.MIR, name)

    def _run(self, tool: Tool, excerpt: Excerpt, flags: list[str]) -> Outcome:
        if not self.llvm.has(tool):
            raise TransformError(f"there is no {tool} beside {self.llvm.path}")
        configuration = for_codegen(self.configuration) if tool == "llc" else self.configuration
        # To opt, `-O2` is a list of passes.
        tuning = [flag for flag in codegen_flags(configuration) if tool == "llc" or not flag.startswith("-O")]
        return run_llvm(
            self.llvm, tool, excerpt, configuration, [*tuning, *flags], cancellation=self.cancellation
        )

    def _text(self, outcome: Outcome) -> str:
        if failure := failure_in(self.llvm, outcome):
            raise TransformError(failure.message + _NO_STACK * bool(_STACK_STAND_IN.search(outcome.stderr)))
        return outcome.stdout
