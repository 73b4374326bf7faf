"""Each kind of file when it is small, large, and ten times that: in one long function, and in many."""

import re
import subprocess
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from benchmarks.inputs import generate
from benchmarks.inputs.final_mir import FinalMir
from benchmarks.inputs.ir import Ir
from benchmarks.inputs.selected_mir import SelectedMir
from benchmarks.inputs.writer import TARGET, Shape, Writer
from benchmarks.plan import LINEAR, Plan, Row

_FEWEST_LINES = 50
_PERIOD = 6
"""What a function costs to simulate varies widely, so a larger file repeats those of the smaller."""
_NOISE_MILLISECONDS, _NOISE_SHARE = 30, 0.25


class Form(NamedTuple):
    title: str
    dialect: type[Writer]
    suffix: str
    made_from: Callable[[str], str] = str


def without_waits(mir: str) -> str:
    return re.sub(r".*S_WAITCNT.*\n", "", mir)


def _printed(flags: list[str], mir: str) -> str:
    command = ["llc-22", "-x=mir", *TARGET.split(), f"-start-after={FinalMir.last_pass}", *flags]
    return subprocess.check_output(command, input=mir, stderr=subprocess.STDOUT, text=True)


IR, SELECTED, FINAL = (Form(each.title, each, each.suffix) for each in (Ir, SelectedMir, FinalMir))
FAULTY = Form("final MIR without waits", FinalMir, ".mir", without_waits)
ASSEMBLY = Form("assembly", FinalMir, ".s", partial(_printed, []))
DUMP = Form("a dump", FinalMir, ".dump", partial(_printed, ["-print-after-all", "-filetype=null"]))
FORMS = (IR, SELECTED, FINAL, FAULTY, ASSEMBLY, DUMP)

Costs = Mapping[str, float]
"""Milliseconds, by what was done."""


class Growth(NamedTuple):
    given: str
    small: float
    large: float
    tenfold: float

    @property
    def goal(self) -> float:
        """The small file shows what does not depend on the size."""
        return self.small + LINEAR * max(
            self.large - self.small, _NOISE_SHARE * self.small, _NOISE_MILLISECONDS
        )


def growths(plan: Plan, costs_of: Callable[[Form, str], Costs]) -> Iterator[tuple[str, Growth]]:
    lines = [plan.count(each, least=_FEWEST_LINES) for each in (300, 3000)]
    functions = [plan.count(each, least=1) for each in (_PERIOD, 10 * _PERIOD)]
    axes = {
        f"one function of {lines[1]:,} lines": [(1, each) for each in lines],
        f"{functions[1]} functions": [(each, _FEWEST_LINES) for each in functions],
    }

    @cache
    def costs(form: Form, count: int, length: int) -> Costs:
        return costs_of(
            form, form.made_from(generate(form.dialect, Shape(count, length, period=_PERIOD)).text)
        )

    for form in (each for each in FORMS if each.dialect in plan.dialects):
        small = costs(form, 1, _FEWEST_LINES)
        for axis, sizes in axes.items():
            large, tenfold = (costs(form, *size) for size in sizes)
            for name in small:
                yield name, Growth(f"{form.title}, {axis}", small[name], large[name], tenfold[name])


def worst_growths(plan: Plan, costs_of: Callable[[Form, str], Costs]) -> Iterator[Row]:
    """A row for each thing that is done, on the input on which it grows fastest."""
    by_name: dict[str, list[Growth]] = {}
    for name, growth in growths(plan, costs_of):
        by_name.setdefault(name, []).append(growth)
    for name, found in by_name.items():
        worst = max(found, key=lambda each: each.tenfold / each.goal)
        smaller = f"{worst.large:,.0f} ms at a tenth of that, {worst.small:,.0f} ms at {_FEWEST_LINES} lines"
        yield Row(f"`{name}`, CPU time", f"{worst.given}; {smaller}", worst.tenfold, goal=worst.goal)
