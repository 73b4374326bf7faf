"""Integer instructions."""

from amdgpu_ls.isa.semantics.bits import Bits, computed_from
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import elementwise
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import cut


@elementwise("xor")
def _xor(run: Run, op: Operation, a: Bits, b: Bits) -> Bits:
    return computed_from(cut(a.value ^ b.value, op.type.scalar.bits), (a, b))
