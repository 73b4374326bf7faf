"""`python -m tools.rates CORPUS`: the alarms on valid tests, or on llc's final MIR for them."""

import random
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.workspace.commands.checking import check_file
from amdgpu_ls.workspace.files.workers import Input
from amdgpu_ls.workspace.settings import Settings
from tools.corpus import codegen_tests, files_in, final_mir, in_parallel, opened, text_of, validity
from tools.faults import machine_functions


class Result(NamedTuple):
    path: Path
    functions: int
    alarms: list[Diagnostic]

    @property
    def has_error(self) -> bool:
        return any(item.severity is Severity.ERROR for item in self.alarms)

    def lines(self) -> list[str]:
        return [f"{self.path}:{i.span.line + 1}: {i.severity}[{i.code}]: {i.message}" for i in self.alarms]


def on_test(path: Path, llvm: str = "none") -> Result | None:
    """None unless it is an AMDGPU test that LLVM 22 verifies."""
    if "AMDGPU" not in path.parts or not validity(path).verifies:
        return None
    return _result(path, text_of(path), path.name, llvm, 0)


def on_final_mir(path: Path) -> Result | None:
    text = final_mir(path)
    return _result(path, text, "final.mir", "none", len(machine_functions(opened(text)))) if text else None


def _result(path: Path, text: str, name: str, llvm: str, functions: int) -> Result:
    items = check_file(Input(name, text.encode()), Settings(llvm=llvm)).items
    return Result(path, functions, [item for item in items if item.severity.is_alarm])


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--final", is_flag=True, help="Check llc's final MIR.")
@click.option("--llvm", default="none", show_default=True, help="As for `amdgpu-ls check`, or `auto`.")
@click.option("--files", type=int, help="Take a sample of this many files.")
def main(corpus: Path, final: bool, llvm: str, files: int | None) -> None:
    paths = codegen_tests(corpus) if final else files_in(corpus)
    paths = sorted(random.Random(0).sample(paths, min(files or len(paths), len(paths))))
    results = [
        found for found in in_parallel(on_final_mir if final else partial(on_test, llvm=llvm), paths) if found
    ]
    for result in results:
        for line in result.lines():
            click.echo(line)
    if final:
        alarms, functions = sum(len(r.alarms) for r in results), sum(r.functions for r in results)
        click.echo(f"{alarms} alarms in {functions} functions of {len(results)} files")
    else:
        errors, either = sum(r.has_error for r in results), sum(bool(r.alarms) for r in results)
        click.echo(f"of {len(results)} files, {errors} draw an error and {either} an error or a warning")
        in_code = sum(any(item.code != "dead-check" for item in r.alarms) for r in results)
        click.echo(f"without dead-check, {in_code} draw an error or a warning")


if __name__ == "__main__":
    main()
