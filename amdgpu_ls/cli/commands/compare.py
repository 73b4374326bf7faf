"""`amdgpu-ls compare`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from amdgpu_ls.cli.inputs import STANDARD_INPUT, UnreadableInput, open_document, require_simulator
from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import note, printable, tell
from amdgpu_ls.simulator.comparison.verdict import DIFFERS, SAME, UNKNOWN
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.files.reading import files_below
from amdgpu_ls.workspace.files.workers import Input, for_each
from amdgpu_ls.workspace.settings import Settings

if TYPE_CHECKING:
    from amdgpu_ls.workspace.commands.comparing import Comparison

_COLOURS = {SAME: "green", DIFFERS: "red", UNKNOWN: "yellow"}


class _Pair(NamedTuple):
    before: str
    after: str
    found: list["Comparison"]
    error: str = ""


@click.command(
    "compare", short_help="Run the same functions in two files or folders, and compare their results."
)
@click.argument("before", metavar="BEFORE")
@click.argument("after", metavar="AFTER")
@click.option(
    "--rounds",
    type=click.IntRange(1, 10_000),
    default=2,
    metavar="N",
    help="How many sets of inputs to try, each of some thousand lanes. By default, 2.",
)
@format_option()
@settings_options
def command(before: str, after: str, rounds: int, output_format: str, settings: Settings) -> None:
    """Run the functions of the same name in two files, or in two folders paired by file stem.

    Each side is IR, MIR or assembly. AFTER may define what BEFORE leaves undefined, but not the reverse.
    Exits with 0 if no function differs, 1 if one does, and 2 if an input cannot be read.
    """
    require_simulator()
    paired = dict(_paired(before, after))
    work = partial(_compare, paired, settings, rounds)
    pairs = list(for_each(work, [*map(Input, paired)], _failed))
    if output_format == "json":
        click.echo(json.dumps([_as_object(pair, each) for pair in pairs for each in pair.found], indent=2))
    else:
        for pair in pairs:
            for each in pair.found:
                click.echo("\n".join(_described(pair, each)))
    errors = [pair.error for pair in pairs if pair.error]
    for error in errors:
        tell(f"Error: {error}")
    counts = Counter(each.verdict for pair in pairs for each in pair.found)
    if output_format == "text" and (counts or not errors):
        totals = f"{counts[SAME]} same, {counts[DIFFERS]} different, {counts[UNKNOWN]} unknown"
        tell(f"{counted(counts.total(), 'function')}: {totals}.")
    sys.exit(2 if errors else int(DIFFERS in counts))


def _paired(before: str, after: str) -> Iterator[tuple[str, str]]:
    if before == after == STANDARD_INPUT:
        raise click.UsageError("Only one side can be standard input.")
    are_folders = [each not in ("", STANDARD_INPUT) and Path(each).is_dir() for each in (before, after)]
    if not any(are_folders):
        yield before, after
        return
    if not all(are_folders):
        raise click.UsageError("Give two files or two folders.")
    ours, theirs = _by_stem(before), _by_stem(after)
    if ours.keys().isdisjoint(theirs):
        raise UnreadableInput(f"no file in {before} has one of the same stem in {after}")
    for stem in {**ours, **theirs}:
        if stem in ours and stem in theirs:
            yield from _of_one_stem(ours[stem], theirs[stem])
        for path in [] if stem in ours and stem in theirs else ours.get(stem) or theirs[stem]:
            note(path, "not compared, as the other folder has no file of this stem")


def _by_stem(folder: str) -> dict[Path, list[str]]:
    found: dict[Path, list[str]] = {}
    for path in sorted(files_below(folder)):
        found.setdefault(Path(path).relative_to(folder).parent / Path(path).stem, []).append(path)
    return found


def _of_one_stem(ours: list[str], theirs: list[str]) -> Iterator[tuple[str, str]]:
    """Where there are several, their suffixes decide."""
    for path in ours:
        alike = [each for each in theirs if Path(each).suffix == Path(path).suffix] or theirs
        if len(alike) == 1:
            yield path, alike[0]
        else:
            note(path, f"not compared, as it could go with {' or '.join(alike)}")


def _compare(paired: dict[str, str], settings: Settings, rounds: int, given: Input) -> _Pair:
    from amdgpu_ls.workspace.commands.comparing import comparisons

    paths = given.name, paired[given.name]
    try:
        before, after = (open_document(path, settings) for path in paths)
    except UnreadableInput as error:
        return _Pair(*paths, [], error.message)
    found = list(comparisons(before, after, rounds))
    return _Pair(*paths, found, "" if found else f"neither {paths[0]} nor {paths[1]} has a function")


def _failed(given: Input, reason: str) -> _Pair:
    return _Pair(given.name, "", [], f"{given.name}: {reason}")


def _as_object(pair: _Pair, found: "Comparison") -> dict[str, object]:
    item: dict[str, object] = {"file": pair.before, "function": found.function, "verdict": found.verdict}
    item["reason"] = found.reason or None
    if example := found.counterexample:
        assert found.line is not None
        item |= {
            "line": found.line + 1,
            "inputs": example.inputs,
            "expected": example.expected,
            "got": example.got,
        }
    return item


def _described(pair: _Pair, found: "Comparison") -> Iterator[str]:
    places = [
        f"{path}:{line + 1}"
        for path, line in zip(pair[:2], (found.line, found.line_after), strict=True)
        if line is not None
    ]
    verdict = click.style(found.verdict, fg=_COLOURS[found.verdict], bold=True)
    trials = f" in {counted(found.trials, 'trial')}" if found.trials else ""
    reason = trials + (f": {found.reason}" if found.reason else "")
    heading = printable(": ".join(filter(None, (places[0] if places else pair.before, found.function))))
    yield f"{heading}: {verdict}{printable(reason)}"
    if found.counterexample:
        yield from (f"    {printable(line)}" for line in found.counterexample.details)
        yield from (f"    seen at {printable(place)}" for place in places[1:])
