"""Typed buffer accesses. A format's layout is exact, but a float conversion has a stand-in.

LLVM passes conversions on and never computes them, so all that counts is that two differ from each other.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.immediates.memory import buffer_format
from amdgpu_ls.isa.semantics.bits import Bits, Flags, bit_xor, constant
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.memory.pointers import Place
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import fitted, repacked, undefined

_NAME = re.compile(r"BUF_(?:FMT|DATA_FORMAT)_(\d[\d_]*\d|\d)(?:_|,BUF_NUM_FORMAT_)(\w+)")
_STAND_IN = "a stand-in for the conversion of a buffer's format"


class Format(NamedTuple):
    widths: tuple[int, ...]
    """Of x, y, z and w, or as many as it has."""
    number: str


IN_DESCRIPTOR = Format((32,) * 4, "UINT")
"""What a descriptor's own format is taken to be."""


@cache
def format_numbered(value: int, target: Target) -> Format:
    if found := _NAME.fullmatch(buffer_format(value, target) or ""):
        return Format(tuple(map(int, reversed(found[1].split("_")))), found[2])
    return Format((32,) * 4, f"invalid {value}")


def load_formatted(
    run: Run, place: Place, format_: Format, count: int, bits: int, lanes: Flags
) -> list[Bits]:
    """`count` components of 16 or 32 bits. Those that the format lacks are undefined."""
    widths = format_.widths[:count]
    words = run.memory.load(place, -(-sum(widths) // 8), lanes)
    components = []
    for raw, width in zip(repacked(words, (32,) * len(words), widths), widths, strict=True):
        value = fitted(raw, 32)
        if format_.number == "SINT" and width < 32:
            sign = np.uint32(1 << width - 1)
            value = Bits(
                (value.value ^ sign) - sign,
                None if raw.undefined is None else -value.undefined_bits | value.undefined_bits,
            )
        components.append(fitted(_converted(run, value, format_, width), bits))
    return components + [undefined(bits)] * (count - len(widths))


def store_formatted(
    run: Run, place: Place, format_: Format, components: Sequence[Bits], lanes: Flags
) -> None:
    widths = format_.widths[: len(components)]
    raw = [
        fitted(_converted(run, fitted(each, 32), format_, width), width)
        for each, width in zip(components, widths, strict=False)
    ]
    bits = sum(widths)
    run.memory.store(place, repacked(raw, widths, (32,) * -(-bits // 32)), -(-bits // 8), lanes)


def _converted(run: Run, value: Bits, format_: Format, width: int) -> Bits:
    if format_.number in ("UINT", "SINT") or (format_.number, width) == ("FLOAT", 32):
        return value
    run.assumptions.add(_STAND_IN)
    return bit_xor(value, constant(int(noise(format_.number)[0, 0])))
