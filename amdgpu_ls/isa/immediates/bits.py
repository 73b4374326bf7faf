"""Reading bit fields."""

from collections.abc import Sequence


def field(value: int, offset: int, width: int) -> int:
    return value >> offset & (1 << width) - 1


def named(value: int, names: Sequence[str]) -> str | None:
    return names[value] if 0 <= value < len(names) else None


def set_bits(value: int, names: Sequence[str]) -> list[str]:
    """The names of the bits that are set. An empty name skips its bit."""
    return [name for bit, name in enumerate(names) if name and value >> bit & 1]


def lanes(value: int, count: int, width: int) -> str:
    """A packed list of lane numbers, as `1,0,3,2`."""
    return ",".join(str(field(value, lane * width, width)) for lane in range(count))
