"""What is known of the lanes in a mask, and how scalar logic combines that."""

from typing import NamedTuple

from amdgpu_ls.analysis.wqm.modes import Mode
from amdgpu_ls.machine.instruction import MachineInstr


class Lanes(NamedTuple):
    """The mask holds no more lanes than `mode` turns on. None stands for a mask of which nothing is known."""

    mode: Mode
    is_evidence: bool = True
    """False once something unknown, which might be the live mask, has had a hand in it."""
    origin: MachineInstr | None = None
    """What turned on the lanes that are not live."""
    inverse: "Lanes | None" = None
    """The mask that this one is the negation of."""
    is_empty: bool = False

    @property
    def extent(self) -> tuple[bool, Mode, bool]:
        return not self.is_empty, self.mode, self.is_evidence

    def doubted(self) -> "Lanes":
        return self._replace(is_evidence=False) if self.is_evidence and self.mode is not Mode.EXACT else self

    def without_inverse(self) -> "Lanes":
        return self._replace(inverse=None) if self.inverse else self


LIVE = Lanes(Mode.EXACT)
EMPTY = Lanes(Mode.EXACT, is_empty=True)
ALL = Lanes(Mode.STRICT_WWM)


def either(first: Lanes, second: Lanes) -> Lanes:
    """Keeps `first` unless `second` holds more, so that a fixed point is reached."""
    wider = second if second.extent > first.extent else first
    return wider if first.inverse == second.inverse else wider.without_inverse()


def union(first: Lanes | None, second: Lanes | None) -> Lanes | None:
    return either(first, second).without_inverse() if first and second else None


def intersection(first: Lanes | None, second: Lanes | None) -> Lanes | None:
    """Without the live lanes, a mask may be just the helper lanes, and removing those makes code exact."""
    if not (first and second):
        known = first or second
        return known and known.doubted().without_inverse()
    narrower = (second if second.extent < first.extent else first).without_inverse()
    lacks_live = second.inverse is not None and second.inverse.extent == LIVE.extent
    return narrower if first.is_evidence and second.is_evidence and not lacks_live else narrower.doubted()


def negation(mask: Lanes | None) -> Lanes | None:
    if mask is None:
        return None
    return mask.inverse or Lanes(Mode.STRICT_WWM, mask.is_evidence, inverse=mask)


def exclusive(first: Lanes | None, second: Lanes | None) -> Lanes | None:
    if ALL in (first, second):
        return negation(second if first == ALL else first)
    result = union(first, second)
    return result.doubted() if result and LIVE in (first, second) else result
