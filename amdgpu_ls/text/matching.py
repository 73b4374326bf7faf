"""difflib's match of two lists of lines, without its time growing with the square of the changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from heapq import heapify, heappop, heappush
from itertools import pairwise


class LineMatcher(SequenceMatcher[str]):
    """difflib takes the longest run of equal lines, and searches each side of it anew.

    This finds the runs once and takes them longest first, which gives the same blocks.
    """

    b2j: dict[str, list[int]]
    """Where each of the new lines stands, but for the commonest. Those only extend a run."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        taken = [Match(0, 0, 0), Match(len(self._old), len(self._new), 0)]
        heapify(runs := self._runs())
        while runs:
            minus_size, a, b = heappop(runs)
            at = bisect_right(taken, a, key=lambda block: block.a)
            above, below = taken[at - 1 : at + 1]
            start = max(0, above.a + above.size - a, above.b + above.size - b)
            size = min(-minus_size, below.a - a, below.b - b) - start
            if size == -minus_size:
                taken.insert(at, self._extended(Match(a, b, size), above, below))
            elif size > 1:
                heappush(runs, (-size, a + start, b + start))
        blocks = [each for above, below in pairwise(taken) for each in (*self._singles(above, below), below)]
        top = self._extended(taken[0], taken[0], blocks[0])
        return [top, *blocks] if top.size else blocks

    def _runs(self) -> list[tuple[int, int, int]]:
        """Those of two lines or more, each as minus its size and its two starts."""
        starts: dict[tuple[str, str], list[int]] = {}
        for b, pair in enumerate(pairwise(self._new)):
            if pair[0] in self.b2j and pair[1] in self.b2j:
                starts.setdefault(pair, []).append(b)
        runs: list[tuple[int, int, int]] = []
        sizes: dict[int, int] = {}  # of the runs that have come this far, by their last new line
        for a, places in enumerate([*map(starts.get, pairwise(self._old)), None]):
            grown = {b + 1: sizes.pop(b, 1) + 1 for b in places or ()}
            runs += [(-size, a + 1 - size, b + 1 - size) for b, size in sizes.items()]
            sizes = grown
        return runs

    def _singles(self, above: Match, below: Match) -> Iterator[Match]:
        """Between two blocks, where no run is left."""
        for a in range(above.a + above.size, below.a):
            places = self.b2j.get(self._old[a], []) if a >= above.a + above.size else []
            first = bisect_left(places, above.b + above.size)
            if first < len(places) and places[first] < below.b:
                yield (above := self._extended(Match(a, places[first], 1), above, below))

    def _extended(self, run: Match, above: Match, below: Match) -> Match:
        """Over the common lines at its ends, as far as its neighbours."""
        old, new, (a, b, size) = self._old, self._new, run
        while a > above.a + above.size and b > above.b + above.size and old[a - 1] == new[b - 1]:
            a, b, size = a - 1, b - 1, size + 1
        while a + size < below.a and b + size < below.b and old[a + size] == new[b + size]:
            size += 1
        return Match(a, b, size)
