"""`amdgpu-ls check`."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import redirect_stdout
from importlib import import_module

import click

from amdgpu_ls.cli.inputs import STANDARD_INPUT, inputs_in
from amdgpu_ls.cli.options import audit_option, code_options, format_option, settings_options
from amdgpu_ls.cli.terminal import tell
from amdgpu_ls.rules.finding import Safety, Severity
from amdgpu_ls.rules.not_checked import is_gap
from amdgpu_ls.text.wording import counted
from amdgpu_ls.workspace.commands.checking import FileReport, check_files
from amdgpu_ls.workspace.commands.fixing import Fixed, FixOptions, fix_files
from amdgpu_ls.workspace.files.workers import Input, Result
from amdgpu_ls.workspace.settings import Settings


@click.command("check")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--fix", is_flag=True, help="Apply the safe fixes, and report what is left.")
@click.option(
    "--unsafe-fixes", is_flag=True, help="With --fix, also apply those that change what the code computes."
)
@click.option("--force", is_flag=True, help="With --fix, also change files that have FileCheck lines.")
@format_option("sarif", "github")
@code_options
@audit_option
@settings_options
def command(
    paths: tuple[str, ...], fix: bool, unsafe_fixes: bool, force: bool, output_format: str, settings: Settings
) -> None:
    """Report the faults in files, folders or standard input (-).

    Exits with 0 if there is no error or warning, 1 if there is, and 2 if an input cannot be read or written.
    With --fix, standard input's fixed text goes to standard output, and the report to standard error.
    """
    if (force or unsafe_fixes) and not fix:
        raise click.UsageError(f"{'--force' if force else '--unsafe-fixes'} goes with --fix.")
    inputs = list(inputs_in(paths))
    fixed = _fix(inputs, settings, FixOptions(unsafe_fixes, force)) if fix else []
    inputs = [Input(each.name, each.data) for each in fixed] or inputs
    reports = list(_with_progress("Checking", check_files(inputs, settings), len(inputs)))
    with redirect_stdout(sys.stderr if fix and STANDARD_INPUT in paths else sys.stdout):
        import_module(f"amdgpu_ls.cli.formats.{output_format}").write(reports)
    unreadable = [report for report in reports if report.error]
    for report in unreadable:
        tell(f"{report.name}: cannot be checked: {report.error}")
    severities = Counter(item.severity for report in reports for item in report.items)
    if output_format == "text":
        _offer_fixes(reports, fix, unsafe_fixes)
        click.echo(_summary(reports, severities), err=True)
    is_incomplete = unreadable or any(each.error for each in fixed)
    sys.exit(2 if is_incomplete else int(any(severity.is_alarm for severity in severities)))


def _summary(reports: list[FileReport], severities: Counter[Severity]) -> str:
    errors, warnings = (counted(severities[each], each) for each in (Severity.ERROR, Severity.WARNING))
    files = counted(sum(not report.error for report in reports), "file")
    gaps = [count for report in reports if (count := sum(map(is_gap, report.items)))]
    rest = f"; {counted(sum(gaps), 'thing')} not checked in {counted(len(gaps), 'file')}" if gaps else ""
    return f"{errors} and {warnings} in {files}{rest}."


def _fix(inputs: list[Input], settings: Settings, options: FixOptions) -> list[Fixed]:
    results = list(_with_progress("Fixing", fix_files(inputs, settings, options), len(inputs)))
    for name, number, data, remark, error in results:
        if data is not None:
            click.echo(data, nl=False)
        applied = f"applied {number} {'fix' if number == 1 else 'fixes'}"
        for message in (
            number and applied,
            remark and f"note: {remark}",
            error and f"cannot be fixed: {error}",
        ):
            if message:
                tell(f"{name}: {message}")
    return results


def _offer_fixes(reports: Iterable[FileReport], fix: bool, unsafe_fixes: bool) -> None:
    """What a flag that was not given would mend."""
    alarms = (item for report in reports for item in report.items if item.severity.is_alarm)
    counts = Counter(item.fix.safety for item in alarms if item.fix)
    if counts[Safety.SAFE] and not fix:
        tell(f"--fix has a safe fix for {counted(counts[Safety.SAFE], 'finding')}.")
    if counts[Safety.UNSAFE] and not unsafe_fixes:
        findings = counted(counts[Safety.UNSAFE], "finding")
        tell(f"--fix --unsafe-fixes has a fix for {findings}; it may change what the code computes.")


def _with_progress(title: str, reports: Iterable[Result], total: int) -> Iterable[Result]:
    if total < 2 or not sys.stderr.isatty():
        return reports
    from rich.console import Console  # slow to import, and scripts do without it
    from rich.progress import track

    # No refresh thread: the workers are forked after it would start.
    return track(reports, title, total, auto_refresh=False, console=Console(stderr=True), transient=True)
