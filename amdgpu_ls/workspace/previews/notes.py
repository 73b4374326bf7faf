"""Carries notes from the lines of a text to the same statements after edits."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import accumulate

from amdgpu_ls.text.span import Edit

_LEAST_LIKENESS = 0.7


def moved_notes(
    old: Sequence[str], new: Sequence[str], edits: Sequence[Edit], notes: Iterable[tuple[int, str]]
) -> list[tuple[int, str]]:
    """`new` are the lines of `old` after the edits. A statement may stay, change, move or go."""
    ordered = sorted(edits)
    starts, ends = [edit.span.start for edit in ordered], [edit.span.end for edit in ordered]
    growth = [0, *accumulate(e.text.count("\n") - (e.span.end_line - e.span.line) for e in ordered)]
    written = {
        line: new[line].strip()
        for edit, grown in zip(ordered, growth, strict=False)
        for line in range(edit.span.line + grown, edit.span.line + grown + _lines_in(edit.text))
    }

    def moved(line: int, note: str) -> tuple[int, str]:
        if line >= len(old):
            return len(new) - 1, note
        first, last = bisect_right(ends, (line, 0)), bisect_left(starts, (line + 1, 0))
        here, statement = min(line + growth[first], len(new) - 1), old[line].strip()
        if first >= last:
            return here, note
        is_taken_whole = ends[last - 1] > (line, len(old[line]))
        stop = min(line + growth[last] + 1, len(new))
        own = {row: text for row in range(here, stop) if (text := new[row].strip())}
        if is_taken_whole:  # the rows there now may be its neighbours'
            own = {row: text for row, text in own.items() if row in written}
        for places, likeness in ((own, 1), (written, 1), (own, 0), (written, _LEAST_LIKENESS)):
            if (row := _likest(statement, places, likeness, here)) is not None:
                return row, note
        return max(here - 1, 0), f"the line below this one is removed; {note}"

    return [moved(*each) for each in dict.fromkeys(notes)]


def _lines_in(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def _likest(statement: str, places: dict[int, str], likeness: float, near: int) -> int | None:
    texts = places.values()
    best = [statement] if likeness == 1 else get_close_matches(statement, texts, 1, likeness)
    rows = (row for row, text in places.items() if text in best)
    return min(rows, key=lambda row: abs(row - near), default=None)
