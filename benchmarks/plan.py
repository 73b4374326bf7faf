"""The sizes of a run, what LLVM takes at those sizes, and the rows that measures give."""

import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

from benchmarks.inputs import Input, generate
from benchmarks.inputs.writer import Shape, Writer

MOST_MEGABYTES = 500
LINEAR = 15
"""The most that ten times the size may cost. Growth with the square would give 100."""


class Plan(NamedTuple):
    scale: float
    """Of every size and count. At 1, the usual file has 50,000 lines in 1,000 functions."""
    dialects: tuple[type[Writer], ...]
    corpus: Path | None
    kernels: Path | None

    def count(self, full: int, least: int = 2) -> int:
        return max(round(full * self.scale), least)

    def usual(self, dialect: type[Writer], times: float = 1) -> Input:
        return generate(dialect, Shape(self.count(round(1000 * times)), 50))


class Row(NamedTuple):
    measure: str
    given: str
    result: float
    unit: str = "ms"
    baseline: float | None = None
    goal: float | None = None
    """The most that the result may be."""


def milliseconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return 1000 * (perf_counter() - start)


@cache
def baseline(given: Input) -> float:
    """Milliseconds for LLVM to read and verify the file. It raises if LLVM finds a fault."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "input" + given.dialect.suffix)
        path.write_text(given.text)
        command = [*given.dialect.baseline.split(), str(path)]
        runs = 5 if len(given.text) < 10_000_000 else 1
        return median(milliseconds(lambda: subprocess.run(command, check=True)) for _ in range(runs))
