"""Which lane and which of its items hold each element of a matrix instruction's operands.

An operand is taken as an array with a row for each wave, of all lanes' first items, then their second, and so
on. A layout has indices into such rows. They follow the formulas in AMD's CDNA and RDNA manuals.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array

_NAME = re.compile(
    r"(s?mfmac?|s?wmmac?)_([a-z]+\d+)_(\d+)x(\d+)x(\d+)_?([a-z]+\d+)(?:_([fb][pf]8))?(?:_1k|_tied)?"
)


@dataclass(frozen=True)
class Shape:
    """`D[m, n] = A[m, k] * B[k, n] + C[m, n]`. The types are such as `f32`, `bf16`, `fp8` and `iu4`."""

    family: str
    result: str
    m: int
    n: int
    k: int
    a: str
    b: str

    @property
    def is_sparse(self) -> bool:
        """A holds two of each four elements, and an index says which."""
        return self.family.startswith("s")

    @property
    def is_wmma(self) -> bool:
        return "w" in self.family


def bits_in(element: str) -> int:
    return int(element.lstrip("bfiupx"))


def shape_named(name: str) -> Shape | None:
    """From an opcode or an intrinsic without prefix or suffixes, in lower case and with underscores."""
    if not (found := _NAME.fullmatch(name)):
        return None
    family, result, m, n, k, a, b = found.groups()
    return Shape(family, result, int(m), int(n), int(k), a, b or a)


class Layout(NamedTuple):
    a: Array
    """By block, row and stored column."""
    b: Array
    """By block, row and column."""
    d: Array
    """For each place in the result's row, an index into the products, by block, row and column."""


@cache
def layout_of(shape: Shape, lanes: int, a_items: int, b_items: int, *, is_replicated: bool) -> Layout:
    """With `is_replicated`, as in RDNA 3, each 16 lanes hold all of A and B, and compute some of the rows."""
    m, n, k = shape.m, shape.n, shape.k
    blocks = lanes // 16 if is_replicated else 1 if shape.is_wmma else b_items * lanes // (k * n)

    def factor(size: int, depth: int, items: int) -> Array:
        block, row, column = np.ogrid[:blocks, :size, :depth]
        return np.asarray(column % items * lanes + row + size * (block + blocks * (column // items)))

    count = m * n * (1 if is_replicated else blocks) // lanes
    item, lane = np.ogrid[:count, :lanes]
    group = lane // n
    if is_replicated:
        block, row = group, item * blocks + group
    elif shape.is_wmma:
        block, row = 0 * group, item + group % 2 * 8 + group // 2 * 4
    elif shape.result == "f64":
        block, row = group % blocks, group // blocks + 4 * item
    else:
        across = min(lanes // n, m // 4)  # the groups of four rows that lie side by side in a register
        turns, together = m // (4 * across), lanes // n // across
        block = item // (4 * turns) * together + group // across
        row = item % 4 + 4 * (group % across + across * (item // 4 % turns))
    a, b = factor(m, k // (1 + shape.is_sparse), a_items), factor(n, k, b_items).transpose(0, 2, 1)
    return Layout(a, b, ((block * m + row) * n + lane % n).ravel())


def broadcast_blocks(layout: Layout, cbsz: int, abid: int, blgp: int) -> Layout:
    """An MFMA may give one block's A to several blocks, and take B from other lanes."""
    blocks = np.arange(len(layout.a))
    lane = layout.b % 64
    sources = (
        lane,
        lane % 32,
        lane % 32 + 32,
        (lane + 16) % 64,
        *(lane % 16 + 16 * each for each in range(4)),
    )
    chosen = (blocks >> cbsz << cbsz | abid % (1 << cbsz)) % len(blocks)
    return Layout(layout.a[chosen], layout.b - lane + sources[blgp], layout.d)
