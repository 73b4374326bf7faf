"""Compiles many functions in one process, and keeps each as it stood at a few points on the way."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.locations import LocationTable
from amdgpu_ls.audit.states import Compilation, Input, State
from amdgpu_ls.llvm.codegen.dumps import dumps_in
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, cut, cut_to_compile, excerpt_of
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import (
    Failure,
    TroubleError,
    failure_of,
    is_fatal_error,
    lacks_target,
    trouble_of,
)
from amdgpu_ls.llvm.programs.process import Ending, Outcome
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.syntax.source import Source

END = "end"
# Later passes blur some faults: phis go, registers are reused, and branches over short blocks are dropped.
_POINTS = {
    (True, "finalize-isel"): Stage.COPIES_FIXED,
    (False, "phi-node-elimination"): Stage.COPIES_FIXED,
    (True, "si-wqm"): Stage.LANE_MODES_LOWERED,
    (True, "si-fix-vgpr-copies"): Stage.ALLOCATED,
    (True, "branch-relaxation"): Stage.FINAL,
}
_NEW_PASS_MANAGER = re.compile(r"-enable-new-pm(?:=1|=true)?", re.IGNORECASE)
_ERROR_LINE = re.compile(r"^(?:\S+: )?error: .*", re.MULTILINE)
_FUNCTION_NAMED = re.compile(
    r"in function '([^'\n]*)'|in function (\S+) |\(in function: ([^\n]*)\)| in '([^'\n]*)'$"
)


class Compiled(NamedTuple):
    source: Input
    states: list[State]
    failure: Failure | None = None
    status: str = ""
    """Why it was not compiled, where that is no fault of the function."""


def compile_once(
    compilation: Compilation, excerpt: Excerpt, names: Sequence[str]
) -> tuple[Outcome, list[Compiled]]:
    """`excerpt` is the compilation's, or that with line numbers added."""
    recipe = compilation.recipe
    flags = [f"-print-{'after' if is_after else 'before'}={name}" for is_after, name in _POINTS]
    outcome = recipe.run(excerpt, *([] if recipe.listed else flags))
    compilation.missing_flags = recipe.missing_flags(outcome.left_out)
    if outcome.ok and excerpt is compilation.excerpt:
        compilation.output = outcome.stdout
    found = {name: Compiled(Input(name, compilation), []) for name in names}
    for dump in dumps_in(outcome.stderr):
        point = dump.banner.argument
        if (stage := _POINTS.get((dump.banner.is_after, point))) and (
            each := found.get(dump.machine_function)
        ):
            each.states.append(each.source.state_in_dump(point, stage, dump.text))
    if recipe.prints_mir and recipe.last_stage is not Stage.IR:
        table = LocationTable(outcome.stdout)
        for section in Source(outcome.stdout, Language.MIR).functions():
            if not section.is_ir and (each := found.get(section.name)):
                stage = max(each.source.stage, recipe.last_stage or Stage.IR)
                each.states.append(each.source.state_in_mir(END, stage, section.code.lines, table))
    return outcome, list(found.values())


def compile_all(recipe: Recipe, snapshot: Snapshot, names: Sequence[str]) -> Iterator[Compiled]:
    """A function that stops LLVM is left out of the next run. Raises `TroubleError` if LLVM hangs."""
    batches, broken = [list(names)], set[str]()
    while batches:
        batch = [name for name in batches.pop() if name not in broken]
        if not batch:
            continue
        compilation = Compilation(recipe, cut_to_compile(snapshot, batch, without=broken))
        outcome, compiled = compile_once(compilation, compilation.excerpt, batch)
        if status := lacks_target(recipe.llvm, outcome):
            yield from (Compiled(each.source, [], status=status) for each in compiled)
        elif outcome.ok:
            yield from (_unless_unseen(each, outcome) for each in compiled)
        elif outcome.ending in (Ending.TIMED_OUT, Ending.OUT_OF_MEMORY, Ending.NOT_STARTED):
            raise TroubleError(trouble_of(recipe.llvm, outcome))
        elif failures := _failures(recipe, outcome, compilation.excerpt.functions - broken):
            broken |= failures.keys()
            wanted = [name for name in failures if name in names]
            yield from (Compiled(Input(name, compilation), [], failures[name]) for name in wanted)
            # Those that were finished go again too, for their assembly, but apart from what may yet fail.
            finished = [each.source.name for each in compiled if _is_finished(recipe, each)]
            batches += [[name for name in batch if name not in finished], finished]
        elif all_lost := _failing_regardless(compilation, outcome, [*batch, *chain(*batches)]):
            yield from all_lost
            return
        elif len(batch) > 1:
            batches += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
        else:
            yield _unexplained(compilation, outcome, batch[0])


