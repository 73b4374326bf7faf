"""The command line, and starting up."""

import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from amdgpu_ls.llvm.invoke import target_flags
from benchmarks.client import PRODUCT, server
from benchmarks.inputs import generate
from benchmarks.inputs.writer import Shape
from benchmarks.plan import Plan, Row, milliseconds
from tools.corpus import files_in, opened, text_of

_SUM = "define i32 @sum(i32 %a, i32 %b) {\n  %r = add i32 %a, %b\n  ret i32 %r\n}\n"


def start_up(plan: Plan) -> Iterator[Row]:
    runs = range(plan.count(5, least=1))
    yield Row("start to the answer to `initialize`", "", median(_initialize() for _ in runs))
    start = partial(subprocess.run, ["llc-22", "-o", os.devnull], input=b"", check=True)
    llvm = median(milliseconds(start) for _ in runs)
    inputs = [(each.title, each.suffix, generate(each, Shape(1, 50)).text) for each in plan.dialects]
    for title, suffix, text in [("IR with nothing to simulate", ".ll", _SUM), *inputs]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "input" + suffix)
            path.write_text(text)
            taken = median(milliseconds(partial(_check, [path])) for _ in runs)
        yield Row("`check --llvm none` on a tiny file", title, taken, "ms", llvm, 5 * llvm)


def _initialize() -> float:
    start = perf_counter()
    with server():
        return 1000 * (perf_counter() - start)


def corpus(plan: Plan) -> Iterator[Row]:
    """Each side has one process per core. LLVM takes one configuration per file, and `check` all."""
    if plan.corpus is None:
        return
    files = files_in(plan.corpus)[:: max(round(1 / plan.scale), 1)]
    commands = [_verifier(path) for path in files]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        llvm = milliseconds(lambda: list(pool.map(_verify, commands))) / 1000
    taken = milliseconds(partial(_check, files)) / 1000
    yield Row("`check --llvm none` on the corpus", f"{len(files):,} files", taken, "s", llvm, llvm)


def _verifier(path: Path) -> list[str]:
    if path.suffix != ".mir":
        return ["llvm-as-22", "-o", os.devnull, str(path)]
    flags = target_flags(opened(text_of(path), path.name).configuration)
    return ["llc-22", *flags, "-run-pass=none", "-o", os.devnull, str(path)]


def _verify(command: list[str]) -> None:
    """Some files are invalid on purpose. LLVM aborts on those, and is spared the time of a stack trace."""
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
    subprocess.run(command, capture_output=True, env=environment)


def _check(paths: list[Path]) -> None:
    done = subprocess.run(
        [*PRODUCT, "check", "--llvm", "none", *paths], capture_output=True, errors="replace"
    )
    if not re.search(r"warnings? in [\d,]+ files?[.;]", done.stderr):
        raise RuntimeError(f"`check` did not finish: {done.stderr}")
