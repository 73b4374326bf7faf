"""Gives an excerpt to llc or opt under a configuration."""

import re
from collections.abc import Sequence

from amdgpu_ls.llvm.inputs.aliases import under_aliases
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.llvm.inputs.other_versions import for_version
from amdgpu_ls.llvm.inputs.respelling import with_overrides, with_printing_undone
from amdgpu_ls.llvm.inputs.target_id import with_target_id
from amdgpu_ls.llvm.programs.process import Cancellation, Limits, Outcome
from amdgpu_ls.llvm.programs.toolchain import Llvm, Tool
from amdgpu_ls.model.allowed_flags import PASS_FLAGS
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.syntax.section import Language

UNKNOWN_FLAG = re.compile(r"Unknown command line argument '([^']*)'")
_UNKNOWN_PASS = re.compile(r'([\w-]+)(?:" pass)? is not registered')
_RENAMED_PASSES = {"prologepilog": "prolog-epilog", "prolog-epilog": "prologepilog"}  # before and after 22
_COMPILE_SECONDS = 30
_COMPILED_BYTES_A_SECOND = 10_000


def run_llvm(
    llvm: Llvm,
    tool: Tool,
    excerpt: Excerpt,
    configuration: Configuration,
    flags: Sequence[str],
    *,
    cancellation: Cancellation | None = None,
    limits: Limits | None = None,
) -> Outcome:
    """Run with the configuration's target and with `flags`, each one word. The result is on `stdout`.

    The RUN line's other flags are not added: pass `configuration.flags` or `tuning_flags(configuration)`.
    """
    excerpt, configuration = with_target_id(excerpt, configuration, llvm.major)
    target = [*form_flags(tool, excerpt.language), *target_flags(configuration)]
    # The assembler would read any file that inline asm names in an `.include`.
    unassembled = ["-no-integrated-as"] if tool == "llc" else []

    def run(text: str, flags: Sequence[str]) -> Outcome:
        bounds = limits or Limits(_COMPILE_SECONDS + len(text) // _COMPILED_BYTES_A_SECOND)
        words = [*target, *flags, *unassembled]
        return run_text(llvm, tool, text, words, configuration, cancellation=cancellation, limits=bounds)

    return under_aliases(llvm, readable(llvm, with_printing_undone(excerpt), configuration), flags, run)


def run_text(
    llvm: Llvm,
    tool: Tool,
    text: str,
    flags: Sequence[str],
    configuration: Configuration,
    *,
    cancellation: Cancellation | None,
    limits: Limits,
) -> Outcome:
    """A RUN line's flags that this LLVM does not know are left out: many exist only in some builds."""
    is_renamed = False
    left_out: list[str] = []
    while True:
        outcome = llvm.run(tool, flags, text, limits=limits, cancellation=cancellation)
        unknown = set(UNKNOWN_FLAG.findall(outcome.stderr[:10_000])) if not outcome.ok else set()
        droppable = unknown.intersection(tuning_flags(configuration), flags)
        if droppable:
            left_out += sorted(droppable)
            flags = [flag for flag in flags if flag not in droppable]
        elif (name := _renamed_pass_in(outcome)) and not is_renamed:
            flags = [
                flag.replace(name, _RENAMED_PASSES[name]) if chooses_passes(flag) else flag for flag in flags
            ]
            is_renamed = True
        else:
            return outcome._replace(left_out=tuple(left_out))


def _renamed_pass_in(outcome: Outcome) -> str | None:
    unknown = None if outcome.ok else _UNKNOWN_PASS.search(outcome.stderr[:10_000])
    return unknown[1] if unknown and unknown[1] in _RENAMED_PASSES else None


def chooses_passes(flag: str) -> bool:
    return flag[1:].partition("=")[0] in PASS_FLAGS


def prints_mir(flags: Sequence[str]) -> bool:
    """Whether llc stops short of assembly."""
    return any(flag.startswith(("-run-pass=", "-passes=", "-stop-")) for flag in flags)


def tuning_flags(configuration: Configuration) -> list[str]:
    """The RUN line's flags, without those that say which passes run."""
    return [flag for flag in configuration.flags if not chooses_passes(flag)]


def codegen_flags(configuration: Configuration) -> list[str]:
    """The tuning flags for llc, which has no levels for size as opt has."""
    return [flag for flag in tuning_flags(configuration) if flag not in ("-Os", "-Oz")]


def form_flags(tool: Tool, language: Language) -> list[str]:
    """Those that make the tool read standard input and write text to standard output."""
    return ["-S"] if tool == "opt" else ["-x=mir"] if language is Language.MIR else []


def target_flags(configuration: Configuration) -> list[str]:
    target = configuration.target
    values = {"mtriple": configuration.triple, "mcpu": target.cpu, "mattr": target.mattr}
    return [f"-{name}={value}" for name, value in values.items() if value]


def readable(llvm: Llvm, excerpt: Excerpt, configuration: Configuration) -> Excerpt:
    """The excerpt as this LLVM should get it."""
    return with_overrides(for_version(excerpt, llvm.major, configuration), configuration.overrides)
