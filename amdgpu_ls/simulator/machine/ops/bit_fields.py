"""Logic, shifts, bit fields and bit counts. Scalar logic is among the effects."""

from collections.abc import Callable
from functools import partial

import numpy as np

from amdgpu_ls.isa.semantics import bit_fields
from amdgpu_ls.isa.semantics.bit_fields import count_ones, shift_left, shift_right
from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags, bit_and, bit_not, bit_or, bit_xor
from amdgpu_ls.isa.semantics.spread import Spread, everywhere, moved
from amdgpu_ls.simulator.machine.alu import Issue, operation


def _logic(stems: str, bits: int, count: int, compute: Callable[..., Bits]) -> None:
    operation(f"{stems}_B{bits}", f"u{bits} <-" + f" u{bits}" * count, takes_bits=True)(compute)


def _bitop(issue: Issue, *sources: Bits) -> Bits:
    """In a dual instruction it has two sources, and the third is 0."""
    zero = Bits(np.zeros((1, 1), sources[0].value.dtype))
    return bit_fields.truth_table(issue.immediates["bitop3"], (*sources, zero)[:3])


for _bits in (16, 32):
    _logic("V_NOT", _bits, 1, bit_not)
    _logic("V_AND", _bits, 2, bit_and)
    _logic("V_OR", _bits, 2, bit_or)
    _logic("V_XOR", _bits, 2, bit_xor)
    _types = f"u{_bits} <-" + f" u{_bits}" * 3
    operation(f"V_BITOP3_B{_bits}", _types, takes_issue=True, takes_bits=True)(_bitop)
operation("V_BITOP2_B32", "u32 <- u32 u32", takes_issue=True, takes_bits=True)(_bitop)
_logic("V_XNOR", 32, 2, lambda a, b: bit_not(bit_xor(a, b)))
_logic("V_XOR3", 32, 3, lambda a, b, c: bit_xor(bit_xor(a, b), c))
_logic("V_OR3", 32, 3, lambda a, b, c: bit_or(bit_or(a, b), c))
_logic("V_AND_OR", 32, 3, lambda a, b, c: bit_or(bit_and(a, b), c))
_logic("V_BFI", 32, 3, bit_fields.insert)


def _sets_scc(stems: str, types: str, compute: Callable[..., Array], spread: Spread = everywhere) -> None:
    """To whether the result is other than zero."""

    @operation(stems, types.replace("<-", "scc <-"), spread=spread)
    def with_flag(*sources: Array) -> tuple[Array, Flags]:
        return (value := compute(*sources)), value != 0


def _register_shift(name: str, kind: str, shift: Callable[[Array, Array], Array]) -> None:
    suffix, count = kind.upper().replace("U", "B"), "u16" if kind[1:] == "16" else "u32"
    operation(f"V_{name}_{suffix}", f"{kind} <- {kind} {count}", spread=moved(0))(shift)
    reversed_shift = operation(f"V_(PK_)?{name}REV_{suffix}", f"{kind} <- {count} {kind}", spread=moved(1))
    reversed_shift(lambda places, a: shift(a, places))
    _sets_scc(f"S_{name}_{suffix}", f"{kind} <- {kind} u32", shift, moved(0))


def _extract_scalar(a: Array, field: Array) -> Array:
    return bit_fields.extract(a, field, field >> 16 & 0x7F)


def _bit(like: Array, place: Array) -> Array:
    return shift_left(np.ones((1, 1), like.dtype), place)


