"""The intrinsics that read and write MODE and the other hardware registers."""

from amdgpu_ls.isa.semantics.bits import Bits, all_ones, computed_from
from amdgpu_ls.simulator.hardware_registers import ROUNDING, get_register, set_register
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise, operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value


@elementwise("llvm.amdgcn.s.getreg")
def _get(run: Run, op: Operation, _: Bits) -> Bits:
    return get_register(run, op.immediate(0))


@operation("llvm.amdgcn.s.setreg")
def _set(run: Run, op: Operation, _: Value, value: Value) -> None:
    set_register(run, op.immediate(0), value[0])


@operation("llvm.get.rounding")
def _get_rounding(run: Run, op: Operation) -> Value:
    """Undefined where the two modes differ, as C has no number for that."""
    fields = get_register(run, ROUNDING)
    number = computed_from(fields.value + 1 & 3, [fields])
    return [Bits(number.value, number.undefined_bits | all_ones(fields.value & 3 != fields.value >> 2))]


@operation("llvm.set.rounding")
def _set_rounding(run: Run, op: Operation, value: Value) -> None:
    number = value[0]
    run.undefined_behaviour((number.value > 3) & run.exec, "it sets a rounding mode that C has no number for")
    set_register(run, ROUNDING, computed_from((number.value - 1 & 3) * 5, [number]))
