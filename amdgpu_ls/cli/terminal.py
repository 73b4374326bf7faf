"""Writes to the terminal, and keeps a file's text from acting on it."""

import json
import re
import sys
from collections.abc import Iterable

import click

from amdgpu_ls.text.encoding import to_bytes

# Control characters, the marks that reverse the direction of text, and bytes of a path that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# What GitHub Actions takes for a command when it stands in a job's output.
_WORKFLOW_COMMAND = re.compile(r"^(\s*:):|(##)\[")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def printable(line: str) -> str:
    """One character for one, so columns stay."""
    return _UNPRINTABLE.sub("\ufffd", line)


def tell(line: str) -> None:
    """A line for the user, beside the command's output."""
    click.echo(_WORKFLOW_COMMAND.sub("\\1\\2\ufffd", printable(line)), err=True)


def note(place: str, message: str) -> None:
    tell(f"{place}: note: {message}")


def write_items(items: Iterable[object]) -> None:
    """As a JSON list with one to a line, for those that are many or long."""
    click.echo("[" + ",".join(f"\n  {json.dumps(item)}" for item in items) + "\n]")


def write(text: str, *, is_diff: bool = False) -> None:
    """Byte for byte, except to a terminal."""
    if not sys.stdout.isatty():
        click.echo(to_bytes(text), nl=False)
        return
    for line in text.removesuffix("\n").split("\n") if text else ():
        click.secho(printable(line.removesuffix("\r")), fg=_DIFF_COLOURS.get(line[:1]) if is_diff else None)
