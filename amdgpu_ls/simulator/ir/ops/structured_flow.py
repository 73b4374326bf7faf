"""The intrinsics of `si-annotate-control-flow`, as seen by one lane. The CFG still says where it goes."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, Flags, mask_of
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.types import Type
from amdgpu_ls.simulator.values import Value, from_words


def _mask(lanes: Flags, run: Run, type_: Type) -> Bits:
    return from_words(mask_of(Bits(lanes), run.exec), type_)[0]


def _own_bit(run: Run, mask: Value) -> Flags:
    return (mask[0].value >> run.launch.lane & 1).astype(bool)


@operation("llvm.amdgcn.if", "llvm.amdgcn.else", only_ir=True)
def _if_or_else(run: Run, op: Operation, value: Value) -> Value:
    """The mask has the lanes that stay out."""
    enters = value[0] if op.name == "llvm.amdgcn.if" else Bits(_own_bit(run, value).view(np.uint8))
    return [enters, _mask(enters.value == 0, run, op.type.members[1])]


@operation("llvm.amdgcn.if.break", only_ir=True)
def _if_break(run: Run, op: Operation, condition: Value, mask: Value) -> Value:
    return [Bits(mask[0].value | _mask(condition[0].value != 0, run, op.type).value)]


@operation("llvm.amdgcn.loop", only_ir=True)
def _loop(run: Run, op: Operation, mask: Value) -> Value:
    return [Bits(_own_bit(run, mask).view(np.uint8))]


@operation("llvm.amdgcn.end.cf", only_ir=True)
def _end(run: Run, op: Operation, mask: Value) -> None:
    pass
