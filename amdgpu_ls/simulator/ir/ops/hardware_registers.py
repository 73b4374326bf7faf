"""The intrinsics that read and write MODE and the other hardware registers."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, bit_and, computed_from, constant, halves, joined
from amdgpu_ls.simulator.hardware_registers import MODE, ROUNDING, field_of, get_register, set_register
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value

# C's FLT_ROUNDS counts from "toward zero". AMDGPU's own numbers, for two modes that differ, start at 8.
_FIELDS = {(each + 1) % 4: each * 5 for each in range(4)}
_MIXED = [single | double << 2 for single in range(4) for double in range(4) if single != double]
_FIELDS |= enumerate(_MIXED, 8)
_FIELDS_OF_NUMBER = np.array([_FIELDS.get(each, 0) for each in range(20)], np.uint32)
_NUMBER_OF_FIELDS = np.array(sorted(_FIELDS, key=_FIELDS.__getitem__), np.uint32)
_ENVIRONMENT, _EXCEPTIONS = field_of(MODE, 0, 23), field_of(3, 0, 5)
_FLOAT_MODE = constant(0x7F3FF)
"""The rounding and denormal modes, the two mode bits and the enables of exceptions."""


@elementwise("llvm.amdgcn.s.getreg")
def _get(run: Run, op: Operation, _: Bits) -> Bits:
    return get_register(run, op.immediate(0))


@operation("llvm.amdgcn.s.setreg")
def _set(run: Run, op: Operation, _: Value, value: Value) -> None:
    set_register(run, op.immediate(0), value[0])


@operation("llvm.get.rounding")
def _get_rounding(run: Run, op: Operation) -> Value:
    return [Bits(_NUMBER_OF_FIELDS.take(get_register(run, ROUNDING).value))]


@operation("llvm.set.rounding")
def _set_rounding(run: Run, op: Operation, value: Value) -> None:
    (number,) = value
    run.undefined_behaviour(~np.isin(number.value, list(_FIELDS)) & run.exec, "it sets no rounding mode")
    set_register(run, ROUNDING, computed_from(_FIELDS_OF_NUMBER.take(number.value, mode="clip"), value))


@operation("llvm.get.fpmode")
def _get_mode(run: Run, op: Operation) -> Value:
    return [bit_and(get_register(run, _ENVIRONMENT), _FLOAT_MODE)]


@operation("llvm.get.fpenv")
def _get_environment(run: Run, op: Operation) -> Value:
    return [joined(get_register(run, _ENVIRONMENT), get_register(run, _EXCEPTIONS))]


@operation("llvm.set.fpenv")
def _set_environment(run: Run, op: Operation, value: Value) -> None:
    set_register(run, _ENVIRONMENT, halves(value[0])[0])
