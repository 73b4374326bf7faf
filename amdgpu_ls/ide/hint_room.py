"""Thins out a crowded line's hints. VS Code would cut the last of them, whatever they say."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from amdgpu_ls.ide.hints import Hint, Worth

ROOM = 43
"""The default of `editor.inlayHints.maximumLength`, which counts the labels of a whole line."""


def fitted(hints: Iterable[Hint]) -> Iterator[Hint]:
    """In the order of the text. A decoded value or a state is never dropped."""
    ordered = sorted(hints, key=lambda hint: (hint.position, hint.worth))
    for _, on_line in groupby(ordered, lambda hint: hint.position.line):
        kept = _without(list(on_line), Worth.NAME_OF_DECODED)
        if _excess(kept) > 0:
            kept = [_briefly(hint) for hint in kept]
        yield from _without(_without(kept, Worth.ADDRESS_SPACE), Worth.NAME)


def _without(hints: list[Hint], worth: Worth) -> list[Hint]:
    """As many as need be, from the left: a bare number is harder to place the later it comes."""
    excess, kept = _excess(hints), []
    for hint in hints:
        if excess > 0 and hint.worth is worth:
            excess -= len(hint.label)
        else:
            kept.append(hint)
    return kept


def _briefly(hint: Hint) -> Hint:
    return hint._replace(label=hint.brief, tooltip=hint.label) if hint.brief else hint


def _excess(hints: list[Hint]) -> int:
    return sum(len(hint.label) for hint in hints) - ROOM
