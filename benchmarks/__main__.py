"""`python -m benchmarks`."""

from compileall import compile_dir
from pathlib import Path

import click

import amdgpu_ls
from benchmarks import batch, commands, editing, kernels, memory, requests, scaling, simulation
from benchmarks.inputs import DIALECTS
from benchmarks.plan import Plan, Row

_MEASURES = {
    "keystrokes": kernels.keystrokes,
    "commands": commands.on_kernels,
    "every-command": commands.every_command,
    "every-request": requests.every_request,
    "usual": editing.usual_size,
    "tenfold": editing.tenfold_size,
    "findings": editing.many_findings,
    "requests": editing.requests,
    "memory": memory.long_session,
    "simulation-memory": commands.simulation_memory,
    "start": batch.start_up,
    "corpus": batch.corpus,
    "growth": scaling.growth,
    "simulator": simulation.instruction,
}
_DIALECTS = {dialect.title.lower().replace(" ", "-"): dialect for dialect in DIALECTS}


@click.command()
@click.argument("measures", nargs=-1, type=click.Choice(list(_MEASURES)))
@click.option("--input", "inputs", multiple=True, type=click.Choice(list(_DIALECTS)), help="Only this kind.")
@click.option("--corpus", type=click.Path(exists=True, path_type=Path), help="A folder of LLVM's own tests.")
@click.option(
    "--kernels", "folder", type=click.Path(exists=True, path_type=Path), help="A folder of real kernels."
)
@click.option(
    "--scale", type=click.FloatRange(0, min_open=True), default=1.0, help="Of all sizes and counts."
)
def main(
    measures: tuple[str, ...], inputs: tuple[str, ...], corpus: Path | None, folder: Path | None, scale: float
) -> None:
    """Print a Markdown table of the MEASURES, or of all. It needs Linux, llc-22 and llvm-as-22."""
    if "corpus" in measures and corpus is None:
        raise click.UsageError("The measure `corpus` needs --corpus DIR.")
    if "commands" in measures and folder is None:
        raise click.UsageError("The measure `commands` needs --kernels DIR.")
    compile_dir(Path(amdgpu_ls.__file__).parent, quiet=1)  # as installing it does
    plan = Plan(scale, tuple(_DIALECTS[name] for name in inputs) or DIALECTS, corpus, folder)
    click.echo("| measure | input | result | LLVM | goal | verdict |\n|---|---|--:|--:|--:|---|")
    for name in measures or _MEASURES:
        for row in _MEASURES[name](plan):
            figures = (_figure(value, row.unit) for value in (row.result, row.baseline, row.goal))
            click.echo(f"| {' | '.join([row.measure, row.given, *figures, _verdict(row)])} |")


def _figure(value: float | None, unit: str) -> str:
    return "" if value is None else f"{value:,.{int(value < 20)}f} {unit}"


def _verdict(row: Row) -> str:
    if row.goal is None:
        return ""
    return "met" if row.result <= row.goal else f"**missed**: {row.result / row.goal:.2f} times the goal"


if __name__ == "__main__":
    main()
