"""What a comparison ends in, as plain data that needs no NumPy."""

from typing import Any, NamedTuple

SAME, DIFFERS, UNKNOWN = "same", "differs", "unknown"


class Counterexample(NamedTuple):
    summary: str
    """Such as "lane 0 returns 0x3a instead of 0x2a"."""
    details: list[str]
    """A line each for the inputs, the memory and the lanes."""
    inputs: dict[str, Any]
    """As `simulate` takes them."""
    expected: str | list[str] | None
    got: str | list[str] | None
    """In hexadecimal, or "poison". None where the lane has no such return, export or call."""
