"""How each rule, and each analysis behind a hover, grows with one function. It runs in this process."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from time import process_time

from amdgpu_ls.discovery import module_names
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.model.subject import is_ir, is_mir, read_function
from amdgpu_ls.rules.rule import Rule, all_rules
from amdgpu_ls.text.span import Position
from amdgpu_ls.workspace.collector import bulk_work
from benchmarks.inputs import Input, generate
from benchmarks.inputs.writer import Shape, Writer
from benchmarks.plan import Plan, Row
from tools.corpus import opened

_HOVERS = "amdgpu_ls.ide.hovers"
_LINEAR = 15
"""Ten times the work may take this many times as long: larger tables miss the processor's caches more."""
_NOISE_MILLISECONDS = 2


def growth(plan: Plan) -> Iterator[Row]:
    """The total, and whatever grows fastest."""
    for dialect in plan.dialects:
        for axis, shapes in _axes(plan, dialect).items():
            small, large = (_costs(generate(dialect, shape)) for shape in shapes)
            ratios = {name: large[name] / small[name] for name in large if large[name] > _NOISE_MILLISECONDS}
            measure = f"ten times {axis}"
            yield Row(measure, dialect.title, sum(large.values()) / sum(small.values()), "x", goal=_LINEAR)
            for name in sorted(ratios, key=ratios.__getitem__)[-1:]:
                yield Row(f"{measure}: {name}", dialect.title, ratios[name], "x", goal=_LINEAR)


def _axes(plan: Plan, dialect: type[Writer]) -> dict[str, list[Shape]]:
    lines, nests = plan.count(1000, least=50), plan.count(5, least=1)
    level = dialect.loop_lines + 30
    return {
        "the blocks": [Shape(1, lines * n) for n in (1, 10)],
        "the loop depth": [Shape(1, 3 * n * (level + 10) * nests, 3 * n, run=30) for n in (1, 10)],
        "the length of one block": [Shape(1, lines * n, run=lines * n) for n in (1, 10)],
    }


def _costs(given: Input) -> dict[str, float]:
    """Each on a function that is newly read, so that it pays for every analysis that it uses."""
    works: dict[str, Callable[[Cursor], object]] = {"reading": lambda at: read_function(at.section)}
    works |= {f"`{code}`": partial(_check, rule) for code, rule in all_rules().items()}
    for name in module_names(_HOVERS):
        topic: Topic = import_module(f"{_HOVERS}.{name}").TOPIC
        works[f"hover on {name.replace('_', ' ')}"] = topic.describe
    return {name: min(_cost(given, work) for _ in range(2)) for name, work in works.items()}


def _cost(given: Input, work: Callable[[Cursor], object]) -> float:
    line, result = [(n, at) for n, text in enumerate(given.lines) if (at := text.find(" = ")) > 0][-2]
    with bulk_work():
        cursor = opened(given.text, "input" + given.dialect.suffix).cursor(Position(line, result - 1))
        start = process_time()
        work(cursor)
        return 1000 * (process_time() - start)


def _check(rule: Rule, cursor: Cursor) -> None:
    subject = cursor.subject
    if subject and rule.holds_for(subject):
        if rule.check_ir and is_ir(subject):
            list(rule.check_ir(subject))
        elif rule.check_mir and is_mir(subject):
            list(rule.check_mir(subject))
