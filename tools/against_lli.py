"""Checks the simulator against `lli` on generated programs: `python -m tools.against_lli`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import click
import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.simulator.ir.execution import run_ir
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.program import Image, Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.values import cut
from amdgpu_ls.workspace.commands.comparing import comparisons
from amdgpu_ls.workspace.documents.document import Document
from tools.corpus import opened
from tools.programs import PORTABLE, Function, functions, lli, module
from tools.programs.changes import changed
from tools.programs.values import scalars_of

_TARGET = make_target("amdgcn", "gfx900")
_LANES = 64
_CALLS_FOR_A_CHANGE = 1024

Outcome = tuple[str, str]
"""A verdict, and what a person needs to look into it."""


def _document(members: Sequence[Function]) -> Document:
    return opened(f"; RUN: llc -mtriple=amdgcn -mcpu={_TARGET.cpu} %s\n{module(members)}", "programs.ll")


def agreement(kind: str, seed: object, count: int) -> Iterator[Outcome]:
    """Each function runs on one wave, with other inputs in each lane."""
    members = functions(kind, seed, count, _TARGET)
    given = [lli.inputs(each, seed, _LANES) for each in members]
    document = _document(members)
    image = Image.of_sections(document.source.sections, document.configuration, document.module)
    for function, rows, theirs in zip(members, given, lli.results(members, given), strict=True):
        program = image.program(function.name)
        assert program
        verdict, detail = _verdict(function, program, rows, theirs) if theirs else ("lli fails", "")
        yield verdict, f"{detail}\n{function.text}"


def _verdict(function: Function, program: Program, rows: lli.Rows, theirs: lli.Rows) -> Outcome:
    columns = iter(zip(*rows, strict=True))
    arguments = [
        [Bits(cut(np.array([next(columns)], object), each.bits)) for each in scalars_of([type_])]
        for type_ in function.parameters
    ]
    try:
        run = run_ir(program, replace(Launch.of_waves(np.ones((1, _LANES), bool)), arguments=arguments))
    except UnsupportedError as error:
        return "unknown", error.reason
    if run.discards:
        return "undefined behaviour", run.discards[0].reason
    (returned,) = run.events
    verdict = "agrees", ""
    for index, (type_, bits) in enumerate(zip(scalars_of(function.results), returned.values, strict=True)):
        values, doubts = (
            np.broadcast_to(each, (1, _LANES))[0].tolist() for each in (bits.value, bits.is_undefined)
        )
        for lane, (value, is_undefined) in enumerate(zip(values, doubts, strict=True)):
            wanted = theirs[lane][index]
            detail = (
                f"result {index} of {[hex(each) for each in rows[lane]]} is {value:#x}; lli has {wanted:#x}"
            )
            if type_.with_one_nan(value) != wanted:
                if not is_undefined:
                    return "differs", detail
                verdict = "agrees where defined", detail
    return verdict


def sharpness(kind: str, seed: object, count: int) -> Iterator[Outcome]:
    """For each change that `lli` shows to matter, on inputs of its own, the verdict of `compare`."""
    pairs = [(each, changed(each, f"{seed} {each.name}")) for each in functions(kind, seed, count, _TARGET)]
    before, after = zip(*[pair for pair in pairs if pair[1]], strict=True)
    given = [lli.inputs(each, seed, _CALLS_FOR_A_CHANGE) for each in before]
    rows = zip(before, after, lli.results(before, given), lli.results(after, given), strict=True)
    matter = {
        old.name: (old, new) for old, new, first, second in rows if first and second and first != second
    }
    for found in comparisons(*(_document([pair[side] for pair in matter.values()]) for side in range(2))):
        old, new = (each.text.split("\n") for each in matter[found.function])
        (line,) = set(new) - set(old)
        yield "caught" if found.verdict == "differs" else "missed", "\n".join([found.reason, line, *old])


@click.command(help=__doc__)
@click.option("--changes", is_flag=True, help="Measure how many changes that matter `compare` catches.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(PORTABLE)))
@click.option("--seed", default="0")
@click.option("--count", default=100, help="Functions of each kind.")
def main(changes: bool, kinds: tuple[str, ...], seed: str, count: int) -> None:
    tally = Counter[str]()
    for kind in kinds or PORTABLE:
        for verdict, detail in (sharpness if changes else agreement)(kind, seed, count):
            tally[verdict] += 1
            if verdict not in ("agrees", "caught"):
                click.echo(f"{kind}: {verdict}: {detail}")
    click.echo(", ".join(f"{verdict}: {total}" for verdict, total in tally.most_common()))


if __name__ == "__main__":
    main()
