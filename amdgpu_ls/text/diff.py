"""Two texts, compared by line."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from amdgpu_ls.text.matching import LineMatcher
from amdgpu_ls.text.span import Edit, Span

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_MARKS = {"equal": " ", "replace": "|", "delete": "<", "insert": ">"}
_NARROWEST_COLUMN = 20


def unified(before: str, after: str, before_name: str, after_name: str) -> str:
    """As `patch` reads it, line endings included."""
    old, new, lines = _LINE.findall(before), _LINE.findall(after), []
    for hunk in LineMatcher(old, new).get_grouped_opcodes():
        lines.append(f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@\n")
        for tag, start, stop, new_start, new_stop in hunk:
            lines += [(" " if tag == "equal" else "-") + line for line in old[start:stop]]
            lines += [] if tag == "equal" else ["+" + line for line in new[new_start:new_stop]]
    body = "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
    return body and f"--- {before_name}\n+++ {after_name}\n{body}"


def _range(start: int, stop: int) -> str:
    """An empty one is named by the line above it."""
    return str(stop) if stop == start + 1 else f"{start + (stop > start)},{stop - start}"


def line_edits(old: list[str], new: list[str]) -> list[Edit]:
    """They turn one list of lines into the other, and leave equal lines alone."""
    edits = []
    for tag, start, stop, new_start, new_stop in LineMatcher(old[:-1], new[:-1]).get_opcodes():
        if tag != "equal":
            edits.append(
                Edit(Span(start, 0, stop, 0), "".join(f"{line}\n" for line in new[new_start:new_stop]))
            )
    if old[-1] != new[-1]:  # the last has no line ending
        edits.append(Edit(Span.on_line(len(old) - 1, 0, len(old[-1])), new[-1]))
    return edits


def added_and_removed(before: str, after: str) -> tuple[int, int]:
    old, new = _LINE.findall(before), _LINE.findall(after)
    kept = sum(block.size for block in LineMatcher(old, new).get_matching_blocks())
    return len(new) - kept, len(old) - kept


def first_difference(before: str, after: str) -> int:
    """A line of `after`. 0 if the two are the same."""
    pairs = enumerate(zip(before.split("\n"), after.split("\n"), strict=False))
    return next((number for number, (old, new) in pairs if old != new), 0)


def side_by_side(left: str, right: str, titles: tuple[str, str], width: int) -> str:
    """Two columns, marked as `sdiff` does. Long lines are folded."""
    old, new = (text.expandtabs().removesuffix("\n").split("\n") for text in (left, right))
    column = max(min((width - 3) // 2, max(map(len, [*old, *new, *titles]))), _NARROWEST_COLUMN)
    rows = [(titles[0], " ", titles[1]), ("-" * column, " ", "-" * column)]
    for tag, start, stop, new_start, new_stop in LineMatcher(old, new).get_opcodes():
        for first, second in zip_longest(old[start:stop], new[new_start:new_stop]):
            mark = ">" if first is None else "<" if second is None else _MARKS[tag]
            rows.append((first or "", mark, second or ""))
    return "".join(line for row in rows for line in _folded(*row, column))


def _folded(left: str, mark: str, right: str, column: int) -> Iterator[str]:
    for start in range(0, max(len(left), len(right), 1), column):
        piece = slice(start, start + column)
        yield f"{left[piece]:{column}} {mark} {right[piece]}".rstrip() + "\n"
