"""`python -m tools.lane_modes CORPUS`: agreement with `si-wqm` on the corpus's shaders."""

from pathlib import Path

import click

from tools.corpus import in_parallel, sample
from tools.lane_modes import Tally, compare_modes, compare_pass
from tools.lane_modes.oracle import shader_tests


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--pass", "checks_pass", is_flag=True, help="Check the whole-quad-mode pass instead.")
@click.option("--files", type=int, help="Take a sample of this many files.")
@click.option("--match", default="*", help="Take only the files whose names match this pattern.")
def main(corpus: Path, checks_pass: bool, files: int | None, match: str) -> None:
    paths = [path for path in shader_tests(corpus) if path.match(match)]
    paths = sample(paths, files)
    tally = sum(in_parallel(compare_pass if checks_pass else compare_modes, paths), Tally())
    for measure, miss in tally.misses:
        click.echo(f"{measure}: {miss}")
    for measure, count in tally.compared.items():
        click.echo(f"{measure}: {tally.agreement(measure):.2%} of {count}")


if __name__ == "__main__":
    main()
