"""`python -m tools.hunt`: compiles and compares generated programs, and groups what is not `same`."""

import os
import re
import sys
from collections import Counter
from pathlib import Path

import click

from amdgpu_ls.gc_tuning import bulk_work
from amdgpu_ls.llvm.programs.discovery import choose_llvm
from amdgpu_ls.simulator.comparison.verdict import DIFFERS, SAME
from amdgpu_ls.syntax.section import Language
from tools.hunt import Batch, results
from tools.programs import KINDS

_PARTICULARS = re.compile(r"`[%@$][^`]*`|%\w+(:\w+)?|(?<![\w.,])(0x\w+|[tf]?\d[\d,]*)\b(?!\.\d)")


@click.command(help=__doc__)
@click.option("--seed", default="0")
@click.option("--batches", default=20, help="How many runs of llc, each with other flags.")
@click.option("--size", default=25, help="Functions in each.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(KINDS)))
@click.option("--mcpu", "processors", multiple=True)
@click.option("--flags", default="", help="For llc, in place of a random level and selector.")
@click.option("--llvm", default="auto", help="A folder with llc, or llc itself.")
@click.option(
    "--keep", type=click.Path(path_type=Path), help="A folder for each function that is not `same`."
)
@click.option("--blame/--no-blame", default=True, help="Find the pass behind each difference.")
def main(
    seed: str,
    batches: int,
    size: int,
    kinds: tuple[str, ...],
    processors: tuple[str, ...],
    flags: str,
    llvm: str,
    keep: Path | None,
    blame: bool,
) -> None:
    if not (chosen := choose_llvm(llvm, Language.MIR)):
        raise click.ClickException("There is no llc.")
    verdicts, groups, examples = Counter[str](), Counter[str](), dict[str, str]()
    try:
        for number in range(batches):
            batch = Batch.drawn(f"{seed}.{number}", kinds, processors)
            batch = batch._replace(flags=tuple(flags.split()) or batch.flags)
            if batch.tool == "opt" and not chosen.program("opt"):
                continue
            with bulk_work():
                found = list(results(batch, size, chosen, blames=blame))
            verdicts.update(each.verdict for each in found)
            for index, (verdict, cause, file) in enumerate(found):
                if verdict == SAME:
                    continue
                group = f"{verdict}: {_PARTICULARS.sub('_', cause)[:140]}"
                name = f"{verdict.replace(' ', '-')}/{batch.kind}.{batch.seed}.{index}.ll"
                groups[group] += 1
                examples.setdefault(group, name)
                if keep:
                    (keep / name).parent.mkdir(parents=True, exist_ok=True)
                    (keep / name).write_text(f"{file}; {group}\n")
    except KeyboardInterrupt:
        click.echo("Interrupted.")
    for group, count in sorted(groups.items(), key=lambda each: (each[0].split(":")[0], -each[1])):
        click.echo(f"{count:6} {group}  [{examples[group]}]")
    totals = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    click.echo(f"{verdicts.total()} functions in {sum(os.times()[:4]):.0f} s of CPU: {totals}")
    sys.exit(int(verdicts[DIFFERS] > 0))


if __name__ == "__main__":
    main()
