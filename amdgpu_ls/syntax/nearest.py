"""Finds the name that a misspelt one was meant to be."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Container, Iterator
from difflib import get_close_matches
from string import ascii_letters, digits

_ALPHABET = ascii_letters + digits + "_.-"
_LONGEST_NAME = 200
_MOST_COMPARED = 200
MOST_SEARCHES = 50


def nearest(word: str, names: Collection[str]) -> str | None:
    """Quick among 50,000 names too: only those that start or end most like `word` are compared in full."""
    if len(word) > _LONGEST_NAME or word.isdigit():
        return None
    known = names if isinstance(names, set | frozenset | dict) else set(names)
    if len(word) > 2 and (found := one_edit_away(word, known)):
        return found
    folded = word.lower()
    if found := min(
        (name for name in names if len(name) == len(word) and name.lower() == folded), default=None
    ):
        return found
    if len(names) > _MOST_COMPARED:
        backwards = _neighbours(word[::-1], [name[::-1] for name in names if name.endswith(word[-3:])])
        forwards = _neighbours(word, [name for name in names if name.startswith(word[:2])])
        names = {*forwards, *(name[::-1] for name in backwards)}
    return next(iter(get_close_matches(word, list(names), n=1, cutoff=0.7)), None)


def sparing_nearest() -> Callable[[str, Collection[str]], str | None]:
    """`nearest` for one function. It gives up when so many names are unknown that they are no typos."""
    found: dict[tuple[str, int], str | None] = {}

    def suggest(word: str, names: Collection[str]) -> str | None:
        key = word, id(names)
        if key not in found and len(found) < MOST_SEARCHES:
            found[key] = nearest(word, names)
        return found.get(key)

    return suggest


def one_edit_away(word: str, names: Container[str]) -> str | None:
    return next(one_edit_apart(word, names), None)


def one_edit_apart(word: str, names: Container[str]) -> Iterator[str]:
    if len(word) <= _LONGEST_NAME:
        yield from (edited for edited in _edits(word) if edited in names and edited != word)


def _edits(word: str) -> Iterator[str]:
    """Likelier slips first: letters swapped, one left out, one too many, one wrong."""
    cuts = [(word[:index], word[index:]) for index in range(len(word), -1, -1)]
    yield from (head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1)
    yield from (head + letter + tail for head, tail in cuts for letter in _ALPHABET)
    yield from (head + tail[1:] for head, tail in cuts if tail)
    yield from (head + letter + tail[1:] for head, tail in cuts if tail for letter in _ALPHABET)


def _neighbours(word: str, names: list[str]) -> list[str]:
    names.sort()
    place, reach = bisect_left(names, word), _MOST_COMPARED // 4
    return names[max(place - reach, 0) : place + reach]
