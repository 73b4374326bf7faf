"""LLVM's generic intrinsics on integers."""

import operator
from functools import reduce

import numpy as np

from amdgpu_ls.isa.semantics import bit_fields
from amdgpu_ls.isa.semantics.bits import Array, Bits
from amdgpu_ls.simulator.ir.arithmetic import (
    exact,
    is_negative,
    limits,
    overflows,
    poisoned,
    result_of,
    shift,
    signed,
)
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, handler_of, operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value, cut, repacked


def _word(op: Operation) -> str:
    """The first after `llvm.`."""
    return op.name.split(".")[1]


def _is_less(op: Operation, a: Bits, b: Bits) -> Array:
    bits = op.operand_types[0].scalar.bits
    return signed(a.value, bits) < signed(b.value, bits) if _word(op)[0] == "s" else a.value < b.value


@elementwise(r"llvm\.[su](min|max)")
def _min_or_max(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    return result_of(op, np.where(_is_less(op, a, b) == op.name.endswith("min"), a.value, b.value), (a, b))


@elementwise("llvm.scmp", "llvm.ucmp")
def _three_way(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    return result_of(op, _is_less(op, b, a).astype(np.int64) - _is_less(op, a, b), (a, b))


@elementwise("llvm.abs")
def _abs(run: Run, op: Operation, a: Bits, least_is_poison: Bits) -> Bits:
    bits = op.type.scalar.bits
    result = result_of(op, np.where(is_negative(a.value, bits), -a.value, a.value), (a,))
    return poisoned(result, (a.value == 1 << bits - 1) & (least_is_poison.value != 0), bits)


def _ones_in(array: Array) -> Array:
    return np.asarray(
        np.frompyfunc(int.bit_count, 1, 1)(array) if array.dtype.hasobject else np.bitwise_count(array)
    )


def _from_highest_one(array: Array, bits: int) -> Array:
    for step in range((bits - 1).bit_length()):
        array = array | array >> (1 << step)
    return array


@elementwise("llvm.ctpop")
def _population(run: Run, op: Operation, a: Bits) -> Bits:
    return result_of(op, _ones_in(a.value), (a,))


@elementwise("llvm.ctlz", "llvm.cttz")
def _count_zeros(run: Run, op: Operation, a: Bits, zero_is_poison: Bits) -> Bits:
    bits, value = op.operand_types[0].scalar.bits, a.value
    zeros = cut(~_from_highest_one(value, bits) if op.name == "llvm.ctlz" else ~value & value - 1, bits)
    is_poison = (value == 0) & (zero_is_poison.value != 0)
    if a.undefined is not None and not op.program.is_ir:  # bits past the first one do not matter
        read = zeros >> 1 | 1 << bits - 1 if op.name == "llvm.ctlz" else zeros << 1 | 1
        is_poison, a = is_poison | (a.undefined & read != 0), Bits(value)
    return poisoned(result_of(op, _ones_in(zeros), (a,)), is_poison, op.type.scalar.bits)


@elementwise("llvm.bswap", "llvm.bitreverse")
def _reverse(run: Run, op: Operation, a: Bits) -> Bits:
    bits = op.type.scalar.bits
    bytes_ = (8,) * -(-bits // 8)

    def reverse(array: Array) -> Array:
        parts = repacked([Bits(array)], (bits,), bytes_)[::-1]
        if op.name == "llvm.bitreverse":
            parts = [Bits(bit_fields.reverse(part.value)) for part in parts]
        return repacked(parts, bytes_, (sum(bytes_),))[0].value >> sum(bytes_) - bits

    return result_of(op, reverse(a.value), (a,), lambda: reverse(a.undefined_bits))


@elementwise("llvm.fshl", "llvm.fshr")
def _funnel_shift(run: Run, op: Operation, high: Bits, low: Bits, by: Bits) -> Bits:
    bits = op.type.scalar.bits
    count = by.value % bits
    left = count if op.name == "llvm.fshl" else bits - count

    def funnel(upper: Array, lower: Array) -> Array:
        mixed = shift("shl", upper, left % bits, bits) | shift("lshr", lower, (bits - left) % bits, bits)
        return np.where(count == 0, upper if op.name == "llvm.fshl" else lower, mixed)

    result = result_of(
        op,
        funnel(high.value, low.value),
        (high, low),
        lambda: funnel(high.undefined_bits, low.undefined_bits),
    )
    takes_low_bits = not op.program.is_ir and bits.bit_count() == 1
    return poisoned(result, by.undefined_bits & bits - 1 != 0 if takes_low_bits else by.is_undefined, bits)


@operation(r"llvm\.[su](add|sub|mul)\.with\.overflow")
def _with_overflow(run: Run, op: Operation, first: Value, second: Value) -> Value:
    bits, name, is_signed = op.operand_types[0].scalar.bits, _word(op)[1:], _word(op)[0] == "s"
    results, flags = [], []
    for a, b in zip(first, second, strict=True):
        results.append(result_of(op, getattr(operator, name)(a.value, b.value), (a, b), bits=bits))
        wraps = overflows(name, a.value, b.value, bits, is_signed=is_signed)
        flags.append(result_of(op, wraps, (a, b), bits=op.type.members[1].scalar.bits))
    return results + flags


@elementwise(r"llvm\.[su](add|sub|shl)\.sat")
def _saturating(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    bits, name, is_signed = op.type.scalar.bits, _word(op)[1:], _word(op)[0] == "s"
    if name == "shl":
        value = shift("shl", a.value, b.value % bits, bits)
        wraps = shift("ashr" if is_signed else "lshr", value, b.value % bits, bits) != a.value
    else:
        value = getattr(operator, name)(a.value, b.value)
        wraps = overflows(name, a.value, b.value, bits, is_signed=is_signed)
    low, high = (np.array(end % (1 << bits), a.value.dtype) for end in limits(bits, is_signed=is_signed))
    limit = np.where(is_negative(a.value, bits) if is_signed else name == "sub", low, high)
    result = result_of(op, np.where(wraps, limit, value), (a, b))
    return poisoned(result, b.value >= bits, bits) if name == "shl" else result


@elementwise(r"llvm\.[su]mul\.fix(\.sat)?")
def _fixed_point_product(run: Run, op: Operation, a: Bits, b: Bits, scale: Bits) -> Bits:
    """It may round either way, and overflow is undefined."""
    bits, is_signed = op.type.scalar.bits, _word(op)[0] == "s"
    product = exact(a.value, bits, is_signed=is_signed) * exact(b.value, bits, is_signed=is_signed)
    whole, (low, high) = product >> op.immediate(2), limits(bits, is_signed=is_signed)
    is_open = whole << op.immediate(2) != product
    if not op.name.endswith(".sat"):
        is_open = is_open | (whole < low) | (whole > high)
    return poisoned(result_of(op, np.clip(whole, low, high), (a, b)), is_open, bits)


@operation(r"llvm\.vector\.reduce\.(add|mul|and|or|xor|[su]min|[su]max)")
def _reduce(run: Run, op: Operation, vector: Value) -> Value:
    name = op.name.rpartition(".")[2]
    step = Operation("llvm." * (len(name) == 4) + name, op.type, (op.type, op.type), op.program)
    handler = handler_of(step.name)
    return reduce(lambda total, each: handler(run, step, total, [each]) or total, vector[1:], vector[:1])
