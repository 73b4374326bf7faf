"""The intrinsics for libm. LLVM promises no accuracy, so they are allowed its usual errors."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.isa.semantics.floats.arithmetic import plain
from amdgpu_ls.isa.semantics.floats.formats import BF16
from amdgpu_ls.isa.semantics.floats.operation import Formula
from amdgpu_ls.simulator.floats.fast_math import (
    computed,
    flags_of,
    format_of,
    kind_of,
    latitude_of,
    left_open,
)
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise
from amdgpu_ls.simulator.run import Run

_MONOTONE = {
    "llvm.exp": Formula(plain(np.exp)),
    "llvm.exp2": Formula(plain(np.exp2)),
    "llvm.exp10": Formula(lambda _, a: np.power(10.0, a)),
    "llvm.log": Formula(plain(np.log)),
    "llvm.log2": Formula(plain(np.log2)),
    "llvm.log10": Formula(plain(np.log10)),
    "llvm.tanh": Formula(plain(np.tanh)),
}
_PERIODIC = {
    "llvm.sin": Formula(plain(np.sin), is_monotone=False),
    "llvm.cos": Formula(plain(np.cos), is_monotone=False),
}
_POWER = Formula(lambda _, a, b: np.power(a, b.astype(np.float64)), is_monotone=False)
_ULPS = 4
_WIDEST_ANGLE = 8
_APPROXIMATE = "its result is approximate"


@elementwise(*_MONOTONE)
def _monotone(run: Run, op: Operation, a: Bits) -> Bits:
    kind, latitude = format_of(op.type), latitude_of(run, op)._replace(ulps=_ULPS)
    if flags_of(op) & {"afn", "reassoc"}:  # the error of a rounded exponent grows with its size
        latitude = latitude._replace(ulps=kind.bias + _ULPS, needs_moderate=True)
    if kind is BF16:
        latitude = latitude._replace(may_flush=(BF16,))
    return computed(run, op, _MONOTONE[op.name], (kind, kind), [a], latitude)


@elementwise(*_PERIODIC)
def _periodic(run: Run, op: Operation, a: Bits) -> Bits:
    """The angle is rounded to turns, so the error is absolute, and grows with it."""
    kind = format_of(op.type)
    latitude = latitude_of(run, op)._replace(
        ulps=_ULPS, absolute_error=4 * _WIDEST_ANGLE * 2.0**-kind.precision
    )
    result = computed(run, op, _PERIODIC[op.name], (kind, kind), [a], latitude)
    return left_open(run, result, np.abs(kind.decode(a.value)) > _WIDEST_ANGLE, _APPROXIMATE)


@elementwise("llvm.pow", "llvm.powi")
def _power(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    """It may be `exp2(b * log2(a))`."""
    kind = format_of(op.type)
    latitude = latitude_of(run, op)._replace(ulps=2 * kind.bias + _ULPS, needs_moderate=True)
    result = computed(run, op, _POWER, (kind, kind, kind_of(op.operand_types[1])), (a, b), latitude)
    is_open = a.value >= kind.sign
    if op.name == "llvm.powi":  # each squaring doubles the error
        is_open = is_open | (np.abs(kind_of(op.operand_types[1]).decode(b.value)) > kind.bias)
    return left_open(run, result, is_open, _APPROXIMATE)
