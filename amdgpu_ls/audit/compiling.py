"""Compiles many functions in one process, and keeps each as it stood at a few points on the way."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.audit.dumps import machine_dumps_in
from amdgpu_ls.audit.llc_invocation import Recipe
from amdgpu_ls.audit.locations import LocationTable
from amdgpu_ls.audit.states import Compilation, Input, State
from amdgpu_ls.llvm.inputs.excerpt import Excerpt, cut, cut_to_compile
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import Failure, TroubleError, failure_of, lacks_target, trouble_of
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
    found = {name: Compiled(Input(name, compilation), []) for name in names}
    for dump in machine_dumps_in(outcome.stderr):
        if (stage := _POINTS.get((dump.is_after, dump.pass_name))) and (each := found.get(dump.function)):
            each.states.append(each.source.state_in_dump(dump.pass_name, stage, dump.text))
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
            yield from compiled
        elif outcome.ending in (Ending.TIMED_OUT, Ending.NOT_STARTED):
            raise TroubleError(trouble_of(recipe.llvm, outcome))
        elif failures := _failures(recipe, outcome, compilation.excerpt.functions - broken):
            broken |= failures.keys()
            wanted = [name for name in failures if name in names]
            yield from (Compiled(Input(name, compilation), [], failures[name]) for name in wanted)
            done = [
                each for each in compiled if _is_finished(recipe, each) and each.source.name not in broken
            ]
            yield from done
            finished = {each.source.name for each in done}
            batches.append([name for name in batch if name not in finished])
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


def _unexplained(compilation: Compilation, outcome: Outcome, name: str) -> Compiled:
    """A run that fails with no function in it, or only with its callees, is no fault of this one."""
    recipe, snapshot = compilation.recipe, compilation.excerpt.snapshot
    failure = failure_of(recipe.llvm, outcome)
    if outcome.ending is Ending.FLOODED or not recipe.run(cut(snapshot, [])).ok:
        return Compiled(Input(name, compilation), [], status=f"not audited: {failure.message}")
    if len(compilation.excerpt.functions) > 1:
        compilation = Compilation(
            recipe, cut_to_compile(snapshot, [name], without=snapshot.functions.keys() - {name})
        )
        outcome, (compiled,) = compile_once(compilation, compilation.excerpt, [name])
        if outcome.ok:
            return compiled
    return Compiled(Input(name, compilation), [], failure_of(recipe.llvm, outcome))
