"""Workflow commands, which GitHub Actions shows as annotations."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from amdgpu_ls.cli.terminal import printable
from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.workspace.commands.checking import FileReport

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def write(reports: Iterable[FileReport]) -> None:
    for report in reports:
        file = _in_repository(report.name)
        if report.error:
            _command("error", f"cannot be checked: {report.error}", file=file, title="amdgpu-ls")
        for item in report.items:
            _annotate(file, item, [f"{why} {at}" for at, why in report.sources.get(item.span, ())])


def _annotate(file: str, item: Diagnostic, notes: list[str]) -> None:
    span = item.span
    place = {"line": span.line + 1, "endLine": span.end_line + 1}
    if span.line == span.end_line:  # GitHub takes columns for one line only
        place |= {"col": span.column + 1, "endColumn": span.end_column + 1}
    message = "\n".join([item.message, *(f"line {at.line + 1}: {why}" for at, why in item.related), *notes])
    message += f"\nfix: {item.fix.label}" if item.fix else ""
    level = item.severity.value if item.severity.is_alarm else "notice"
    _command(level, message, file=file, **place, title=f"amdgpu-ls ({item.code})")


def _command(level: str, message: str, **properties: object) -> None:
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    click.echo(printable(f"::{level} {listed}::{message.translate(_IN_MESSAGE)}"))


def _in_repository(file: str) -> str:
    """A step may run in any folder, and annotations name files from the checkout's top."""
    top = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
    path = Path(os.path.normpath(Path.cwd() / file))
    return (path.relative_to(top) if path.is_relative_to(top) else Path(file)).as_posix()
