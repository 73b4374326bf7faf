"""`amdgpu-ls report`."""

import json
import sys
from collections.abc import Iterator

import click

from amdgpu_ls.cli.inputs import inputs_in
from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import note, printable, tell
from amdgpu_ls.cli.transforming import function_option
from amdgpu_ls.llvm.programs.discovery import EMBEDDED, NoSuchLlvmError, llc_in
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.commands.reporting import report_files
from amdgpu_ls.workspace.reports.items import change_item, report_item
from amdgpu_ls.workspace.reports.report import Failure, Report
from amdgpu_ls.workspace.reports.versus import Change, figures
from amdgpu_ls.workspace.reports.wording import report_lines, summary
from amdgpu_ls.workspace.settings import Settings


@click.command("report", short_help="Show what each function costs, and why.")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@function_option
@click.option(
    "--versus-llvm",
    default="",
    metavar="DIR|embedded",
    help="Show what changes under this LLVM, worst first.",
)
@format_option()
@settings_options
def command(
    paths: tuple[str, ...], function: str | None, versus_llvm: str, output_format: str, settings: Settings
) -> None:
    """Show the registers, scratch, LDS and occupancy of each function in IR, MIR or assembly.

    It says what limits the occupancy, where register pressure peaks, what each loop holds, and why there is a
    waterfall loop or scratch. Exits with 1 if a function has no figures, as when it does not compile.
    """
    if versus_llvm not in ("", EMBEDDED):
        try:
            llc_in(versus_llvm)
        except NoSuchLlvmError as error:
            raise click.UsageError(str(error)) from error
    files = list(report_files(list(inputs_in(paths)), settings, function, versus_llvm))
    reports = [(file.name, each) for file in files for each in file.reports]
    changes = sorted(
        (each for file in files for each in file.changes), key=lambda each: each.harm, reverse=True
    )
    if output_format == "json":
        click.echo(
            json.dumps([*(report_item(*each) for each in reports), *map(change_item, changes)], indent=2)
        )
    else:
        for line in (
            _changes(changes) if versus_llvm else (line for each in reports for line in _report(*each))
        ):
            click.echo(line)
    for file in files:
        if file.error:
            tell(f"{file.name}: cannot be reported: {file.error}")
        elif file.skipped:
            note(file.name, f"left out, as {file.skipped}")
    results = [each for _, each in reports] + [side for each in changes for side in (each.before, each.after)]
    if any(file.error for file in files):
        sys.exit(2)
    if function and not results:
        raise click.UsageError(printable(f"there is no function `{function}`"))
    sys.exit(int(any(isinstance(each, Failure) for each in results)))


def _heading(file: str, report: Report | Failure) -> str:
    return click.style(printable(f"{file}:{report.line + 1}: {report.function}"), bold=True)


def _report(file: str, report: Report | Failure) -> list[str]:
    return [_heading(file, report), *map(printable, report_lines(report)), ""]


def _changes(changes: list[Change]) -> Iterator[str]:
    changed = [
        each for each in changes if any(each.harm) or each.differences or isinstance(each.after, Failure)
    ]
    for change in changed:
        file, before, after = change
        yield _heading(file, before)
        if isinstance(before, Failure) or isinstance(after, Failure):
            for word, side in (("before", before), ("after", after)):
                yield printable(f"  {word}: {side.reason if isinstance(side, Failure) else summary(side)}")
        else:
            old, new = figures(before), figures(after)
            yield "  " + ", ".join(
                f"{name} {old[name]} -> {new[name]} ({step:+})" for name, step in change.differences.items()
            )
    worse, better = (
        sum(each.harm > (0,) * len(each.harm) for each in changes),
        sum(each.harm < (0,) * len(each.harm) for each in changes),
    )
    origins = next(
        ((a.origin, b.origin) for _, a, b in changes if isinstance(a, Report) and isinstance(b, Report)), None
    )
    names = f", from {origins[0].rpartition(', ')[2]} to {origins[1].rpartition(', ')[2]}" if origins else ""
    yield printable(f"Of {counted(len(changes), 'function')}, {worse} worse and {better} better{names}.")
