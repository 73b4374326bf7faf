"""Choosing between values, and taking vectors and aggregates apart and putting them together."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array, Bits, Flags
from amdgpu_ls.simulator.floats.fast_math import passed_on
from amdgpu_ls.simulator.ir.arithmetic import poisoned
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, chosen, literal, undefined


@operation("select")
def _select(run: Run, op: Operation, conditions: Value, if_true: Value, if_false: Value) -> Value:
    conditions = conditions if len(conditions) > 1 else [*conditions] * len(if_true)
    results = []
    for condition, a, b, bits in zip(conditions, if_true, if_false, op.type.widths, strict=True):
        result = passed_on(run, op, chosen(condition.value & 1 != 0, a, b))
        is_sure = condition.undefined is None
        results.append(result if is_sure else poisoned(result, condition.undefined_bits & 1 != 0, bits))
    return results


def _is_outside(index: Bits, count: int) -> Flags:
    return index.is_undefined | (index.value >= count)


def _indices(index: Array, count: int) -> list[int]:
    found = [index.item()] if index.size == 1 else np.unique(index).tolist()
    return [each for each in found if each < count]


@operation("extractelement")
def _extract_element(run: Run, op: Operation, vector: Value, indices: Value) -> Value:
    (index,), first = indices, op.constants[1]
    if first is not None and first < len(vector):
        return vector[first : first + 1]
    result = vector[0]
    for each in _indices(index.value, len(vector)):
        result = chosen(index.value == each, vector[each], result)
    return [poisoned(result, _is_outside(index, len(vector)), op.type.bits)]


@operation("insertelement")
def _insert_element(run: Run, op: Operation, vector: Value, element: Value, indices: Value) -> Value:
    (index,), first, result = indices, op.constants[2], list(vector)
    if first is not None and first < len(vector):
        result[first] = element[0]
        return result
    for each in _indices(index.value, len(vector)):
        result[each] = chosen(index.value == each, element[0], vector[each])
    is_poison = _is_outside(index, len(vector))
    return [poisoned(each, is_poison, op.type.scalar.bits) for each in result]


@operation("shufflevector")
def _shuffle(run: Run, op: Operation, first: Value, second: Value, mask: Value) -> Value:
    both, hole = [*first, *second], undefined(op.type.scalar.bits)
    places = [len(both) if each.undefined is not None else each.value.item(0) for each in mask]
    return [both[place] if place < len(both) else hole for place in places]


def _member(op: Operation) -> slice:
    assert op.instruction
    type_, start = op.operand_types[0], 0
    for index in op.instruction.form.indices:
        if not type_.is_aggregate or index >= type_.count:
            raise UnsupportedError(f"`{type_.text}` has no member {index}")
        start, type_ = start + type_.first_scalar_of(index), type_.member(index)
    return slice(start, start + len(type_.scalars))


@operation("extractvalue", only_ir=True)
def _extract_value(run: Run, op: Operation, aggregate: Value) -> Value:
    return aggregate[_member(op)]


@operation("insertvalue", only_ir=True)
def _insert_value(run: Run, op: Operation, aggregate: Value, member: Value) -> Value:
    result = list(aggregate)
    result[_member(op)] = member
    return result


@operation("llvm.vector.extract")
def _extract_vector(run: Run, op: Operation, vector: Value, _: Value) -> Value:
    return vector[op.immediate(1) :][: op.type.count]


@operation("llvm.vector.insert")
def _insert_vector(run: Run, op: Operation, vector: Value, part: Value, _: Value) -> Value:
    return [*vector[: op.immediate(2)], *part, *vector[op.immediate(2) + len(part) :]]


@operation("llvm.vector.reverse")
def _reverse(run: Run, op: Operation, vector: Value) -> Value:
    return vector[::-1]


@operation("llvm.stepvector")
def _steps(run: Run, op: Operation) -> Value:
    return [literal(index, bits) for index, bits in enumerate(op.type.widths)]


@operation(r"llvm\.vector\.interleave\d")
def _interleave(run: Run, op: Operation, *vectors: Value) -> Value:
    return [scalar for row in zip(*vectors, strict=True) for scalar in row]


@operation(r"llvm\.vector\.deinterleave\d")
def _deinterleave(run: Run, op: Operation, vector: Value) -> Value:
    return [scalar for first in range(op.type.count) for scalar in vector[first :: op.type.count]]
