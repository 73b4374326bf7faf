"""As a compiler prints them: the message, the source line, a caret, then the related lines."""

from collections.abc import Iterable, Iterator

import click
from rich.cells import cell_len

from amdgpu_ls.cli.terminal import printable
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.text.span import Span
from amdgpu_ls.workspace.commands.checking import FileReport

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "blue", Severity.HINT: "cyan"}
_WIDEST_EXCERPT = 200
_TAB = "    "


def write(reports: Iterable[FileReport]) -> None:
    for report in reports:
        for item in report.items:
            click.echo("\n".join(_describe(report, item)) + "\n")


def _describe(report: FileReport, item: Diagnostic) -> Iterator[str]:
    colour = _COLOURS[item.severity]
    first, *more = map(printable, item.message.split("\n"))
    label = click.style(f"{item.severity}[{item.code}]", fg=colour, bold=True)
    yield f"{_place(report, item.span)}: {label}: {click.style(first, bold=True)}"
    yield from (f"    {line}" for line in more)
    yield from _excerpt(report, item.span, colour)
    for span, message in item.related:
        yield f"{_place(report, span)}: {click.style('note', bold=True)}: {printable(message)}"
        yield from _excerpt(report, span, "blue")
    for location, why in report.sources.get(item.span, ()):
        yield f"{'':>6} = {click.style(why, bold=True)} {printable(str(location))}"
    if item.fix:
        yield f"{'':>6} = {click.style('fix', fg='green', bold=True)}: {printable(item.fix.label)}"


def _place(report: FileReport, span: Span) -> str:
    return f"{printable(report.name)}:{span.line + 1}:{span.column + 1}"


def _excerpt(report: FileReport, span: Span, colour: str) -> Iterator[str]:
    line = report.lines[span.line]
    start = max(0, span.column - _WIDEST_EXCERPT // 2) if len(line) > _WIDEST_EXCERPT else 0
    stop = start + _WIDEST_EXCERPT
    end = min(span.end_column if span.end_line == span.line else len(line), stop)
    before, marked, after = (
        printable(part).replace("\t", _TAB)
        for part in (line[start : span.column], line[span.column : end], line[end:stop])
    )
    before = "..." + before if start else before
    yield f"{span.line + 1:>6} | {before}{marked}{after}{'...' if stop < len(line) else ''}"
    caret = "^" + "~" * (cell_len(marked) - 1)
    yield f"{'':>6} | {' ' * cell_len(before)}{click.style(caret, fg=colour, bold=True)}"
