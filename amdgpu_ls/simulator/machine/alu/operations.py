"""The table of operations. It knows nothing of encodings."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from amdgpu_ls.isa.families import Family
from amdgpu_ls.isa.mnemonics import dpp_pseudo
from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.isa.semantics.spread import Spread, everywhere
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.machine.waves import Waves

Compute = TypeVar("Compute", bound=Callable[..., Any])

_TYPE = re.compile(r"(v2)?([ui]|b?f)(8|16|32|64)(?:\.(lo|hi))?")


class ValueType(NamedTuple):
    kind: str
    """`u`, `i`, `f`, `bf`, `mask`, `scc` or `mix`."""
    bits: int = 0
    is_pair: bool = False
    half: str = ""

    @classmethod
    def named(cls, name: str) -> "ValueType":
        if name in ("mask", "scc", "mix"):
            return cls(name)
        found = _TYPE.fullmatch(name)
        assert found, name
        return cls(found[2], int(found[3]), bool(found[1]), found[4] or "")

    @property
    def is_float(self) -> bool:
        return self.kind in ("f", "bf", "mix")

    @property
    def unsigned(self) -> type[np.unsignedinteger[Any]]:
        return np.dtype(f"u{self.bits // 8 or 1}").type

    @property
    def view(self) -> np.dtype[Any] | None:
        """How an operation sees it, if not as unsigned."""
        if self.kind in ("mask", "scc"):
            return np.dtype(bool)
        return np.dtype(f"i{self.bits // 8}") if self.kind == "i" else None


class Issue(NamedTuple):
    """An instruction as it runs, for an operation that needs more than its sources."""

    waves: Waves
    at: DecodedInstr
    stem: str
    immediates: Mapping[str, int]
    """By name, such as `bitop3` and `src0_modifiers`. In a dual instruction, those of this component."""

    @property
    def clamp(self) -> bool:
        return bool(self.immediates.get("clamp"))

    @property
    def omod(self) -> int:
        return self.immediates.get("omod", 0)


@dataclass(frozen=True)
class Operation:
    compute: Callable[..., Any]
    results: tuple[ValueType, ...]
    sources: tuple[ValueType, ...]
    clamped: Callable[..., Any] | None
    spread: Spread
    takes_issue: bool
    takes_bits: bool


_OPERATIONS: list[tuple[Family, Operation]] = []


def operation(
    stems: str,
    types: str,
    *,
    clamped: Callable[..., Any] | None = None,
    spread: Spread = everywhere,
    takes_issue: bool = False,
    takes_bits: bool = False,
) -> Callable[[Compute], Compute]:
    """Registers a function of arrays for a pattern of opcodes without their suffixes, such as `V_ADD_U32`.

    `types` is as in "u32 mask <- u32 u32 mask". Sources come in the order of their operands. The types are:

    - `u8` to `u64`, `i8` to `i64`: arrays of that type. A result is cut to its type.
    - `f16`, `bf16`, `f32`, `f64`: unsigned arrays of the bits, after `neg` and `abs`.
    - `v2f16` and the like: a pair, after `op_sel`. A `V_PK_` opcode with no pair runs once for each half.
    - `mix`: 16 or 32 bits of a float, as `op_sel_hi` says. `f16.lo` and `f16.hi` are results in that half.
    - `mask` (an operand, or else vcc; also exec for a `V_CMPX`) and `scc`: arrays of flags.

    `clamped` takes the function's place under `clamp`. With `takes_issue`, the first argument is an `Issue`,
    and `clamp`, `omod` and the modifiers of integers are left to the function. `spread` says which bits of
    the first result an undefined source spoils. A result may also be `Bits`, to mark more. With `takes_bits`
    the sources are `Bits` too, and nothing is marked but by the function.
    """
    results, sources = (tuple(map(ValueType.named, side.split())) for side in types.split("<-"))

    def register(compute: Compute) -> Compute:
        entry = Operation(compute, results, sources, clamped, spread, takes_issue, takes_bits)
        _OPERATIONS.append((Family(stems), entry))
        return compute

    return register


@cache
def stem_of(opcode: Opcode) -> str:
    """`V_ADD_U16` for `V_ADD_U16_fake16_e64_dpp`."""
    return re.split(r"_(?=[a-z])", (dpp_pseudo(opcode) or opcode).name, maxsplit=1)[0]


@cache
def operation_of(stem: str) -> Operation | None:
    return next((entry for stems, entry in _OPERATIONS if stem in stems), None)
