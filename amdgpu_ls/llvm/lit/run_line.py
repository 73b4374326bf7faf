"""Runs the steps of a RUN line, and places FileCheck's complaints."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from amdgpu_ls.llvm.invoke import UNKNOWN_FLAG
from amdgpu_ls.llvm.programs.failures import failure_of, lacks_target, trouble_of
from amdgpu_ls.llvm.programs.process import Cancellation, Ending, Outcome, run
from amdgpu_ls.llvm.programs.reaper import guarded
from amdgpu_ls.llvm.programs.toolchain import Llvm
from amdgpu_ls.model.run_plan import PIPE, THE_FILE, WITH_OUTPUT, NotRunnableError, Step
from amdgpu_ls.text.encoding import to_bytes

_NOTE = re.compile(r"^.*:\d+:\d+: note: (.*)\n(?=(.*))", re.MULTILINE)
_NOTE_WORDS = {
    "possible intended match here": "the closest line is",
    "found here": "it is in",
    "'next' match was here": "it matched",
    "scanning from here": "the search began at",
}
_EXPECTED = {"crash": "crash", "fail": "fail without a crash"}
_LONGEST_QUOTE = 200
_LONGEST_NAME = 100


class Mismatch(NamedTuple):
    line: int | None
    """In the file, from 0. None where it concerns the RUN line as a whole."""
    message: str


class TestResult(NamedTuple):
    mismatches: Sequence[Mismatch] = ()
    left_out: Sequence[str] = ()
    """The flags without which it passed."""


@contextmanager
def copy_of(name: str, text: str) -> Iterator[Path]:
    """The text as a file of that name, alone in a temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix="amdgpu-ls-"))
    with guarded(str(folder)):
        path = folder / (re.sub(r"[^-\w.]", "_", name)[-_LONGEST_NAME:].strip(".") or "test")
        path.write_bytes(to_bytes(text))
        yield path


def run_steps(
    llvm: Llvm, steps: Sequence[Step], name: str, text: str, cancellation: Cancellation
) -> TestResult:
    """Raises `NotRunnableError` and `Cancelled`."""
    programs = {step.tool: llvm.program(step.tool) for step in steps}
    if missing := [tool for tool, path in programs.items() if path is None]:
        raise NotRunnableError(f"{llvm.name} has no {missing[-1]}")
    left_out = list(dict.fromkeys(flag for step in steps for flag in step.left_out))
    texts = {THE_FILE: text, PIPE: ""}
    with copy_of(name, text) as path:
        for step in steps:
            command = [str(programs[step.tool]), *_arguments(step, path)]
            outcome = run(command, "" if step.names_input else texts[step.input], cancellation=cancellation)
            if mismatches := _judged(llvm, step, outcome, path):
                if left_out:  # the test may well pass with them
                    raise NotRunnableError(
                        f"it fails without {', '.join(left_out)}, which a file may not pass to LLVM"
                    )
                return TestResult(mismatches)
            texts |= {PIPE: "", step.output: outcome.stdout}
            if step.errors == WITH_OUTPUT:
                texts[PIPE] = outcome.stderr + texts[PIPE]
            elif step.errors:
                texts[step.errors] = outcome.stderr + outcome.stdout * (step.errors == step.output)
            texts[THE_FILE] = text
    return TestResult((), left_out)


def mismatches_in(report: str, name: str) -> list[Mismatch]:
    """FileCheck's errors about the file of that name, each with the line of input that explains it best."""
    place = rf"^(?:# \| )?(?:.*[/\\])?(?:{re.escape(name)}:(\d+)|command line:\d+):\d+: error: (.*)"
    _, *pieces = re.split(place, report, flags=re.MULTILINE)
    return [
        Mismatch(int(line) - 1 if line else None, message + _explanation(notes))
        for line, message, notes in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]


def _explanation(notes: str) -> str:
    quoted = {note: line.removeprefix("# | ") for note, line in reversed(_NOTE.findall(notes))}
    best = next((note for note in _NOTE_WORDS if quoted.get(note, "").strip()), None)
    return f"; {_NOTE_WORDS[best]} `{quoted[best].strip()[:_LONGEST_QUOTE]}`" if best else ""


def _arguments(step: Step, path: Path) -> list[str]:
    if step.tool == "FileCheck":
        return [*step.flags, "--dump-input=never", str(path)]
    as_text = ["-S"] if step.tool == "opt" and "-S" not in step.flags else []
    return [*step.flags, *as_text, "-o", "-", *([str(path)] if step.names_input else [])]


def _judged(llvm: Llvm, step: Step, outcome: Outcome, path: Path) -> list[Mismatch]:
    """Raises `NotRunnableError` where the outcome says nothing about the test."""
    if trouble := trouble_of(llvm, outcome):
        raise NotRunnableError(trouble)
    # Many options exist only in a build with assertions.
    if step.tool != "FileCheck" and (unknown := UNKNOWN_FLAG.search(outcome.stderr)):
        raise NotRunnableError(f"{llvm.name} has no option `{unknown[1]}`")
    did = "crash" if outcome.ending is Ending.CRASHED else "succeed" if outcome.ok else "fail"
    expected = "crash" if step.expects_crash else "fail" if step.expects_failure else "succeed"
    if (
        step.tool != "FileCheck"
        and expected != "fail"
        and (lack := lacks_target(llvm, outcome))
        and did != "succeed"
    ):
        raise NotRunnableError(lack)
    if did == expected:
        return []
    if expected != "succeed":
        return [Mismatch(None, f"{step.tool} {did}ed, but the RUN line expects it to {_EXPECTED[expected]}")]
    if step.tool == "FileCheck" and (mismatches := mismatches_in(outcome.stderr, path.name)):
        return mismatches
    if step.tool == "FileCheck":
        message = "FileCheck failed: " + outcome.stderr.strip().partition("\n")[0].rpartition("error: ")[2]
    else:
        message = failure_of(llvm, outcome).message
    return [Mismatch(None, message.replace(str(path), path.name))]
