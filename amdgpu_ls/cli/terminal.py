"""Keeps a file's text from acting on the terminal."""

import re

import click

# Control characters, the marks that reverse the direction of text, and bytes of a path that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# What GitHub Actions takes for a command when it stands in a job's output.
_WORKFLOW_COMMAND = re.compile(r"^(\s*:):|(##)\[")


def printable(line: str) -> str:
    """One character for one, so columns stay."""
    return _UNPRINTABLE.sub("\ufffd", line)


def tell(line: str) -> None:
    """A line for the user, beside the command's output."""
    click.echo(_WORKFLOW_COMMAND.sub("\\1\\2\ufffd", printable(line)), err=True)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
