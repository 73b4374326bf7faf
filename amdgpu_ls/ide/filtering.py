"""Picks the names that fit what the user has typed."""

import re
from collections.abc import Sequence
from itertools import compress, count, islice, repeat
from operator import contains

_LONGEST_ABBREVIATION = 40


def best_matches(names: Sequence[str], typed: str, most: int) -> list[int]:
    """Indices: first the names that start with the text, then those that hold it, in either case.

    Only if there are none, those that hold its letters in order.
    """
    found, holding = list[int](), list[int]()
    typed = typed.lower()
    for index in compress(count(), map(contains, map(str.lower, names), repeat(typed))):
        (found if names[index].lower().startswith(typed) else holding).append(index)
        if len(found) == most:
            break
    found += holding[: most - len(found)]
    if found or len(typed) > _LONGEST_ABBREVIATION:
        return found
    scattered = re.compile(
        "".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, typed)), re.IGNORECASE
    )
    return list(islice((index for index, name in enumerate(names) if scattered.match(name)), most))
