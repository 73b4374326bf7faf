"""difflib is the oracle."""

from difflib import SequenceMatcher, unified_diff
from random import Random

import pytest

from amdgpu_ls.text.diff import unified
from amdgpu_ls.text.matching import LineMatcher


def edited_lines(seed):
    """From 200 lines on, difflib sets the commonest apart."""
    chance = Random(seed)
    kinds = chance.choice([2, 30, 1000])

    def lines(count):
        return [f"{chance.randrange(chance.choice([3, kinds]))}\n" for _ in range(count)]

    old = lines(chance.choice([0, 5, 40, 260]))
    new = list(old)
    for _ in range(chance.randrange(30)):
        at, source, size = (chance.randint(0, most) for most in (len(new), len(old), 9))
        new[at : at + chance.randrange(4)] = chance.choice([[], lines(size), old[source : source + size]])
    return old, new


@pytest.mark.parametrize("first", [0, 200])
def test_lines_are_matched_and_printed_as_difflib_does(first):
    for old, new in map(edited_lines, range(first, first + 200)):
        assert LineMatcher(old, new).get_opcodes() == SequenceMatcher(None, old, new).get_opcodes()
        assert unified("".join(old), "".join(new), "a", "b") == "".join(unified_diff(old, new, "a", "b"))
