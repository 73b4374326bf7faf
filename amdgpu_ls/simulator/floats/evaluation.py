"""Runs a float operation in each wave's mode."""

from collections.abc import Sequence

from amdgpu_ls.isa.float_mode import FloatMode
from amdgpu_ls.isa.semantics.bits import Bits, all_ones, blend, computed_from
from amdgpu_ls.isa.semantics.floats.latitude import NO_LATITUDE, Latitude, with_latitude
from amdgpu_ls.isa.semantics.floats.operation import Operation, plan
from amdgpu_ls.simulator.run import Run


def evaluate(
    run: Run, operation: Operation, operands: Sequence[Bits], latitude: Latitude = NO_LATITUDE
) -> Bits:
    if assumption := operation.formula.assumption:
        run.assumptions.add(assumption)
    (first, _), *others = run.mode.modes
    result = _in_mode(run, first, operation, operands, latitude)
    for mode, waves in others:
        assert waves is not None
        own = _in_mode(run, mode, operation, operands, latitude)
        result = blend(all_ones(waves, own.value.dtype), own, result)
    return result


def _in_mode(
    run: Run, mode: FloatMode, operation: Operation, operands: Sequence[Bits], latitude: Latitude
) -> Bits:
    if not run.has_latitude:
        return computed_from(plan(operation, mode)(*[each.value for each in operands]), operands)
    if reason := latitude.reason:
        run.leave_open(reason)
    return with_latitude(plan(operation, mode, latitude.may_flush), operands, latitude)
