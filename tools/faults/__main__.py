"""`python -m tools.faults CORPUS`: the share of each kind of injected fault that is caught."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from tools.corpus import codegen_tests, in_parallel, sample
from tools.faults import Trial, all_kinds, assembly_trials, trials


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(all_kinds())), help="By default, all.")
@click.option("--files", type=int, help="Take a sample of this many files.")
@click.option("--per-file", default=2, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--bare", is_flag=True, help="Leave out the RUN line, as llc does.")
@click.option("--assembly", is_flag=True, help="Check the assembly that llc prints for each fault.")
@click.option("--keep", type=click.Path(path_type=Path), help="Write the missed faults into this folder.")
def main(
    corpus: Path,
    kinds: tuple[str, ...],
    files: int | None,
    per_file: int,
    seed: int,
    bare: bool,
    assembly: bool,
    keep: Path | None,
) -> None:
    paths = sample(codegen_tests(corpus), files, seed)
    names = list(kinds or all_kinds())
    judge: Callable[..., list[Trial]] = assembly_trials if assembly else partial(trials, bare=bare)
    work = partial(judge, kinds=names, per_file=per_file, seed=seed)
    results = [trial for found in in_parallel(work, paths) for trial in found]
    for number, trial in enumerate(trial for trial in results if not trial.caught):
        place = f"{trial.origin.name}: {trial.fault.function}"
        click.echo(f"missed {number}: {trial.kind}: {place}: {trial.fault.description}")
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            (keep / f"{number}.{'s' if assembly else 'mir'}").write_text(trial.fault.text, "utf-8")
    for name in names:
        caught = [trial.caught for trial in results if trial.kind == name]
        click.echo(f"{name}: {sum(caught)} of {len(caught)} caught ({sum(caught) / max(len(caught), 1):.1%})")
        if undecidable := sum(trial.is_undecidable for trial in results if trial.kind == name):
            click.echo(f"{undecidable} of the misses are, word for word, llc's MIR from before its wait pass")


if __name__ == "__main__":
    main()
