"""The command line, in CPU time with that of its child processes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.client import PRODUCT
from benchmarks.inputs import generate
from benchmarks.inputs.writer import Shape
from benchmarks.plan import MOST_MEGABYTES, Plan, Row
from benchmarks.series import ASSEMBLY, DUMP, FAULTY, FINAL, IR, SELECTED, Costs, Form, worst_growths

_KERNELS = {"attn22-gfx942.ll": "gfx942", "hipO3-gfx942.ll": "gfx942", "hipO0-gfx1100.ll": "gfx1100"}
_COMPILES_ALLOWED = {"check": 5, "blame": 8, "pipeline --list": 5, "report": None, "simulate": None}
_SIMULATING = ("check", "simulate")
WITHOUT_INPUT = ("doctor", "rule")
ON_INPUTS = {
    "blame FILE": (IR,),
    "check FILE": (IR, SELECTED, ASSEMBLY, DUMP),
    "check --fix --no-audit FILE": (FAULTY,),
    "compare FILE FILE": (IR, ASSEMBLY),
    "explain FILE": (IR, SELECTED),
    "graph FILE": (IR, FINAL),
    "pipeline FILE": (IR,),
    "reduce --select missing-wait FILE": (FAULTY,),
    "report FILE": (IR, ASSEMBLY),
    "run --pass whole-quad-mode --diff FILE": (SELECTED,),
    "run --assembly FILE": (IR,),
    "simulate FILE": (IR, FINAL),
}
# A process starts with its parent's peak memory, so a small one stands between.
_METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status)
"""


class _Cost(NamedTuple):
    milliseconds: float
    megabytes: float


def on_kernels(plan: Plan) -> Iterator[Row]:
    for name, cpu in _KERNELS.items() if plan.kernels else ():
        path, runs = Path(plan.kernels or "", name), range(plan.count(3, least=1))
        llvm = median(_cost(["llc-22", f"-mcpu={cpu}", "-o", os.devnull, path]).milliseconds for _ in runs)
        for command, compiles in _COMPILES_ALLOWED.items():
            costs = [_cost([*PRODUCT, *command.split(), f"--mcpu={cpu}", path]) for _ in runs]
            taken, megabytes = map(median, zip(*costs, strict=True))
            yield Row(f"`{command}`, CPU time", f"`{name}`", taken, "ms", llvm, compiles and compiles * llvm)
            if command in _SIMULATING:
                yield Row(f"`{command}`, peak memory", f"`{name}`", megabytes, "MB", goal=MOST_MEGABYTES)


def every_command(plan: Plan) -> Iterator[Row]:
    for command in WITHOUT_INPUT:
        yield Row(f"`{command}`, CPU time", "", _cost([*PRODUCT, command]).milliseconds)
    yield from worst_growths(plan, costs_of)


def costs_of(form: Form, text: str) -> Costs:
    return {
        command.replace(" FILE", ""): _cost_on(text, form.suffix, command).milliseconds
        for command, forms in ON_INPUTS.items()
        if form in forms
    }


def simulation_memory(plan: Plan) -> Iterator[Row]:
    """`simulate` keeps every value of one wave, and `compare` runs many waves."""
    lines = plan.count(5000, least=100)
    for dialect in plan.dialects:
        for command in ("simulate FILE", "compare FILE FILE"):
            small, large = (
                _cost_on(generate(dialect, Shape(1, size, 3)).text, dialect.suffix, command).megabytes
                for size in (lines, 10 * lines)
            )
            given = (
                f"{dialect.title}, one function of {10 * lines:,} lines; {small:.0f} MB at a tenth of that"
            )
            measure = f"`{command.split()[0]}`, peak memory"
            yield Row(measure, given, large, "MB", goal=min(MOST_MEGABYTES, 10 * small))


def _cost_on(text: str, suffix: str, command: str) -> _Cost:
    with TemporaryDirectory() as folder:
        path = Path(folder, "input" + suffix)
        path.write_text(text)
        return _cost([*PRODUCT, *(path if word == "FILE" else word for word in command.split())])


def _cost(command: list[str | Path]) -> _Cost:
    done = subprocess.run([sys.executable, "-S", "-c", _METER, *command], capture_output=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"{command} failed: {done.stderr.decode(errors='replace')}")
    seconds, kilobytes = map(float, done.stdout.split())
    return _Cost(1000 * seconds, kilobytes / 1024)