def _failures(recipe: Recipe, outcome: Outcome, candidates: frozenset[str]) -> dict[str, Failure]:
    """LLVM goes on after some errors, so one run can name several functions."""
    failures: dict[str, Failure] = {}
    for line in _ERROR_LINE.findall(outcome.stderr):
        if (named := _FUNCTION_NAMED.search(line)) and (name := named[named.lastindex or 0]) in candidates:
            alone = outcome._replace(ending=Ending.EXITED, code=1, stderr=line)
            failures.setdefault(name, failure_of(recipe.llvm, alone))
    last = failure_of(recipe.llvm, outcome._replace(stderr=_ERROR_LINE.sub("", outcome.stderr)))
    if last.function in candidates and (outcome.ending is Ending.CRASHED or not failures):
        failures.setdefault(last.function, last)
    return failures


def _is_finished(recipe: Recipe, compiled: Compiled) -> bool:
    return not recipe.prints_mir and any(state.stage is Stage.FINAL for state in compiled.states)


def _unless_unseen(compiled: Compiled, outcome: Outcome) -> Compiled:
    """A function that is inlined and dropped has no machine code to audit."""
    recipe, name = compiled.source.compilation.recipe, compiled.source.name
    if compiled.states or recipe.prints_mir:
        return compiled
    if any(map(_NEW_PASS_MANAGER.fullmatch, recipe.configuration.flags)):
        status = "not audited: it compiles under the new pass manager; add a RUN line with the old one"
        return compiled._replace(status=status)
    status = "not audited: LLVM did not print its machine code between passes; choose another with --llvm"
    return compiled._replace(status=status) if f"\n{name}:" in outcome.stdout else compiled


def _failing_regardless(compilation: Compilation, outcome: Outcome, names: Sequence[str]) -> list[Compiled]:
    """Empty unless it fails in the same way with no function. That is one error, or a matter of the flags."""
    recipe, failure = compilation.recipe, failure_of(compilation.recipe.llvm, outcome)
    bare = recipe.run(cut(compilation.excerpt.snapshot, []))
    if bare.ok or outcome.ending is Ending.FLOODED or failure_of(recipe.llvm, bare) != failure:
        return []
    sources, nothing = [Input(name, compilation) for name in names], excerpt_of("", Language.IR)
    is_crash = bare.ending is Ending.CRASHED and not is_fatal_error(bare)
    if not is_crash and not recipe.run(nothing).ok and recipe.without_flags().run(nothing).ok:
        status = "not audited: this LLVM does not take the RUN line's flags; choose another with --llvm"
        return [Compiled(each, [], status=f"{status}\n{failure.message}") for each in sources]
    everywhere = failure._replace(message=f"{failure.message}, even with no function to compile")
    rest = "not audited: LLVM fails on this file whichever function it is given; mend that error"
    return [Compiled(sources[0], [], everywhere), *(Compiled(each, [], status=rest) for each in sources[1:])]


def _unexplained(compilation: Compilation, outcome: Outcome, name: str) -> Compiled:
    """A run that fails only with its callees is no fault of this one."""
    recipe, snapshot = compilation.recipe, compilation.excerpt.snapshot
    if outcome.ending is Ending.FLOODED:
        status = f"not audited: {trouble_of(recipe.llvm, outcome)}; split the function"
        return Compiled(Input(name, compilation), [], status=status)
    if len(compilation.excerpt.functions) > 1:
        compilation = Compilation(
            recipe, cut_to_compile(snapshot, [name], without=snapshot.functions.keys() - {name})
        )
        outcome, (compiled,) = compile_once(compilation, compilation.excerpt, [name])
        if outcome.ok:
            return compiled
    return Compiled(Input(name, compilation), [], failure_of(recipe.llvm, outcome))
