"""A file that shows a fault by itself. Each form is audited before it is offered."""

import re
import shlex
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import NamedTuple

from amdgpu_ls.audit.compiling import compile_all
from amdgpu_ls.audit.faults import Fault, faults_in
from amdgpu_ls.audit.llc_invocation import VERIFY, Recipe, recipe_for
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, excerpt_of
from amdgpu_ls.llvm.inputs.respelling import with_printing_undone
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.invoke import codegen_flags, readable, target_flags
from amdgpu_ls.llvm.programs.failures import Failure
from amdgpu_ls.model.configuration import Overrides, configurations
from amdgpu_ls.model.stage import Stage, stage_before
from amdgpu_ls.syntax.run_lines import read_script
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source

# llc cannot start at every pass, nor in the middle of register allocation. It can at these.
_STARTS = ("prologepilog", "amdgpu-pre-ra-long-branch-reg", "machine-scheduler", "finalize-isel")
_EMBEDDED_IR = re.compile(r"--- \|\n((?: .*\n|\n)*)")
_BLANK_LINES = re.compile(r"\n{3,}")
_VARIES = re.compile(r"[\d%$]|0x[0-9a-f]+")
# A message may quote the file, and lit would obey that.
_DIRECTIVE = re.compile(r"(RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|END|amdgpu-ls)(?=[:.])")
_TELLING_PART = 120


class Reproducer(NamedTuple):
    text: str
    language: Language


def reproducer_for(fault: Fault, pass_name: str) -> Reproducer | None:
    """The function just before the pass if that shows the fault, and else from further up."""
    for excerpt, recipe in _candidates(fault, pass_name):
        candidate = Reproducer(_file(excerpt, recipe, fault, pass_name), excerpt.language)
        if _shows(candidate, fault):
            return candidate
    return None


def _candidates(fault: Fault, name: str) -> Iterator[tuple[Excerpt, Recipe]]:
    recipe, excerpt = fault.source.compilation.recipe, fault.source.alone
    bare, _, instance = name.partition(",")
    if recipe.listed and name:
        place = [index for index, each in enumerate(recipe.listed) if each == bare][int(instance or 0)]
        if place:
            yield from _from_output(recipe.listing(recipe.listed[:place]), excerpt, recipe.listing([bare]))
        yield excerpt, recipe.listing(recipe.listed[: place + 1])
    elif (stage := stage_before(name)) and stage > Stage.IR and not recipe.llvm.is_embedded:
        stop = f"-stop-after={name}"
        alone_flags = recipe.listing([bare]), recipe.with_passes(f"-start-before={name}", stop)
        yield from _from_output(recipe.stopping(f"-stop-before={name}"), excerpt, *alone_flags)
        for start in _STARTS:
            if start != name and (stage_before(start) or Stage.FINAL) <= stage:
                resumed = recipe.with_passes(f"-start-before={start}", stop)
                yield from _from_output(recipe.stopping(f"-stop-before={start}"), excerpt, resumed)
    elif fault.witness and name and excerpt.language is Language.IR and not recipe.llvm.is_embedded:
        resumed = recipe.with_passes(f"-start-before={name}")
        yield from _from_ir(
            recipe.stopping(f"-stop-before={name}"), excerpt, resumed.stopping(f"-stop-after={name}"), resumed
        )
    if fault.point and name and not recipe.listed:
        yield excerpt, recipe.stopping(f"-stop-after={name}")
    yield excerpt, recipe


def _from_output(first: Recipe, excerpt: Excerpt, *rests: Recipe) -> Iterator[tuple[Excerpt, Recipe]]:
    if (outcome := first.run(excerpt)).ok:
        yield from ((excerpt_of(outcome.stdout, Language.MIR), rest) for rest in rests)


def _from_ir(first: Recipe, excerpt: Excerpt, *rests: Recipe) -> Iterator[tuple[Excerpt, Recipe]]:
    """llc prints IR as the first document of a MIR file."""
    if (outcome := first.run(excerpt)).ok and (module := _EMBEDDED_IR.match(outcome.stdout)):
        yield from ((excerpt_of(dedent(module[1]), Language.IR), rest) for rest in rests)


def _file(excerpt: Excerpt, recipe: Recipe, fault: Fault, pass_name: str) -> str:
    code = readable(recipe.llvm, with_printing_undone(excerpt), recipe.configuration).text
    return as_test(code, excerpt.language, recipe, fault, pass_name)


def as_test(
    code: str, language: Language, recipe: Recipe, fault: Fault, pass_name: str, details: Sequence[str] = ()
) -> str:
    """Under a RUN line, and a comment that says what goes wrong."""
    configuration, mark = recipe.configuration, "#" if language is Language.MIR else ";"
    flags = [*target_flags(configuration), *codegen_flags(configuration), *recipe.passes]
    flags += [VERIFY] * (recipe.adds_verifier and bool(fault.failure))
    what = f"`{fault.diagnostic.code}` appears after" if fault.point else "it fails in"
    about = f"With {recipe.llvm.name}, {what} {pass_name or 'some pass'}."
    about = about if fault.diagnostic.is_from_audit else f"This has `{fault.diagnostic.code}`."
    comment = [f"{about} `amdgpu-ls check` shows it.", *(_DIRECTIVE.sub(r"\1 ", each) for each in details)]
    head = [f"RUN: {shlex.join(['llc', *flags, '%s', '-o', '-'])}", *comment]
    return (
        "".join(f"{mark} {line}\n" for line in head)
        + "\n"
        + _BLANK_LINES.sub("\n\n", code.strip("\n"))
        + "\n"
    )


def _shows(candidate: Reproducer, fault: Fault) -> bool:
    source, name = Source(*candidate), fault.source.name
    snapshot = Snapshot(source)
    (configuration,) = configurations(read_script(source.sections), "", Overrides())
    recipe = recipe_for(fault.source.compilation.recipe.llvm, configuration, candidate.language)
    if recipe is None or name not in snapshot.functions:
        return False
    found = (each for compiled in compile_all(recipe, snapshot, [name]) for each in faults_in(compiled))
    return any(gist_of(each) == gist_of(fault) for each in found)


def gist_of(fault: Fault) -> str:
    """By which it is known again in another file."""
    return gist_of_failure(fault.failure) if fault.failure else fault.diagnostic.code


def gist_of_failure(failure: Failure) -> str:
    """MIR that LLVM cannot read back fails too, but in another way."""
    return _VARIES.sub("", failure.message)[:_TELLING_PART]
