"""`python -m tools.rates CORPUS`: the alarms on valid tests, or on llc's MIR or assembly for them.

Those that `true_alarms.toml` lists are counted apart, as a limit counts false alarms only.
"""

import re
import tomllib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import click

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.syntax.source import Source, language_of
from amdgpu_ls.workspace.commands.checking import check_file
from amdgpu_ls.workspace.files.workers import Input
from amdgpu_ls.workspace.settings import Settings
from tools.corpus import (
    codegen_tests,
    early_mir,
    files_in,
    final_assembly,
    final_mir,
    in_parallel,
    opened,
    run,
    sample,
    text_of,
    validity,
)

_TRUE_ALARMS = Path(__file__).with_name("true_alarms.toml")
_QUOTED = re.compile("`([^`]*)`")


class Alarm(NamedTuple):
    """As `true_alarms.toml` names one. Lines would change with every LLVM."""

    file: str
    code: str
    subject: str
    """Its function, or for a check the first word that its message quotes."""


class Result(NamedTuple):
    path: Path
    functions: int
    alarms: list[tuple[Alarm, Diagnostic]]

    @property
    def unexplained(self) -> list[Diagnostic]:
        """Those that count as false, until someone has read them."""
        return [found for alarm, found in self.alarms if not is_true(alarm)]

    @property
    def has_unexplained_error(self) -> bool:
        return any(found.severity is Severity.ERROR for found in self.unexplained)

    def lines(self, *, with_true: bool = False) -> list[str]:
        return [
            f"{self.path}:{found.span.line + 1}: {found.severity}[{found.code}] "
            f"{alarm.subject}: {found.message}"
            for alarm, found in self.alarms
            if with_true or not is_true(alarm)
        ]


@cache
def true_alarms() -> dict[Alarm, list[str]]:
    """Each with the inputs on which it is raised: `text`, `compiled` or `final`."""
    return {
        Alarm(file, entry["code"], subject): entry["on"]
        for entry in tomllib.loads(_TRUE_ALARMS.read_text("utf-8"))["alarm"]
        for file, subjects in entry["in"].items()
        for subject in subjects
    }


def is_true(alarm: Alarm) -> bool:
    return alarm in true_alarms()


def name_in_list(path: Path) -> str:
    return path.as_posix().rpartition("/AMDGPU/")[2] if "AMDGPU" in path.parts else path.name


def on_test(path: Path, llvm: str = "none") -> Result | None:
    """None unless it is an AMDGPU test that LLVM 22 verifies."""
    if "AMDGPU" not in path.parts or not validity(path).verifies:
        return None
    return on_text(path, text_of(path), path.name, llvm)


def on_final_mir(path: Path) -> Result | None:
    text = final_mir(path)
    return on_text(path, text, "final.mir") if text else None


def on_assembly(path: Path) -> Result | None:
    """Tests have wrong text in inline assembly, so a `syntax` error counts only if llvm-mc takes the line."""
    if not (text := final_assembly(path)):
        return None
    result = on_text(path, text, "final.s")
    refused = _refused_lines(text) if any(alarm.code == "syntax" for alarm, _ in result.alarms) else set()
    return result._replace(
        alarms=[(a, at) for a, at in result.alarms if a.code != "syntax" or at.span.line not in refused]
    )


def _refused_lines(assembly: str) -> set[int]:
    document = opened(assembly, "final.s")
    target = document.context(document.source.functions()[0]).target
    errors = run(
        ["llvm-mc-22", "-triple=amdgcn", f"-mcpu={target.cpu}", f"-mattr={target.mattr}"], assembly
    ).errors
    return {int(line) - 1 for line in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.MULTILINE)}


def on_early_mir(path: Path, llc: str = "llc-22") -> Result | None:
    """Only the alarms about waits and hazards, of which there is none to be had at that stage."""
    text = early_mir(path, llc)
    return on_text(path, text, "early.mir", select=("missing-wait", "hazard")) if text else None


def on_text(path: Path, text: str, name: str, llvm: str = "none", select: tuple[str, ...] = ()) -> Result:
    source = Source(text, language_of(name, text))
    file = name_in_list(path)

    def named(found: Diagnostic) -> Alarm:
        quoted = _QUOTED.search(found.message) if found.code == "dead-check" else None
        return Alarm(file, found.code, quoted[1] if quoted else source.section_at(found.span.line).name)

    items = check_file(Input(name, text.encode()), Settings(llvm=llvm, select=select)).items
    functions = sum(not section.is_ir for section in source.functions())
    return Result(path, functions, [(named(found), found) for found in items if found.severity.is_alarm])


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--final", is_flag=True, help="Check llc's final MIR.")
@click.option("--assembly", is_flag=True, help="Check llc's assembly.")
@click.option(
    "--early", metavar="LLC", help="Check this llc's MIR from before its wait pass, with no RUN line."
)
@click.option("--llvm", default="none", show_default=True, help="As for `amdgpu-ls check`, or `auto`.")
@click.option("--files", type=int, help="Take a sample of this many files.")
@click.option("--all", "with_true", is_flag=True, help="Also print the alarms that are known to be true.")
def main(
    corpus: Path,
    final: bool,
    assembly: bool,
    early: str | None,
    llvm: str,
    files: int | None,
    with_true: bool,
) -> None:
    paths = codegen_tests(corpus) if final or early or assembly else files_in(corpus)
    paths = sorted(sample(paths, files))
    work: Callable[[Path], Result | None] = partial(on_test, llvm=llvm)
    if final or early or assembly:
        work = partial(on_early_mir, llc=early) if early else on_assembly if assembly else on_final_mir
    results = [found for found in in_parallel(work, paths) if found]
    for result in results:
        for line in result.lines(with_true=with_true):
            click.echo(line)
    alarms, unexplained = sum(len(r.alarms) for r in results), sum(len(r.unexplained) for r in results)
    click.echo(f"{len(results)} files with {sum(r.functions for r in results)} machine functions")
    click.echo(f"{alarms} alarms in {sum(bool(r.alarms) for r in results)} files")
    click.echo(
        f"{unexplained} not known to be true, in {sum(bool(r.unexplained) for r in results)} files, "
        f"{sum(r.has_unexplained_error for r in results)} of those with an error"
    )


if __name__ == "__main__":
    main()
