"""Real kernels, which are one long function each, and generated functions that are longer still."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from statistics import median, quantiles
from time import sleep

from benchmarks.client import Client, server
from benchmarks.editing import change_literals, literals, open_checked
from benchmarks.inputs import Input, generate
from benchmarks.inputs.final_mir import FinalMir
from benchmarks.inputs.ir import Ir
from benchmarks.inputs.writer import Shape
from benchmarks.plan import MOST_MEGABYTES, Plan, Row, baseline, milliseconds

_EDITED = {"attn22-gfx942.ll": Ir, "attnfinal-gfx942.mir": FinalMir}
_PAUSE_SECONDS = 0.05
_INSTRUCTION = re.compile(r" +(?!bb\.|successors:|liveins:)[\w%$]")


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
        toggles = list(_toggles(client, given, plan.count(11)))
        megabytes = client.megabytes("VmHWM")
    slow = quantiles(requests, n=20, method="inclusive")[-1]
    yield Row("keystroke to a syntax error", title, median(slips), "ms", llvm, max(llvm / 4, 10))
    yield Row("keystroke to all the text's findings", title, median(checks), "ms", llvm, max(llvm / 2, 16))
    yield Row("the same for a line of code put back", title, median(toggles), "ms", llvm, max(llvm / 2, 16))
    yield Row("hover and completion after it, 95th percentile", title, slow, "ms", llvm, max(llvm / 4, 20))
    yield Row("peak memory", title, megabytes, "MB", goal=MOST_MEGABYTES)


def _toggles(client: Client, given: Input, count: int) -> Iterator[float]:
    """Any instruction is commented out, and put back. Fewer analyses outlive that than a new literal."""
    lines, places = given.lines, literals(given)
    body = range(places[0][0], places[-1][0])
    code = [line for line in body if _INSTRUCTION.match(lines[line])]
    for line in Random(count).choices(code, k=count):
        column = len(lines[line]) - len(lines[line].lstrip())
        for _ in _typed_and_deleted(client, line, column, ";"):
            taken = milliseconds(client.diagnostics) + milliseconds(partial(client.finish_checking, line))
        yield taken


def _slip(client: Client, line: int, column: int) -> Iterator[float]:
    """Milliseconds until a stray character is marked, and until that mark has gone again."""
    for is_there in _typed_and_deleted(client, line, column, "?"):
        yield milliseconds(client.diagnostics)
        if any(each["range"]["start"]["line"] == line for each in client.diagnostics()) != is_there:
            raise RuntimeError("the stray character's mark is not where it should be")
        client.finish_checking(line)


def _typed_and_deleted(client: Client, line: int, column: int, character: str) -> Iterator[bool]:
    """After each of the two edits, whether the character is there."""
    for typed in (character, ""):
        sleep(_PAUSE_SECONDS)
        client.edit(line, column, typed, replaced=int(not typed))
        yield bool(typed)
