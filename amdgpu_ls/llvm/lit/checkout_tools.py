"""Runs an llvm-project checkout's own test tools. They run whatever a test says, so they need trust."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from amdgpu_ls.llvm.lit.run_line import Mismatch, TestResult, copy_of, mismatches_in
from amdgpu_ls.llvm.programs.process import Cancellation, Ending, Limits, Outcome, run
from amdgpu_ls.model.run_plan import NotRunnableError

_LIT = "llvm-lit.py" if sys.platform == "win32" else "llvm-lit"
_LIMITS = Limits(seconds=600)
_LAST_LINES = 6
_SKIPPED = ("UNSUPPORTED", "SKIPPED", "EXCLUDED")


@dataclass(frozen=True)
class Checkout:
    """Its methods raise `NotRunnableError` and `Cancelled`."""

    root: Path
    chosen_llvm: str
    """The `llvm` setting, which may name the build."""

    def updater(self, name: str) -> Path | None:
        """Only a script that lies in `llvm/utils` itself."""
        utils = self.root / "llvm" / "utils"
        script = (utils / name).resolve()
        return script if script.parent == utils and script.is_file() else None

    @property
    def tools(self) -> Path | None:
        """The `bin` of the build that the settings name, or else of the newest build in the checkout."""
        chosen = Path(self.chosen_llvm).expanduser()
        named = [chosen, chosen / "bin", chosen.parent] if chosen.is_absolute() else []
        built = [
            lit for depth in ("*", "build*/*", "llvm/build*") for lit in self.root.glob(f"{depth}/bin/{_LIT}")
        ]
        newest = sorted((lit for lit in built if lit.is_file()), key=lambda lit: -lit.stat().st_mtime)
        folders = [*named, *(lit.parent for lit in newest)]
        return next((folder for folder in folders if (folder / _LIT).is_file()), None)

    def run_lit(self, test: Path, cancellation: Cancellation) -> TestResult:
        if (tools := self.tools) is None:
            raise NotRunnableError("no build with llvm-lit was found; name its folder in the `llvm` setting")
        outcome = run([*_started(tools / _LIT), "-v", str(test)], limits=_LIMITS, cancellation=cancellation)
        if outcome.ok and any(line.startswith(_SKIPPED) for line in outcome.stdout.splitlines()):
            raise NotRunnableError("llvm-lit skips this test in this build")
        if outcome.ok:
            return TestResult()
        mismatches = mismatches_in(outcome.stdout + outcome.stderr, test.name)
        return TestResult(mismatches or [Mismatch(None, f"llvm-lit failed: {_last_words(outcome)}")])

    def updated(self, name: str, test: Path, text: str, cancellation: Cancellation) -> str:
        """The text after the update script has run on a copy of it."""
        if (script := self.updater(name)) is None:
            raise NotRunnableError(f"the checkout has no llvm/utils/{name}")
        if (tools := self.tools) is None:
            raise NotRunnableError("no build was found to update with; name its folder in the `llvm` setting")
        environment = {"PATH": os.pathsep.join([str(tools), *os.get_exec_path()])}
        with copy_of(test.name, text) as copy:
            command = [sys.executable, str(script), str(copy)]
            outcome = run(command, limits=_LIMITS, cancellation=cancellation, environment=environment)
            if not outcome.ok:
                raise NotRunnableError(f"{name} failed: {_last_words(outcome)}")
            return copy.read_bytes().decode("utf-8", "replace")


def checkout_of(test: Path, trusted_folders: Sequence[Path], chosen_llvm: str) -> Checkout | None:
    """The checkout around a file. Trust covers the open folders, and a checkout whose `llvm` they are in."""
    test, folders = test.resolve(), [folder.resolve() for folder in trusted_folders]
    if not any(test.is_relative_to(folder) for folder in folders):
        return None
    for root in test.parents:
        is_covered = any(root.is_relative_to(each) or each.is_relative_to(root / "llvm") for each in folders)
        if is_covered and (root / "llvm" / "utils").is_dir() and (root / "llvm" / "test").is_dir():
            return Checkout(root, chosen_llvm)
    return None


def _started(script: Path) -> list[str]:
    return [sys.executable, str(script)] if script.suffix == ".py" else [str(script)]


def _last_words(outcome: Outcome) -> str:
    if outcome.ending in (Ending.TIMED_OUT, Ending.FLOODED, Ending.OUT_OF_MEMORY):
        return "it ran too long, printed too much or took too much memory, and was stopped"
    lines = [line for line in (outcome.stdout + outcome.stderr).splitlines() if line.strip(" -*")]
    errors = [line for line in lines if "error" in line.lower()]
    return "\n".join(errors[:_LAST_LINES] or lines[-_LAST_LINES:]) or f"exit code {outcome.code}"
