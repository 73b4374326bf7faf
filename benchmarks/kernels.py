"""Real kernels, which are one long function each, and generated functions that are longer still."""

import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryFile
from time import sleep

from benchmarks.client import PRODUCT, Client, server
from benchmarks.editing import change_literals, literals, open_checked
from benchmarks.inputs import Input, generate
from benchmarks.inputs.final_mir import FinalMir
from benchmarks.inputs.ir import Ir
from benchmarks.inputs.writer import Shape
from benchmarks.plan import Plan, Row, baseline, milliseconds

_EDITED = {"attn22-gfx942.ll": Ir, "attnfinal-gfx942.mir": FinalMir}
_COMPILED = {"attn22-gfx942.ll": "gfx942", "hipO3-gfx942.ll": "gfx942", "hipO0-gfx1100.ll": "gfx1100"}
_COMPILES_ALLOWED = {"check": 5, "blame": 8, "pipeline --list": 5, "report": None}
_MOST_MEGABYTES = 500
_PAUSE_SECONDS = 0.05


def keystrokes(plan: Plan) -> Iterator[Row]:
    for name, dialect in _EDITED.items() if plan.kernels else ():
        if dialect in plan.dialects:
            text = Path(plan.kernels or "", name).read_text("utf-8")
            yield from _edited(plan, Input(dialect, Shape(1, text.count("\n")), text), f"`{name}`")
    for dialect in plan.dialects:
        for lines in (plan.count(5000, least=100), plan.count(50_000, least=200)):
            given = generate(dialect, Shape(1, lines, depth=3))
            yield from _edited(plan, given, f"{dialect.title}, one function of {lines:,} lines")


def _edited(plan: Plan, given: Input, title: str) -> Iterator[Row]:
    llvm, (line, column) = baseline(given), literals(given)[-1]
    with server() as client:
        open_checked(client, given)
        checks, requests = [], []
        for keystroke in change_literals(client, given, plan.count(11)):
            # Those may be only the first step's findings.
            checks.append(keystroke + milliseconds(partial(client.finish_checking, line)))
            requests += [
                milliseconds(partial(client.ask, each, line, column)) for each in ("hover", "completion")
            ]
        slips = [each for _ in range(plan.count(5)) for each in _slip(client, line, column)]
        megabytes = client.megabytes("VmHWM")
    slow = quantiles(requests, n=20, method="inclusive")[-1]
    yield Row("keystroke to a syntax error", title, median(slips), "ms", llvm, max(llvm / 4, 10))
    yield Row("keystroke to all the text's findings", title, median(checks), "ms", llvm, max(llvm / 2, 16))
    yield Row("hover and completion after it, 95th percentile", title, slow, "ms", llvm, max(llvm / 4, 20))
    yield Row("peak memory", title, megabytes, "MB", goal=_MOST_MEGABYTES)


def _slip(client: Client, line: int, column: int) -> Iterator[float]:
    """Milliseconds until a stray character is marked, and until that mark has gone again."""
    for typed in ("?", ""):
        sleep(_PAUSE_SECONDS)
        client.edit(line, column, typed, replaced=int(not typed))
        yield milliseconds(client.diagnostics)
        if any(each["range"]["start"]["line"] == line for each in client.diagnostics()) != bool(typed):
            raise RuntimeError("the stray character's mark is not where it should be")
        client.finish_checking(line)


def commands(plan: Plan) -> Iterator[Row]:
    for name, cpu in _COMPILED.items() if plan.kernels else ():
        path, runs = Path(plan.kernels or "", name), range(plan.count(3, least=1))
        llvm = median(_cost(["llc-22", f"-mcpu={cpu}", "-o", os.devnull, path])[0] for _ in runs)
        for command, compiles in _COMPILES_ALLOWED.items():
            costs = [_cost([*PRODUCT, *command.split(), f"--mcpu={cpu}", path]) for _ in runs]
            taken, megabytes = map(median, zip(*costs, strict=True))
            yield Row(f"`{command}`, CPU time", f"`{name}`", taken, "ms", llvm, compiles and compiles * llvm)
            if command == "check":
                yield Row("`check`, peak memory", f"`{name}`", megabytes, "MB", goal=_MOST_MEGABYTES)


def _cost(command: list[str | Path]) -> tuple[float, float]:
    """Milliseconds of CPU time and peak megabytes, with those of its own processes."""
    with TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode(errors='replace')}")
    return 1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024