def _register_by_width(bits: int) -> None:
    kind, signed = f"u{bits}", f"i{bits}"
    dtype = np.uint32 if bits == 32 else np.uint64
    _sets_scc(f"S_BFE_U{bits}", f"{kind} <- {kind} u32", _extract_scalar, moved(0))
    _sets_scc(f"S_BFE_I{bits}", f"{signed} <- {signed} u32", _extract_scalar, moved(0))
    _sets_scc(f"S_BCNT1_I32_B{bits}", f"u32 <- {kind}", count_ones)
    _sets_scc(f"S_BCNT0_I32_B{bits}", f"u32 <- {kind}", lambda a: count_ones(~a))
    _sets_scc(f"S_QUADMASK_B{bits}", f"{kind} <- {kind}", bit_fields.quad_mask, moved(0))
    operation(f"[SV]_BFM_B{bits}", f"{kind} <- u32 u32")(partial(bit_fields.field_mask, dtype=dtype))
    operation(f"(S_BREV|V_BFREV)_B{bits}", f"{kind} <- {kind}", spread=moved(0))(bit_fields.reverse)
    operation(f"(S_FF1_I32|V_FFBL)_B{bits}", f"u32 <- {kind}")(bit_fields.lowest_one)
    operation(f"S_FF0_I32_B{bits}", f"u32 <- {kind}")(lambda a: bit_fields.lowest_one(~a))
    operation(f"S_FLBIT_I32_B{bits}|V_FFBH_U{bits}", f"u32 <- {kind}")(bit_fields.highest_one)
    operation(f"S_FLBIT(_I32)?_I{bits}|V_FFBH_I{bits}", f"u32 <- {signed}")(bit_fields.highest_change)
    operation(f"S_BITSET0_B{bits}", f"{kind} <- u32 {kind}", spread=moved(1))(lambda at, a: a & ~_bit(a, at))
    operation(f"S_BITSET1_B{bits}", f"{kind} <- u32 {kind}", spread=moved(1))(lambda at, a: a | _bit(a, at))
    operation(f"S_BITCMP0_B{bits}", f"scc <- {kind} u32")(lambda a, at: a & _bit(a, at) == 0)
    operation(f"S_BITCMP1_B{bits}", f"scc <- {kind} u32", spread=moved(0))(lambda a, at: a & _bit(a, at) != 0)


for _bits in (16, 32, 64):
    _register_shift("LSHL", f"u{_bits}", shift_left)
    _register_shift("LSHR", f"u{_bits}", shift_right)
    _register_shift("ASHR", f"i{_bits}", shift_right)
for _bits in (32, 64):
    _register_by_width(_bits)

operation("V_BFE_U32", "u32 <- u32 u32 u32", spread=moved(0))(bit_fields.extract_vector)
operation("V_BFE_I32", "i32 <- i32 u32 u32", spread=moved(0))(bit_fields.extract_vector)
operation("V_BCNT_U32_B32", "i32 <- u32 i32")(lambda a, b: count_ones(a) + b)
operation("V_LSHL_OR_B32", "u32 <- u32 u32 u32", spread=moved(0, 2))(lambda a, by, b: shift_left(a, by) | b)
operation("V_PERM_B32", "u32 <- u32 u32 u32", spread=moved(0, 1))(bit_fields.permute_bytes)
# Only the count has halves for `op_sel` to choose from.
operation("V_ALIGNBIT_B32", "u32 <- u32 u32 u16", spread=moved(0, 1))(bit_fields.align)
operation("V_ALIGNBYTE_B32", "u32 <- u32 u32 u16", spread=moved(0, 1))(bit_fields.align_bytes)
operation("S_BITREPLICATE_B64_B32", "u64 <- u32", spread=moved(0))(bit_fields.doubled_bits)
operation("S_SEXT_I32_I8", "i32 <- i8", spread=moved(0))(np.positive)
operation("S_SEXT_I32_I16|S_MOVK_I32", "i32 <- i16", spread=moved(0))(np.positive)


@operation("S_PACK_[LH][LH]_B32_B16", "v2u16 <- v2u16 v2u16", takes_issue=True, takes_bits=True)
def _pack(issue: Issue, a: tuple[Bits, Bits], b: tuple[Bits, Bits]) -> tuple[Bits, Bits]:
    halves = issue.stem.split("_")[2]
    return a[halves[0] == "H"], b[halves[1] == "H"]
