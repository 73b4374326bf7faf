"""How much one file may hold. docs/limits.md gives the reasons."""

from heapq import nsmallest

from amdgpu_ls.rules.diagnostic import Diagnostic
from amdgpu_ls.rules.finding import Severity
from amdgpu_ls.text.buffer import Buffer

LIMIT = "limit"
"""The code of a diagnostic that says that a limit was reached."""

LARGEST_FILE = 128 << 20
MOST_LINES = 4_000_000
LONGEST_LINE = 4_000_000
MOST_CONFIGURATIONS = 500
MOST_DIAGNOSTICS = 20_000

TOO_LARGE = f"it is larger than the limit of {LARGEST_FILE >> 20} MiB"


def excess_of_text(text: str) -> str:
    """The limit that it is past, or "". It makes no copy of the text."""
    if excess := _excess(len(text), max(text.count("\n"), text.count("\r"))):
        return excess
    start = 0
    while start + LONGEST_LINE < len(text):
        last_ending = max(text.rfind(ending, start, start + LONGEST_LINE + 1) for ending in "\n\r")
        if last_ending < 0:
            return _long_line(max(text.count(ending, 0, start) for ending in "\n\r"))
        start = last_ending + 1
    return ""


def excess_of(buffer: Buffer, changed: range) -> str:
    """The same after an edit, where the other lines are known to be short enough."""
    too_long = (_long_line(line) for line in changed if len(buffer.lines[line]) > LONGEST_LINE)
    return _excess(buffer.size, len(buffer.lines) - 1) or next(too_long, "")


def within_limit(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """The gravest, in their order, and one that counts the rest."""
    if len(diagnostics) <= MOST_DIAGNOSTICS:
        return diagnostics
    ranks = {severity: rank for rank, severity in enumerate(Severity)}
    *kept, first_lost = nsmallest(MOST_DIAGNOSTICS + 1, diagnostics, key=lambda each: ranks[each.severity])
    lost = len(diagnostics) - MOST_DIAGNOSTICS
    message = f"{lost:,} more findings are not shown, as the limit is {MOST_DIAGNOSTICS:,} for one file"
    notice = first_lost._replace(code=LIMIT, message=message, related=(), fix=None)
    return sorted([*kept, notice], key=lambda each: each.span)


def _long_line(line: int) -> str:
    return f"line {line + 1} is longer than the limit of {LONGEST_LINE:,} characters"


def _excess(characters: int, lines: int) -> str:
    if characters > LARGEST_FILE:
        return TOO_LARGE
    return f"it is longer than the limit of {MOST_LINES:,} lines" if lines > MOST_LINES else ""
