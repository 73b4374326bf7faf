"""Integer arithmetic and compares, scalar and vector."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from amdgpu_ls.isa.semantics import integers
from amdgpu_ls.isa.semantics.bit_fields import shift_left
from amdgpu_ls.isa.semantics.bits import ALL_LANES, NO_LANES, Array, Flags, joined
from amdgpu_ls.isa.semantics.integers import (
    add_with_carry,
    multiply_high,
    multiply_wide,
    product_24,
    saturated,
    saturating,
    subtract_with_borrow,
    wide,
)
from amdgpu_ls.isa.semantics.spread import upward
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.machine.alu import Issue, operation
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

_Carrying = Callable[..., tuple[Array, Flags]]
_PREDICATES: dict[str, Callable[[Array, Array], Flags]] = {
    "EQ": operator.eq,
    "(NE|LG)": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
    "T": lambda *_: ALL_LANES,
    "F": lambda *_: NO_LANES,
}


def _multiply_add(a: Array, b: Array, c: Array) -> Array:
    total: Array = a * b + c
    return total


def _wrapping(stems: str, types: str, exact: Callable[..., Array]) -> None:
    operation(stems, types, clamped=saturating(exact), spread=upward)(exact)


def _register_by_type(kind: str) -> None:
    """For a type such as `u16`."""
    name, two, three = kind.upper(), f"{kind} <- {kind} {kind}", f"{kind} <- {kind} {kind} {kind}"
    if kind[1:] == "64":
        operation(f"[SV]_ADD_{name}(_PSEUDO)?", two, spread=upward)(np.add)
        operation(f"[SV]_SUB_{name}(_PSEUDO)?", two, spread=upward)(np.subtract)
        operation(f"[SV]_MUL_{name}(_[UI]32_PSEUDO)?", two, spread=upward)(np.multiply)
    else:
        _wrapping(f"V_(PK_)?ADD(_NC)?_{name}", two, np.add)
        _wrapping(f"V_(PK_)?SUB(_NC)?_{name}", two, np.subtract)
        _wrapping(f"V_SUBREV_{name}", two, lambda a, b: b - a)
        _wrapping(f"V_(PK_)?MAD_{name}", three, _multiply_add)
        operation(f"V_(PK_)?MUL_LO_{name}|S_MUL_{name}", two, spread=upward)(np.multiply)
    for which, pick, other, is_first in (
        ("MIN", np.minimum, "MAX", operator.lt),
        ("MAX", np.maximum, "MIN", operator.gt),
    ):
        _register_choice(which, pick, other, is_first, kind)
    operation(f"V_MED3_{name}", three)(integers.median)
    for predicate, holds in _PREDICATES.items():
        operation(f"V_CMPX?_{predicate}_{name}", f"mask <- {kind} {kind}")(holds)
        operation(f"S_CMP_{predicate}_{name}", f"scc <- {kind} {kind}")(holds)
        operation(f"S_CMPK_{predicate}_{name}", f"scc <- {kind} {kind[0]}16")(holds)


def _register_choice(
    which: str, pick: np.ufunc, other: str, is_first: Callable[[Array, Array], Flags], kind: str
) -> None:
    name, three = kind.upper(), f"{kind} <- {kind} {kind} {kind}"
    first = np.maximum if other == "MAX" else np.minimum
    operation(f"V_(PK_)?{which}_{name}", f"{kind} <- {kind} {kind}", clamped=pick)(pick)
    operation(f"S_{which}_{name}", f"{kind} scc <- {kind} {kind}")(lambda a, b: (pick(a, b), is_first(a, b)))
    operation(f"V_(PK_)?{which}3_{name}", three)(lambda a, b, c: pick(pick(a, b), c))
    operation(f"V_{other}{which}_{name}", three)(lambda a, b, c: pick(first(a, b), c))
    operation(f"V_(PK_)?ADD_{which}_{name}", three)(partial(integers.add_and_pick, pick))


def _register_carrying(vector: str, scalar: str, compute: _Carrying, limit: int) -> None:
    """Each has the stem that takes no carry, and then the one that does."""

    def clamped(*sources: Array) -> tuple[Array, Flags]:
        value, carry = compute(*sources)
        return np.where(carry, np.uint32(limit), value), carry

    for stems, flag in ((vector, "mask"), (scalar, "scc")):
        for stem, carry_in in zip(stems.split(), ("", flag), strict=False):
            operation(stem, f"u32 {flag} <- u32 u32 {carry_in}", clamped=clamped, spread=upward)(compute)


def _register_by_sign(sign: str) -> None:
    word, letter, is_signed = f"{sign}32", sign.upper(), sign == "i"
    two, three = f"{word} <- {word} {word}", f"{word} <- {word} {word} {word}"

    def exactly(stems: str, types: str, exact: Callable[..., Array]) -> None:
        dtype = np.int32 if is_signed else np.uint32
        operation(stems, types, clamped=lambda *sources: saturated(exact(*sources), dtype))(exact)

    operation(f"[SV]_MUL_HI_{letter}32", two)(multiply_high)
    operation(f"V_MUL_HI_{letter}32_{letter}24", two)(lambda a, b: product_24(a, b) >> 32)
    exactly(f"V_MUL_{letter}32_{letter}24", two, product_24)
    exactly(f"V_MAD_{letter}32_{letter}24", three, lambda a, b, c: product_24(a, b) + c)
    exactly(
        f"V_MAD_{letter}32_{letter}16", f"{word} <- {sign}16 {sign}16 {word}", lambda a, b, c: wide(a) * b + c
    )
    sources = f"{word} {word} {sign}64"
    operation(f"V_MAD_{letter}64_{letter}32", f"u64 mask <- {sources}")(_multiply_add_64)
    operation(f"V_MAD_NC_{letter}64_{letter}32", f"u64 <- {sources}")(lambda *abc: _multiply_add_64(*abc)[0])
    operation(f"V_CVT_{letter}32_{letter}16", f"{word} <- {sign}16")(np.positive)
    half, byte = (np.int16, np.int8) if is_signed else (np.uint16, np.uint8)
    operation(f"V_CVT_PK_{letter}16_{letter}32", two)(partial(integers.pack_saturated, dtype=half))
    operation(f"V_ASHR_PK_{letter}8_I32", "u16 <- i32 i32 i32")(partial(integers.shift_and_pack, dtype=byte))


def _multiply_add_64(a: Array, b: Array, c: Array) -> tuple[Array, Flags]:
    """The flag is the 65th bit of the sum."""
    product = multiply_wide(a, b)
    total, carry = add_with_carry(product.view(np.uint64), c.view(np.uint64))
    return total, carry ^ (product < 0) ^ (c < 0)


for _kind in ("u16", "i16", "u32", "i32", "u64", "i64"):
    _register_by_type(_kind)
for _sign in "ui":
    _register_by_sign(_sign)
_register_carrying("V_ADD_CO_U32 V_ADDC_U32", "S_ADD_U32 S_ADDC_U32", add_with_carry, 0xFFFFFFFF)
_register_carrying("V_SUB_CO_U32 V_SUBB_U32", "S_SUB_U32 S_SUBB_U32", subtract_with_borrow, 0)
_register_carrying("V_SUBREV_CO_U32 V_SUBBREV_U32", "", lambda a, b, *c: subtract_with_borrow(b, a, *c), 0)


def _with_overflow(exact: Array) -> tuple[Array, Flags]:
    return exact, exact != exact.astype(np.int32)


def _with_nonzero(value: Array) -> tuple[Array, Flags]:
    return value, value != 0


operation("S_ADD_I32", "i32 scc <- i32 i32", spread=upward)(lambda a, b: _with_overflow(wide(a) + b))
operation("S_SUB_I32", "i32 scc <- i32 i32", spread=upward)(lambda a, b: _with_overflow(wide(a) - b))
operation("S_ADDK_I32", "i32 scc <- i32 i16", spread=upward)(lambda a, b: _with_overflow(wide(a) + b))
operation("S_MULK_I32", "i32 <- i32 i16", spread=upward)(np.multiply)
operation("S_ABS_I32", "i32 scc <- i32")(lambda a: _with_nonzero(abs(a)))
operation("S_ABSDIFF_I32", "i32 scc <- i32 i32")(lambda a, b: _with_nonzero(abs(a - b)))
operation("V_ADD3_U32", "u32 <- u32 u32 u32", spread=upward)(lambda a, b, c: a + b + c)
operation("V_XAD_U32", "u32 <- u32 u32 u32", spread=upward)(lambda a, b, c: (a ^ b) + c)
operation("V_LSHL_ADD_U32", "u32 <- u32 u32 u32")(lambda a, count, b: shift_left(a, count) + b)
operation("V_LSHL_ADD_U64", "u64 <- u64 u32 u64")(lambda a, count, b: shift_left(a, count & 7) + b)
operation("V_ADD_LSHL_U32", "u32 <- u32 u32 u32")(lambda a, b, count: shift_left(a + b, count))
operation("V_SAT_PK_U8_I16", "u16 <- v2i16")(lambda pair: integers.pack_saturated(pair[0], pair[1], np.uint8))
operation("V_LERP_U8", "u32 <- u32 u32 u32")(integers.average_bytes)


@operation("S_LSHL[1-4]_ADD_U32", "u32 scc <- u32 u32", takes_issue=True)
def _scaled_add(issue: Issue, a: Array, b: Array) -> tuple[Array, Flags]:
    exact = (wide(a) << int(issue.stem[len("S_LSHL")])) + b
    return exact, exact >> 32 != 0


@operation("V_M?SAD_(HI_)?U(8|16|32)", "u32 <- u32 u32 u32", takes_issue=True)
def _sum_of_differences(issue: Issue, a: Array, b: Array, c: Array) -> Array:
    bits = int(issue.stem.rpartition("U")[2])
    exact = (integers.absolute_differences(a, b, bits, "MSAD" in issue.stem) << 16 * ("HI" in issue.stem)) + c
    return saturated(exact, np.uint32) if issue.clamp else exact


for _stem in ("V_QSAD_PK_U16_U8", "V_MQSAD_PK_U16_U8"):
    operation(_stem, "u64 <- u64 u32 u64")(
        partial(integers.packed_sliding_differences, skips_zeros="MQ" in _stem)
    )


@handles("V_MQSAD_U32_U8_e64")
def _sliding_differences(waves: Waves, at: DecodedInstr) -> None:
    if at.immediate("clamp"):
        raise UnsupportedError(f"`{at.name}` with `clamp` has no semantics")
    result, first, second, third = at.explicit[:4]
    a, (b,), sums = joined(*waves.read(first, 2)), waves.read(second, 1), waves.read(third, 4)
    waves.write(result, integers.added_sliding_differences(a, b, sums))


@operation("V_DOT2C?_[UI]32_[UI]16", "u32 <- v2u16 v2u16 u32", takes_issue=True)
def _dot_of_halves(issue: Issue, a: tuple[Array, Array], b: tuple[Array, Array], c: Array) -> Array:
    first, second = (low | high.astype(np.uint32) << 16 for low, high in (a, b))
    return _dot(issue, first, second, c)


@operation("V_DOT[48]C?_[UI]32_I?[UI][48]", "u32 <- u32 u32 u32", takes_issue=True)
def _dot(issue: Issue, a: Array, b: Array, c: Array) -> Array:
    """In an `IU` form, `neg` says that a source is signed."""
    element = issue.stem.rpartition("_")[2]
    first, second = (
        bool(issue.immediates.get(f"src{n}_modifiers", 0) & 1) if "IU" in element else "I" in element
        for n in range(2)
    )
    total = c.view(np.int32) if "I" in element else c
    return integers.dot(a, b, total, int(element.lstrip("IU")), (first, second), issue.clamp)
