"""Finds the pass, over IR or machine code, after which a counterexample first gives the wrong result."""

import re
from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from amdgpu_ls.audit.find_pass import Guilty, body_of
from amdgpu_ls.audit.llc_invocation import PRINTER, Recipe, numbered
from amdgpu_ls.audit.sides import sides_of
from amdgpu_ls.audit.states import Compilation, Input
from amdgpu_ls.llvm.codegen.pass_plan import pass_plan
from amdgpu_ls.llvm.codegen.pipeline import pipeline_of
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.model.stage import has_attached_passes
from amdgpu_ls.simulator.comparison.search import Witness, compare, recurs
from amdgpu_ls.simulator.sides import Sides

# Its code is often not fit to run until the passes that follow it have mended its copies.
_SELECTOR = "amdgpu-isel"
_TRANSLATOR = "irtranslator"
# A callee that GlobalISel gives up on has no code until the fallback.
_GIVEN_UP = re.compile(r"^failedISel:\s*true", re.MULTILINE)
# llc does not stop at one that another pass has asked for.
_ANALYSIS = re.compile(r"Analysis$|numbering$|Construction$")


def guilty_pass(source: Input, witness: Witness) -> Guilty:
    recipe, excerpt = source.compilation.recipe, source.alone
    names, stops = _stops(source, excerpt)
    if not recipe.prints_mir:
        names, stops = [*names, PRINTER], [*stops, recipe]
    if not stops:
        return Guilty("", "", "")
    seen: dict[int, Sides | None] = {}
    over_ir = () if recipe.listed else pass_plan(recipe.llvm, recipe.configuration).ir

    def after(index: int) -> Sides | None:
        if index not in seen:
            compilation = Compilation(stops[index], excerpt)
            outcome = stops[index].run(excerpt)
            compilation.output = outcome.stdout
            sides = (
                sides_of(source, compilation) if outcome.ok and not _GIVEN_UP.search(outcome.stdout) else None
            )
            # llc runs to its end if told to stop at a pass that it has not added itself.
            has_run_on = sides and not sides.after.is_ir and names[index].partition(",")[0] in over_ir
            seen[index] = None if has_run_on else sides
        return seen[index]

    def is_wrong(witness: Witness, index: int) -> bool | None:
        return recurs(sides, witness) if (sides := after(index)) else None

    suspects = _first_wrong(len(stops), partial(is_wrong, witness))
    # A late pass may only let these few lanes show what more of them showed before it.
    while suspects[0] and (sides := after(suspects[0] - 1)) and (earlier := compare(sides).witness):
        suspects = _first_wrong(suspects[0], partial(is_wrong, earlier))
    index = next((each for each in suspects if names[each] == _SELECTOR), suspects[-1])
    before = _code(after(index - 1)) if index else body_of(source.context.function.lines)
    others = tuple(names[each] for each in suspects if each != index)
    return Guilty(names[index], before, _code(after(index)), others)


def _stops(source: Input, excerpt: Excerpt) -> tuple[list[str], list[Recipe]]:
    """The passes that may have done it, and for each a compile that ends with it."""
    recipe = source.compilation.recipe
    if listed := recipe.listed:
        starts = [listed[:end] for end in range(1, len(listed) + 1)]
        return [*map(numbered, starts)], [*map(recipe.listing, starts)]
    pipeline = pipeline_of(recipe.llvm, excerpt, source.name, recipe.configuration, recipe.passes)
    # A pass may change only a callee, and the steps are those that change this function.
    names = [*pipeline.ran] if len(excerpt.functions) > 1 else [step.name for step in pipeline.steps]
    if _TRANSLATOR in names and any(step.name == _SELECTOR for step in pipeline.steps):
        # GlobalISel has fallen back, and what it made is thrown away.
        del names[names.index(_TRANSLATOR) : names.index(_SELECTOR)]
    plan = pass_plan(recipe.llvm, recipe.configuration)
    transforms = {name for name in plan.passes if not _ANALYSIS.search(plan.titles[name])}
    names = [name for name in names if name.partition(",")[0] in transforms]
    flags = [
        f"-stop-before={following}" if following and has_attached_passes(name) else f"-stop-after={name}"
        for name, following in zip_longest(names, names[1:])
    ]
    return names, [*map(recipe.without_verifier().stopping, flags)]


def _first_wrong(count: int, is_wrong: Callable[[int], bool | None]) -> range:
    """The input is right and the last state wrong. The range has several where some give no answer."""
    right, wrong = -1, count - 1
    untried = list(range(wrong))
    while untried := [each for each in untried if right < each < wrong]:
        index = untried.pop(len(untried) // 2)
        if (answer := is_wrong(index)) is not None:
            right, wrong = (right, index) if answer else (index, wrong)
    return range(right + 1, wrong + 1)


def _code(sides: Sides | None) -> str:
    return body_of(sides.after.context.function.lines) if sides else ""
