"""What one wave did in one run of a function, as plain data. Spans count code lines."""

from typing import Any, NamedTuple

from amdgpu_ls.text.span import Span

WAVE, VISIT = "wave", "visit"
"""Given with the inputs: which wave to follow, from 0, and which pass through each instruction, from 1."""


class Element(NamedTuple):
    """Little-endian numbers: one for each lane, or one for all."""

    size: int
    value: bytes
    undefined: bytes

    def at(self, lane: int) -> tuple[int, int]:
        """Its bits, and which of them are undefined."""
        value, undefined = (
            int.from_bytes(each[lane * self.size % (len(each) or 1) :][: self.size], "little")
            for each in (self.value, self.undefined)
        )
        return value, undefined


class Held(NamedTuple):
    span: Span
    name: str
    kinds: tuple[str, ...]
    """For each element: `i32`, `f16`, `bf16`..., or `b32` for bits that are no number."""
    elements: tuple[Element, ...]
    is_result: bool = False
    is_scalar: bool = False
    """A scalar register, which belongs to no lane."""
    outlasts_exec: bool = False
    """A vector register, which holds something in the lanes that are off too."""


class Visit(NamedTuple):
    number: int
    lanes: int
    """Those that are on, as a mask."""
    helpers: int
    operands: tuple[Held, ...]


class Trace(NamedTuple):
    wave_size: int
    wave: int
    waves: int
    visits: dict[Span, list[Visit]]
    """For each instruction that the wave reached, the visit that was asked for and the last one."""
    arguments: Visit | None
    inputs: dict[str, Any]
    """As `simulate` takes them, with those that were generated."""
    stop: str = ""
    """Why the run did not finish."""
    stop_line: int | None = None
