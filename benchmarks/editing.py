"""What a user waits for in the editor. The server has its default settings, so LLVM's jobs run too."""

import re
from collections.abc import Iterator
from functools import cache, partial
from random import Random
from statistics import median, quantiles
from time import perf_counter, sleep
from typing import NamedTuple

from benchmarks.client import Client, server
from benchmarks.inputs import Input
from benchmarks.inputs.final_mir import FinalMir
from benchmarks.plan import Plan, Row, baseline, milliseconds
from benchmarks.series import without_waits

_PAUSE_SECONDS = 0.01
_LONGEST_TYPING_PAUSE = 0.3
"""LLVM's verifiers start in the longer pauses, so that some keystrokes find them at work."""
_LINEAR = 11


class _Session(NamedTuple):
    first: float
    whole: float
    keystroke: float
    megabytes: float


def usual_size(plan: Plan) -> Iterator[Row]:
    for dialect in plan.dialects:
        given, title = plan.usual(dialect), dialect.title
        llvm, session = baseline(given), _session(plan, given)
        with server() as client:
            openings = [session[:2], open_checked(client, given)]
            typing = _typing(client, given)
        with server() as client:
            first, whole = map(median, zip(*openings, open_checked(client, given), strict=True))
        yield Row("open to outline and first diagnostics", title, first, "ms", llvm, max(llvm, 250))
        yield Row("open to the whole file checked", title, whole, "ms", llvm, 10 * llvm)
        yield Row("keystroke in a literal", title, session.keystroke, "ms", llvm, max(llvm / 20, 10))
        yield Row("keystroke in a new line", title, typing, "ms", llvm, max(llvm / 20, 10))
        yield Row("peak memory", title, session.megabytes, "MB", goal=300)


def tenfold_size(plan: Plan) -> Iterator[Row]:
    for dialect in plan.dialects:
        given, title = plan.usual(dialect, 10), dialect.title
        llvm, usual, large = baseline(given), _session(plan, plan.usual(dialect)), _session(plan, given)
        for measure, result, goal in (
            ("whole file checked", large.whole, _LINEAR * usual.whole),
            ("keystroke", large.keystroke, max(2 * usual.keystroke, 10)),
        ):
            yield Row(f"ten times the size: {measure}", title, result, "ms", llvm, goal)
        yield Row("ten times the size: peak memory", title, large.megabytes, "MB", goal=10 * usual.megabytes)


@cache
def _session(plan: Plan, given: Input) -> _Session:
    with server() as client:
        first, whole = open_checked(client, given)
        keystroke = median(change_literals(client, given, plan.count(21)))
        return _Session(first, whole, keystroke, client.megabytes("VmHWM"))


def _typing(client: Client, given: Input) -> float:
    """One character after another, so that most keystrokes leave the line half typed."""
    places, times = literals(given), []
    line, _ = places[len(places) // 2]
    _keystroke(client, line, 0, "\n")
    for column, character in enumerate(given.dialect.typed):
        sleep(_PAUSE_SECONDS)
        times.append(_keystroke(client, line, column, character))
    return median(times)


def many_findings(plan: Plan) -> Iterator[Row]:
    """Final MIR without its waits."""
    clean = plan.usual(FinalMir)
    given = clean._replace(text=without_waits(clean.text))
    llvm = baseline(given)
    with server() as client:
        open_checked(client, given)
        keystroke = median(change_literals(client, given, plan.count(15)))
        title = f"final MIR, {len(client.diagnostics()):,} findings"
    yield Row("keystroke in a literal", title, keystroke, "ms", llvm)


def requests(plan: Plan) -> Iterator[Row]:
    """From the first diagnostics on, while the rest of the file is checked and LLVM's jobs follow."""
    for dialect in plan.dialects:
        given = plan.usual(dialect)
        llvm, lines, random = baseline(given), given.lines, Random(0)
        words = [(n, at.end()) for n, line in enumerate(lines) for at in re.finditer(r"= \w\w|, [%$]", line)]
        times: dict[str, list[float]] = {"hover": [], "completion": []}
        with server() as client:
            client.open(given.text, dialect.suffix)
            client.diagnostics()
            for _ in range(plan.count(150)):
                for feature, taken in times.items():
                    sleep(_PAUSE_SECONDS)
                    taken.append(milliseconds(partial(client.ask, feature, *random.choice(words))))
        for feature, taken in times.items():
            slow = quantiles(taken, n=20, method="inclusive")[-1]
            yield Row(f"{feature}, 95th percentile", dialect.title, slow, "ms", llvm, max(llvm / 10, 20))


def open_checked(client: Client, given: Input) -> tuple[float, float]:
    """Milliseconds to the outline with the first diagnostics, and to that of a fault at the file's end."""
    text, end = given.text + given.dialect.broken, given.text.count("\n")
    start = perf_counter()
    client.open(text, given.dialect.suffix)
    if len(client.ask("documentSymbol")) < given.shape.functions:
        raise RuntimeError("the outline lacks functions")
    client.diagnostics()
    first = perf_counter()
    client.diagnostics(lambda found: any(each["range"]["start"]["line"] >= end for each in found))
    return 1000 * (first - start), 1000 * (perf_counter() - start)


def change_literals(
    client: Client, given: Input, count: int, pause: float = _LONGEST_TYPING_PAUSE
) -> Iterator[float]:
    """Milliseconds from each keystroke to its diagnostics. Each is at a random place in the file."""
    random, lines, places = Random(count), given.lines, literals(given)
    for line, column in random.choices(places, k=count):
        digit = str((int(lines[line][column]) + random.randrange(1, 10)) % 10)
        lines[line] = lines[line][:column] + digit + lines[line][column + 1 :]
        sleep(random.uniform(0, pause))
        yield _keystroke(client, line, column, digit, replaced=1)


def _keystroke(client: Client, line: int, column: int, text: str, replaced: int = 0) -> float:
    start = perf_counter()
    client.edit(line, column, text, replaced)
    client.diagnostics()
    return 1000 * (perf_counter() - start)


def literals(given: Input) -> list[tuple[int, int]]:
    """The last digit of each."""
    found = map(re.compile(given.dialect.editable).search, given.lines)
    return [(line, literal.end() - 1) for line, literal in enumerate(found) if literal]
