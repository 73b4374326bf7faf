"""Runs `llvm-reduce` with a test that lives in this process, so that no attempt pays for starting Python.

The program that llvm-reduce starts for each attempt only passes the file's name down one named pipe, and
exits with what comes back through another.
"""

import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from amdgpu_ls.llvm.programs.discovery import installed_llvms, is_usable
from amdgpu_ls.llvm.programs.failures import TroubleError, one_line
from amdgpu_ls.llvm.programs.process import Cancellation, Limits, empty_folder, run
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.encoding import to_bytes

_NAME = "llvm-reduce"
# Its arguments are the two pipes and the file.
_CLIENT = 'printf "%s\\n" "$3" > "$1" && read -r status < "$2" && exit "$status"'
_LIMITS = Limits(seconds=7 * 24 * 3600)


def reducer_for(llvm: Llvm) -> Path:
    """Its own, or else the nearest. An older one prints what it can read. Raises `TroubleError`."""
    if sys.platform == "win32":
        raise TroubleError("reducing needs named pipes and `sh`, so it does not work on Windows; use WSL")
    if own := llvm.program(_NAME):
        return own
    others = sorted(
        filter(is_usable, installed_llvms()),
        key=lambda each: (each.major > llvm.major, abs(each.major - llvm.major)),
    )
    if found := next(filter(None, (each.program(_NAME) for each in others)), None):
        return found
    raise TroubleError(f"there is no `{_NAME}` beside any `llc`; install LLVM's tools, or build that target")


@cache
def delta_passes(reducer: Path, language: Language) -> frozenset[str]:
    outcome = run([str(reducer), "--print-delta-passes"])
    for_ir, _, for_mir = (outcome.stdout + outcome.stderr).partition("MIR:")
    return frozenset((for_mir if language is Language.MIR else for_ir).split())


def run_reducer(
    reducer: Path, text: str, language: Language, flags: Sequence[str], is_interesting: Callable[[str], bool]
) -> None:
    """It goes on from each text that is interesting, so the last of those is its result.

    What the test raises ends it. Raises `TroubleError` if it cannot read the text.
    """
    with empty_folder() as folder, ThreadPoolExecutor(1) as thread:
        kind = "mir" if language is Language.MIR else "ir"
        given, questions, answers = (Path(folder, name) for name in ("input", "questions", "answers"))
        given.write_bytes(to_bytes(text))
        os.mkfifo(questions)
        os.mkfifo(answers)
        test = [
            "--test=/bin/sh",
            *(f"--test-arg={each}" for each in ("-c", _CLIENT, "sh", questions, answers)),
        ]
        command = [str(reducer), f"-x={kind}", *flags, *test, "-o", str(Path(folder, "output")), str(given)]
        stop, was_asked = Cancellation(), False
        # Open for writing too, so that a pipe neither waits for a client nor ends with one.
        with questions.open("r+b", buffering=0) as asked, answers.open("r+b", buffering=0) as answered:
            running = thread.submit(run, command, limits=_LIMITS, cancellation=stop)
            running.add_done_callback(lambda _: asked.write(b"\n"))
            try:
                while name := asked.readline().rstrip(b"\n"):
                    was_asked, attempt = True, Path(os.fsdecode(name)).read_text("utf-8", "replace")
                    answered.write(b"0\n" if is_interesting(attempt) else b"1\n")
            finally:
                stop.cancel()
                thread.shutdown()
        if not was_asked:
            errors = running.result().stderr
            cause = re.search(r"error: (?:\S+: error: )?(.*)", errors)
            raise TroubleError(
                one_line(f"{reducer.name} cannot read it: {cause[1] if cause else errors.strip()}")
            )
