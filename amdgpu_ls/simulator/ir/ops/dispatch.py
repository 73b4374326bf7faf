"""Ids, sizes, and the pointers to what the runtime provides."""

import numpy as np

from amdgpu_ls.isa.semantics.bits import Bits, constant
from amdgpu_ls.machine.function_info import AXES
from amdgpu_ls.simulator.dispatch import block_counts
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.run import Run
from amdgpu_ls.simulator.values import Value, from_words, poison


@operation(
    r"llvm\.amdgcn\.work(item|group)\.id\.[xyz]",
    r"llvm\.amdgcn\.(dispatch\.(id|ptr)|lds\.kernel\.id|(queue|implicitarg|kernarg\.segment|implicit\.buffer)\.ptr)",
)
def _special_input(run: Run, op: Operation) -> Value:
    """It is undefined in a function that is not given it, or that says that it does not need it."""
    name = op.name.removeprefix("llvm.amdgcn.").replace(".", "_")
    words = run.dispatch.value_of(name) if run.dispatch.is_given(name, op.program) else None
    return from_words(words, op.type) if words else poison(op.type)


@operation(r"llvm\.r600\.read\.(local\.size|global\.size|ngroups)\.[xyz]")
def _grid(run: Run, op: Operation) -> Value:
    """Only a kernel with no OS has these, before its arguments."""
    if not run.dispatch.layout.start or not run.dispatch.is_given("kernarg_segment_ptr", op.program):
        return poison(op.type)
    axis = AXES.index(op.name[-1])
    size, count = run.launch.workgroup_size[axis], block_counts(run.launch)[axis]
    value = size if "local" in op.name else count if "ngroups" in op.name else size * count
    return [Bits(value.astype(np.uint32))]


@operation("llvm.amdgcn.wavefrontsize")
def _wave_size(run: Run, op: Operation) -> Value:
    return [constant(run.launch.wave_size)]


@operation(r"llvm\.amdgcn\.(groupstaticsize|s\.getpc)", r"llvm\.(returnaddress|frameaddress)")
def _up_to_the_compiler(run: Run, op: Operation, *operands: Value) -> Value:
    run.leave_open(f"the result of `{op.name}` is up to the compiler")
    return poison(op.type)
