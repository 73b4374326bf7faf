"""Operations on floats that are packed in a word, which an intrinsic and its instruction share."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, bit_or, blend, computed_from, resized, shifted
from amdgpu_ls.isa.semantics.floats.arithmetic import DOT, TRUNCATE
from amdgpu_ls.isa.semantics.floats.conversions import CONVERT
from amdgpu_ls.isa.semantics.floats.formats import F32, Format, Integer, byte_format
from amdgpu_ls.isa.target import Target
from amdgpu_ls.simulator.floats.evaluation import evaluate
from amdgpu_ls.simulator.run import Run


def byte_formats(words: Iterable[str], target: Target) -> list[Format]:
    """Those among the words of a name."""
    return [byte_format(each, target) for each in words if each in ("fp8", "bf8")]


def from_byte(run: Run, source: Format, word: Bits, index: int, kind: Format = F32) -> Bits:
    byte = resized(shifted(word, -8 * index), np.uint8)
    return evaluate(run, CONVERT.at(kind, source), [byte])


def to_two_bytes(run: Run, kind: Format, *pair: Bits) -> Bits:
    """As 16 bits."""
    parts = [resized(evaluate(run, CONVERT.at(kind, F32), [each]), np.uint16) for each in pair]
    return bit_or(parts[0], shifted(parts[1], 8))


def with_unsigned_byte(run: Run, number: Bits, index: Bits, word: Bits) -> Bits:
    byte = resized(evaluate(run, TRUNCATE.at(Integer(8), F32), [number]), np.uint32)
    repeated = reduce(bit_or, (shifted(byte, each) for each in (0, 8, 16, 24)))
    result = blend(np.uint32(0xFF) << (index.value & 3) * 8, repeated, word)
    return bit_or(result, computed_from(np.zeros_like(result.value), [index]))


def dot_of_bytes(run: Run, formats: list[Format], a: Bits, b: Bits, addend: Bits) -> Bits:
    factors = [
        from_byte(run, kind, word, n) for kind, word in zip(formats, (a, b), strict=True) for n in range(4)
    ]
    return evaluate(run, DOT.at(*[F32] * 10), [*factors, addend])
