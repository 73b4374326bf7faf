"""A float operation: a formula, the types that it is used at, and the mode that it runs in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from amdgpu_ls.isa.float_mode import FloatMode
from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.isa.semantics.floats.formats import BF16, F16, F32, F64, Exact, Format, Integer, Rounding

Kind = Format | Integer
Shortcut = Callable[..., Array | None]


class Setting(NamedTuple):
    """What a formula may depend on besides its operands."""

    format: Format
    """Of its first float operand, or else of its result."""
    rounding: Rounding
    mode: FloatMode


@dataclass(frozen=True, eq=False)
class Formula:
    compute: Callable[..., Exact | Array]
    """From a `Setting` and doubles or integers. A plain array is the exact result."""
    is_monotone: bool = True
    """In each operand, while no operand changes its sign."""
    on_bits: bool = False
    """It takes and gives bit patterns, as it tells NaNs apart."""
    flushes: tuple[Format, ...] = ()
    """The formats whose denormals it takes and gives as zeros, in any mode."""
    ignores_denormal_mode: bool = False
    rounding: Rounding | None = None
    """In place of the mode's."""
    assumption: str = ""
    """What is taken for granted, where the hardware promises less."""
    shortcut: Shortcut | None = None
    """Does the same in the default mode, on NumPy's own floats, or gives None where it cannot."""

    def at(self, result: Kind, *sources: Kind) -> "Operation":
        return Operation(self, result, sources)


class Operation(NamedTuple):
    formula: Formula
    result: Kind
    sources: tuple[Kind, ...]


class Plan(NamedTuple):
    """An operation in one mode."""

    operation: Operation
    setting: Setting
    flushes_sources: tuple[bool, ...]
    flushes_result: bool
    saturates: bool
    """An f16 result that overflows is the largest number."""
    shortcut: Shortcut | None

    def __call__(self, *operands: Array) -> Array:
        if self.shortcut and (native := self.setting.format.native):
            result = self.shortcut(*[each.view(native) for each in operands])
            if result is not None:
                return result.view(operands[0].dtype)
        return self.rounded(self.exact(operands))

    def exact(self, operands: Sequence[Array]) -> Exact:
        formula, _, kinds = self.operation
        values = []
        for kind, is_flushed, operand in zip(kinds, self.flushes_sources, operands, strict=True):
            bits = kind.flushed(operand) if is_flushed and isinstance(kind, Format) else operand
            values.append(bits if formula.on_bits else kind.decode(bits))
        result = formula.compute(self.setting, *values)
        return result if isinstance(result, Exact) else Exact(result)

    def rounded(self, exact: Exact) -> Array:
        formula, kind, _ = self.operation
        if formula.on_bits or exact.value.dtype == np.bool_:
            return exact.value.astype(kind.dtype, copy=False)
        if isinstance(kind, Integer):
            return kind.encode(exact.value)
        bits = kind.encode(exact, self.setting.rounding)
        if self.saturates:
            bits = bits - (kind.is_infinite(bits) & np.isfinite(exact.value))
        return kind.flushed(bits) if self.flushes_result else bits


def denormal_mode(mode: FloatMode, kind: Kind) -> int:
    """Bit 0 keeps denormal inputs, and bit 1 denormal results. A bf16 is worked on as an f32."""
    return mode.denorm_32 if kind in (F32, BF16) else mode.denorm_16_64 if kind in (F16, F64) else 3


@lru_cache(maxsize=1 << 12)
def plan(operation: Operation, mode: FloatMode, unflushed: tuple[Format, ...] = ()) -> Plan:
    """The denormals of `unflushed` are kept whatever the mode."""
    formula, result, sources = operation

    def keeps(kind: Kind) -> int:
        if kind in unflushed:
            return 3
        return (
            0
            if kind in formula.flushes
            else 3
            if formula.ignores_denormal_mode
            else denormal_mode(mode, kind)
        )

    first = next(each for each in (*sources, result) if isinstance(each, Format))
    rounding = Rounding(mode.round_16_64 if result in (F16, F64) or F64 in sources else mode.round_32)
    setting = Setting(first, rounding if formula.rounding is None else formula.rounding, mode)
    is_plain = result in (F32, F64) and set(sources) == {result} and keeps(result) == 3
    shortcut = formula.shortcut if is_plain and not setting.rounding else None
    flushes = tuple(not keeps(each) & 1 for each in sources)
    return Plan(
        operation, setting, flushes, not keeps(result) & 2, mode.fp16_overflow and result is F16, shortcut
    )
