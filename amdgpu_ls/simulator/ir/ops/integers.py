"""Integer instructions, with the flags that make their results poison."""

import operator

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, bit_and, bit_or, bit_xor
from amdgpu_ls.isa.semantics.spread import upward
from amdgpu_ls.simulator.ir.arithmetic import is_negative, overflows, poisoned, result_of, shift, signed
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import cut

_LOGIC = {"and": (operator.and_, bit_and), "or": (operator.or_, bit_or), "xor": (operator.xor, bit_xor)}


@elementwise("add", "sub", "mul")
def _wrapping(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    value, bits = getattr(operator, op.name)(a.value, b.value), op.type.scalar.bits
    result = result_of(op, value, (a, b), lambda: upward(value, (a, b)))
    for flag in op.flags:
        if flag in ("nsw", "nuw"):
            wraps = overflows(op.name, a.value, b.value, bits, is_signed=flag == "nsw")
            result = poisoned(result, wraps, bits)
    return result


@elementwise(*_LOGIC)
def _logic(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    plain, bit_by_bit = _LOGIC[op.name]
    result = result_of(op, plain(a.value, b.value), (a, b), lambda: bit_by_bit(a, b).undefined)
    if "disjoint" in op.flags:
        return poisoned(result, a.value & b.value != 0, op.type.scalar.bits)
    return result


@elementwise("shl", "lshr", "ashr")
def _shift(run: Run, op: Operation, a: Bits, by: Bits) -> Bits:
    bits = op.type.scalar.bits
    wide = by.value if by.value.itemsize > 1 else by.value.astype(np.uint16)  # MIR's count has its own type
    count, is_poison = wide % bits, wide >= bits
    value = shift(op.name, a.value, count, bits)
    if by.undefined is not None:
        is_poison = is_poison | by.is_undefined
    for flag in op.flags:
        if back := {"nuw": "lshr", "nsw": "ashr", "exact": "shl"}.get(flag):
            is_poison = is_poison | (shift(back, value, count, bits) != a.value)
    result = result_of(op, value, (a,), lambda: shift(op.name, a.undefined_bits, count, bits))
    return poisoned(result, is_poison, bits)


@elementwise("udiv", "urem", "sdiv", "srem")
def _divide(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    bits, is_signed = op.type.scalar.bits, op.name[0] == "s"
    is_zero = b.value == 0
    run.undefined_behaviour((is_zero | b.is_undefined) & run.exec, "it divides by zero")
    if is_signed:
        wraps = ((a.value == 1 << bits - 1) | a.is_undefined) & (b.value == (1 << bits) - 1)
        run.undefined_behaviour(wraps & run.exec, "a signed division overflows")
    below, under = (is_negative(each.value, bits) & is_signed for each in (a, b))
    dividend = np.where(below, cut(-a.value, bits), a.value)
    divisor = np.where(is_zero, 1, np.where(under, cut(-b.value, bits), b.value))
    if op.name.endswith("div"):
        value, is_negated = dividend // divisor, below ^ under
    else:
        value, is_negated = dividend % divisor, below
    is_poison = is_zero | (dividend % divisor != 0) if "exact" in op.flags else is_zero
    return poisoned(result_of(op, np.where(is_negated, -value, value), (a, b)), is_poison, bits)


@elementwise("icmp")
def _compare(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    bits, predicate = op.operand_types[0].scalar.bits, op.flags[-1]
    first, second = (signed(each.value, bits) if predicate[0] == "s" else each.value for each in (a, b))
    result = result_of(op, getattr(operator, predicate[-2:])(first, second), (a, b))
    if "samesign" in op.flags:
        return poisoned(result, is_negative(a.value ^ b.value, bits), op.type.scalar.bits)
    return result
