"""How each rule, and each analysis behind a hover, grows with one function. It runs in this process."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from time import process_time

from amdgpu_ls.discovery import module_names
from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.model.context import FunctionText, context_of, is_ir, is_mir
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.syntax.section import Section
from amdgpu_ls.text.span import Position
from benchmarks.inputs import Input, generate
from benchmarks.inputs.writer import Shape, Writer
from benchmarks.plan import LINEAR, Plan, Row
from tools.corpus import opened

_HOVERS = "amdgpu_ls.ide.hovers"
_NOISE_MILLISECONDS = 3
_Work = Callable[[Cursor], object]


def growth(plan: Plan) -> Iterator[Row]:
    """One large function against ten of a tenth the size, which load the processor's caches as much."""
    for dialect in plan.dialects:
        for axis, shapes in _axes(plan, dialect).items():
            small, large = (_costs(generate(dialect, shape)) for shape in shapes)
            ratios = {name: large[name] / small[name] for name in large if large[name] > _NOISE_MILLISECONDS}
            worst = max(ratios or large, key=lambda name: ratios.get(name, 0))
            total, measure = sum(large.values()) / sum(small.values()), f"ten times {axis}"
            yield Row(f"{measure}: everything", dialect.title, total, "x", goal=LINEAR)
            yield Row(f"{measure}: worst, {worst}", dialect.title, ratios.get(worst, total), "x", goal=LINEAR)


def _axes(plan: Plan, dialect: type[Writer]) -> dict[str, tuple[Shape, Shape]]:
    lines, run = plan.count(600, least=40), plan.count(100)
    nest = 3 * (dialect.loop_lines + run)
    return {
        "the blocks": (Shape(10, lines, only_shaders=True), Shape(1, 10 * lines)),
        "the loop depth": (Shape(10, nest + 20, 3, run, True), Shape(1, 10 * nest + 20, 30, run)),
        "the length of one block": (Shape(10, lines, 1, lines, True), Shape(1, 10 * lines, 1, 10 * lines)),
    }


def _costs(given: Input) -> dict[str, float]:
    """Milliseconds for one function."""
    works: dict[str, _Work] = {
        "reading": lambda cursor: FunctionText.of(cursor.section).read(cursor.context.target)
    }
    works |= {f"`{code}`": partial(_check, rule) for code, rule in all_rules().items()}
    for name in module_names(_HOVERS):
        works[f"hover on {name.replace('_', ' ')}"] = import_module(f"{_HOVERS}.{name}").TOPIC.describe
    document = opened(given.text, "input" + given.dialect.suffix)
    sections = document.source.functions()[-given.shape.functions :]
    cursors = [document.cursor(_last_result(section)) for section in sections]
    return {name: _cost(cursors, work) for name, work in works.items()}


def _last_result(section: Section) -> Position:
    line = max(number for number, text in enumerate(section.lines) if " = " in text)
    return Position(section.start + line, section.lines[line].index(" = ") - 1)


def _cost(cursors: list[Cursor], work: _Work) -> float:
    """The functions are newly read, so the work pays for every analysis that it uses."""
    times: list[float] = []
    while len(times) < (3 if times and times[0] > _NOISE_MILLISECONDS / 10 else 1):
        with bulk_work():
            fresh = [
                replace(
                    each, context=context_of(FunctionText.of(each.section), each.configuration, each.module)
                )
                for each in cursors
            ]
            start = process_time()
            for cursor in fresh:
                work(cursor)
            times.append(1000 * (process_time() - start) / len(fresh))
    return min(times)


def _check(rule: Rule, cursor: Cursor) -> None:
    context = cursor.context
    if context and rule.holds_for(context):
        if rule.check_ir and is_ir(context):
            list(rule.check_ir(context))
        elif (check := rule.check_mir or rule.check_machine) and is_mir(context):
            list(check(context))
