"""Takes LLVM's renumbering out of a comparison of two prints of IR.

Each print numbers metadata, attribute groups and unnamed values afresh, so one new instruction, or a mere
change from printing a module to printing a function, makes every later line differ.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from amdgpu_ls.text.matching import LineMatcher

_NUMBER = re.compile(r'"[^"\n]*"|(?P<sigil>[%!#]|^(?=\d+:))(?P<number>\d+)(?![-\w$.])')
_BLANKS = re.compile(r" +; preds = ")


class _Name(NamedTuple):
    sigil: str
    function: str
    """For a value or a block, whose numbers start again in each function."""
    number: int


class _Line(NamedTuple):
    text: str
    shape: str
    """The text without its numbers."""
    names: list[_Name]


def numbered_like(before: str, after: str) -> str:
    """`before`, with the numbers that `after` has for the same things. Two things never share a number."""
    if before == after:
        return before
    old, new = list(_lines(before)), list(_lines(after))
    votes = Counter(pair for left, right in _alike(old, new) for pair in zip(left, right, strict=True))
    renamed: dict[_Name, int] = {}
    taken: set[_Name] = set()
    for (name, twin), _ in votes.most_common():
        if name not in renamed and twin not in taken and name.function == twin.function:
            renamed[name] = twin.number
            taken.add(twin)
    old_names, new_names = (
        dict.fromkeys(name for line in side for name in line.names) for side in (old, new)
    )
    unused = count(max((name.number for name in (*old_names, *new_names)), default=0) + 1)
    for name in old_names:
        if name not in renamed:
            renamed[name] = next(unused) if name in taken else name.number
    return "\n".join(_with_numbers(line, renamed) for line in old)


def _lines(text: str) -> Iterator[_Line]:
    function = ""
    for line in text.split("\n"):
        if line.startswith("define "):
            function = line.partition("@")[2].partition("(")[0]
        yield _line(line, function)


@lru_cache(maxsize=1 << 14)
def _line(text: str, function: str) -> _Line:
    """Most come again in the next print."""
    names = [
        _Name(sigil or "%", "" if sigil in ("!", "#") else function, int(number))
        for sigil, number in _NUMBER.findall(text)
        if number
    ]
    shape = _NUMBER.sub(lambda found: found["sigil"] if found["number"] else found[0], text)
    return _Line(text, _BLANKS.sub(";", shape), names)


def _alike(old: list[_Line], new: list[_Line]) -> Iterator[tuple[list[_Name], list[_Name]]]:
    """The names on lines that match but for their numbers, and the results of lines that changed in place."""
    left, right = [line.shape for line in old], [line.shape for line in new]
    whole = [("equal", 0, len(old), 0, len(new))]
    for _, start, stop, new_start, new_stop in (
        whole if left == right else LineMatcher(left, right).get_opcodes()
    ):
        for first, second in zip(old[start:stop], new[new_start:new_stop], strict=False):
            if first.shape == second.shape:
                yield first.names, second.names
            elif stop - start == new_stop - new_start and all(_defines(each) for each in (first, second)):
                yield first.names[:1], second.names[:1]


def _defines(line: _Line) -> bool:
    return line.shape.startswith("  % = ")


def _with_numbers(line: _Line, renamed: dict[_Name, int]) -> str:
    if all(renamed[name] == name.number for name in line.names):
        return line.text
    numbers = (renamed[name] for name in line.names)
    text = _NUMBER.sub(
        lambda found: f"{found['sigil']}{next(numbers)}" if found["number"] else found[0], line.text
    )
    label, gap, predecessors = text.partition("  ; preds = ")  # LLVM pads the label to a fixed column
    return label.rstrip().ljust(line.text.find(gap)) + gap + predecessors if gap else text
