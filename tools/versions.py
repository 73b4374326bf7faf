"""`python -m tools.versions CORPUS LLC...`: the alarms on the MIR that each llc prints, and in its audit.

The MIR is checked with its own LLVM, with LLVM 22 and with none.
"""

import random
from collections import Counter
from functools import partial
from pathlib import Path
from shutil import which
from typing import NamedTuple

import click

from amdgpu_ls.llvm.invoke import target_flags
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.workspace.commands.checking import check_file
from amdgpu_ls.workspace.files.workers import Input
from amdgpu_ls.workspace.settings import Settings
from tools.corpus import amdgcn_configurations, codegen_tests, in_parallel, run, sample, text_of

_STOPS = ("finalize-isel", "virtregrewriter,1", "branch-relaxation", "branch-relaxation")
_GLOBAL_ISEL_STOPS = ("irtranslator", "legalizer", "instruction-select", "branch-relaxation")
_LARGEST_FILE = 40_000
_MOST_LINES = 3000


class Trial(NamedTuple):
    path: Path
    how: str
    found: list[Diagnostic]

    @property
    def alarms(self) -> list[Diagnostic]:
        return [each for each in self.found if each.severity.is_alarm]

    @property
    def is_unverified(self) -> bool:
        return any("for this file" in each.message for each in self.found if each.code == "not-checked")

    def described(self, alarm: Diagnostic) -> str:
        return f"{self.path.name} ({self.how}):{alarm.span.line + 1}: {alarm.code}: {alarm.message}"


def small_tests(corpus: Path) -> list[Path]:
    return [path for path in codegen_tests(corpus) if path.stat().st_size < _LARGEST_FILE]


def printed_by(llc: str, path: Path) -> str | None:
    """As it comes, with no RUN line. The file's name chooses how it is compiled. None if llc fails."""
    found = [each for each in amdgcn_configurations(path) if each.target.processor]
    if not found:
        return None
    chance = random.Random(path.name)
    chosen = chance.choice(found)
    is_global = "global-isel" in chosen.label
    stop = chance.choice(_GLOBAL_ISEL_STOPS if is_global else _STOPS)
    flags = [
        *target_flags(chosen),
        *["-global-isel"] * is_global,
        "-verify-machineinstrs",
        f"-stop-after={stop}",
    ]
    status, output, errors = run([llc, *flags, "-o=-"], text_of(path))
    is_usable = not status and "not a recognized" not in errors and output.count("\n") <= _MOST_LINES
    return output if is_usable else None


def on_printed_mir(path: Path, llc: str) -> list[Trial]:
    text = printed_by(llc, path)
    checkers = {"its own": llc, "22": which("llc-22") or "", "none": "none"}
    return [_trial(path, how, "printed.mir", text, llvm) for how, llvm in checkers.items()] if text else []


def on_audit(path: Path, llc: str) -> list[Trial]:
    return [_trial(path, "audit", path.name, text_of(path), llc)]


def _trial(path: Path, how: str, name: str, text: str, llvm: str) -> Trial:
    return Trial(path, how, check_file(Input(name, text.encode()), Settings(llvm=llvm)).items)


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.argument("llcs", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--files", default=100, show_default=True, help="The size of the sample.")
@click.option("--seed", default=0, show_default=True)
@click.option("--audit", is_flag=True, help="Check the tests themselves, and not their MIR.")
def main(corpus: Path, llcs: tuple[str, ...], files: int, seed: int, audit: bool) -> None:
    paths = sample(small_tests(corpus), files, seed)
    for llc in llcs:
        work = partial(on_audit if audit else on_printed_mir, llc=llc)
        trials = [trial for found in in_parallel(work, paths) for trial in found]
        for trial in trials:
            for alarm in trial.alarms:
                click.echo(trial.described(alarm))
        for how, count in Counter(trial.how for trial in trials).items():
            own = [trial for trial in trials if trial.how == how]
            alarmed, unverified = sum(bool(t.alarms) for t in own), sum(t.is_unverified for t in own)
            click.echo(f"{llc} ({how}): {count} files, {alarmed} with alarms, {unverified} not all verified")


if __name__ == "__main__":
    main()
