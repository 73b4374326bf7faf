"""`amdgpu-ls check`."""

import sys
from collections import Counter
from collections.abc import Iterable
from importlib import import_module

import click

from amdgpu_ls.cli.inputs import STANDARD_INPUT
from amdgpu_ls.cli.options import format_option, settings_options
from amdgpu_ls.cli.terminal import count, printable
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.workspace.batch import FileReport, Input, check_files
from amdgpu_ls.workspace.files import expand
from amdgpu_ls.workspace.settings import Settings


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@format_option()
@settings_options
def command(paths: tuple[str, ...], output_format: str, settings: Settings) -> None:
    """Report the faults in files, folders or standard input (-).

    Exits with 0 if there is no error or warning, 1 if there is, and 2 if an input cannot be read.
    """
    inputs = [
        Input(path, sys.stdin.buffer.read() if path == STANDARD_INPUT else None)
        for path in dict.fromkeys(expand(paths))
    ]
    reports = list(_with_progress(check_files(inputs, settings), len(inputs)))
    import_module(f"amdgpu_ls.cli.formats.{output_format}").write(reports)
    unreadable = [report for report in reports if report.error]
    for report in unreadable:
        click.echo(printable(f"{report.name}: cannot be read: {report.error}"), err=True)
    _note_statuses(reports)
    severities = Counter(item.severity for report in reports for item in report.items)
    if output_format == "text":
        errors, warnings = (
            count(severities[Severity.ERROR], "error"),
            count(severities[Severity.WARNING], "warning"),
        )
        click.echo(f"{errors} and {warnings} in {count(len(reports) - len(unreadable), 'file')}.", err=True)
    sys.exit(2 if unreadable else int(any(severity.is_alarm for severity in severities)))


def _note_statuses(reports: Iterable[FileReport]) -> None:
    names: dict[str, list[str]] = {}
    for report in reports:
        if report.status:
            names.setdefault(report.status, []).append(report.name)
    for status, (first, *others) in names.items():
        more = f" and {count(len(others), 'other file')}" if others else ""
        click.echo(printable(f"{first}{more}: note: {status}"), err=True)


def _with_progress(reports: Iterable[FileReport], total: int) -> Iterable[FileReport]:
    if total < 2 or not sys.stderr.isatty():
        return reports
    from rich.console import Console  # slow to import, and scripts do without it
    from rich.progress import track

    # No refresh thread: the workers are forked after it would start.
    return track(reports, "Checking", total, auto_refresh=False, console=Console(stderr=True), transient=True)
