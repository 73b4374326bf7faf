"""Running a document as the test that it is, and keeping the result until the next edit."""

from collections.abc import Callable
from pathlib import Path

from amdgpu_ls.llvm.lit.run_line import Mismatch, TestResult, run_steps
from amdgpu_ls.llvm.programs.failures import WrongUseError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.model.run_plan import TOOLS, NotRunnableError, plan
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Related, Severity
from amdgpu_ls.syntax.run_lines import RunLine, Script
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.buffer import Buffer
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.background.with_llvm import required_llvm
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.files.reading import InputError, decode, read_bytes

WHOLE_TEST = -1
"""In place of a RUN line's number."""
FILECHECK = "filecheck"


def runnable_lines(script: Script) -> list[RunLine]:
    return [run for run in script.runs if any(command.program in TOOLS for command in run.commands)]


def check_of_run_line(document: Document, name: str, line: int) -> Callable[[Cancellation], TestResult]:
    """Work for another thread, on the text as it is now. Both raise `NotRunnableError`."""
    runs, text, choice = document.script.runs, document.buffer.text(), document.settings.llvm
    index = next((index for index, run in enumerate(runs) if run.line == line), None)
    if index is None:
        raise NotRunnableError(f"line {line + 1} is no RUN line")
    if any("%if " in each for each in document.buffer.lines[line : runs[index].end_line + 1]):
        raise NotRunnableError("its `%if` depends on features that only lit knows")
    steps = plan(runs, index)

    def work(cancellation: Cancellation) -> TestResult:
        try:
            llvm = required_llvm(choice, Language.MIR)  # the embedded LLVM has no FileCheck either
        except WrongUseError as error:
            raise NotRunnableError("it needs an installed llc and FileCheck") from error
        return run_steps(llvm, steps, name, text, cancellation)

    return work


def is_saved(document: Document, path: Path) -> bool:
    try:
        return Buffer(decode(read_bytes(str(path)))).lines == document.buffer.lines
    except InputError:
        return False


def record(document: Document, line: int, result: TestResult) -> None:
    run_line = max(line, next((run.line for run in document.script.runs), 0))
    is_expected = line != WHOLE_TEST and document.script.expected_to_fail
    severity = Severity.INFO if is_expected else Severity.ERROR
    document.test_failures[line] = [
        _diagnostic(document, mismatch, run_line, severity) for mismatch in result.mismatches
    ]


def summary(document: Document, line: int, result: TestResult) -> str:
    what = "llvm-lit" if line == WHOLE_TEST else f"the RUN line on line {line + 1}"
    if not result.mismatches:
        return f"{what} passed{_caveat(result)}"
    first = document.test_failures[line][0]
    return f"{what} failed at line {first.span.line + 1}: {first.message}"


def _diagnostic(document: Document, mismatch: Mismatch, run_line: int, severity: Severity) -> Diagnostic:
    line = run_line if mismatch.line is None else min(mismatch.line, len(document.buffer.lines) - 1)
    related = () if line == run_line else (Related(_comment(document, run_line), "the test is run here"),)
    section = document.source.section_at(line)
    return Diagnostic(_comment(document, line), FILECHECK, severity, mismatch.message, related, section, None)


def _comment(document: Document, line: int) -> Span:
    text = document.buffer.lines[line]
    return Span.on_line(line, len(text) - len(text.lstrip(" \t;#/")), len(text))


def _caveat(result: TestResult) -> str:
    flags = ", ".join(result.left_out)
    return flags and f" (run without {flags}, which a file may not pass to LLVM)"
