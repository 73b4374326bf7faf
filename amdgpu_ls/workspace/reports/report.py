"""A report, as plain data. Lines are those of the file, and count from 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from amdgpu_ls.analysis.costs.occupancy import Occupancy
from amdgpu_ls.analysis.costs.usage import Usage
from amdgpu_ls.ide.prose import Piece
from amdgpu_ls.model.debug_locations import SourceLocation


class Place(NamedTuple):
    """Code that LLVM made up has no line, and a file with no debug information no source."""

    line: int | None = None
    source: SourceLocation | None = None


class Mention(NamedTuple):
    text: str
    place: Place


class Wait(NamedTuple):
    wait: Mention
    loads: Sequence[Mention]
    distance: int
    """The instructions between the last of the loads and the wait."""


class LoopReport(NamedTuple):
    header: Mention
    depth: int
    kinds: Mapping[str, int]
    """Its instructions, the commonest kind first."""
    spills: int
    reloads: int
    waits: Sequence[Wait]


class LiveValues(NamedTuple):
    place: Place
    registers: int
    opcode: str
    """Of what defines the most of them. Empty for the function's inputs."""


class Cause(NamedTuple):
    kind: str
    """`occupancy`, `spill`, `pressure`, `waterfall` or `scratch`."""
    place: Place
    message: Sequence[Piece]
    live: Sequence[LiveValues] = ()


@dataclass(frozen=True)
class Report:
    function: str
    line: int
    origin: str
    """Where the figures come from, such as `gfx942, LLVM 22.1.8`."""
    usage: Usage
    lds_bytes: int | None
    """With what the launch adds."""
    occupancy: Occupancy | None
    """None for a function that is called, and for an unknown processor."""
    instructions: int
    spill_stores: int
    loops: Sequence[LoopReport] = field(default_factory=list)
    causes: Sequence[Cause] = field(default_factory=list)


class Failure(NamedTuple):
    function: str
    line: int
    reason: str
