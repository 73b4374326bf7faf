"""Two texts, compared by line."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from itertools import zip_longest

from amdgpu_ls.text.span import Edit, Span

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MARKS = {"equal": " ", "replace": "|", "delete": "<", "insert": ">"}
_NARROWEST_COLUMN = 20


def unified(before: str, after: str, before_name: str, after_name: str) -> str:
    """As `patch` reads it, line endings included."""
    lines = unified_diff(_LINE.findall(before), _LINE.findall(after), before_name, after_name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def line_edits(old: list[str], new: list[str]) -> list[Edit]:
    """They turn one list of lines into the other, and leave equal lines alone."""
    edits = []
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old[:-1], new[:-1]).get_opcodes():
        if tag != "equal":
            edits.append(
                Edit(Span(start, 0, stop, 0), "".join(f"{line}\n" for line in new[new_start:new_stop]))
            )
    if old[-1] != new[-1]:  # the last has no line ending
        edits.append(Edit(Span.on_line(len(old) - 1, 0, len(old[-1])), new[-1]))
    return edits


def added_and_removed(before: str, after: str) -> tuple[int, int]:
    marks = [line[0] for line in _LINE.findall(unified(before, after, "", ""))[2:]]
    return marks.count("+"), marks.count("-")


def first_difference(before: str, after: str) -> int:
    """A line of `after`. 0 if the two are the same."""
    pairs = enumerate(zip(before.split("\n"), after.split("\n"), strict=False))
    return next((number for number, (old, new) in pairs if old != new), 0)


def side_by_side(left: str, right: str, titles: tuple[str, str], width: int) -> str:
    """Two columns, marked as `sdiff` does. Long lines are folded."""
    old, new = (text.expandtabs().removesuffix("\n").split("\n") for text in (left, right))
    column = max(min((width - 3) // 2, max(map(len, [*old, *new, *titles]))), _NARROWEST_COLUMN)
    rows = [(titles[0], " ", titles[1]), ("-" * column, " ", "-" * column)]
    for tag, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        for first, second in zip_longest(old[start:stop], new[new_start:new_stop]):
            mark = ">" if first is None else "<" if second is None else _MARKS[tag]
            rows.append((first or "", mark, second or ""))
    return "".join(line for row in rows for line in _folded(*row, column))


def _folded(left: str, mark: str, right: str, column: int) -> Iterator[str]:
    for start in range(0, max(len(left), len(right), 1), column):
        piece = slice(start, start + column)
        yield f"{left[piece]:{column}} {mark} {right[piece]}".rstrip() + "\n"
