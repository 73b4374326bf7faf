"""`alloca`, and the intrinsics that save and restore the stack."""

import numpy as np

from amdgpu_ls.isa.address_spaces import (
    PRIVATE,
)
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.memory.variables import Variable
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.values import Value, cut, literal, undefined

_SAVED = "the saved stack pointer"
_MOST_DYNAMIC_BYTES = 1 << 12


@operation("alloca", only_ir=True)
def _alloca(run: IrRun, op: Operation, *given: Value) -> Value:
    count = given[0] if given else [literal(1, 32)]
    assert op.instruction
    if op.type.address_space != PRIVATE:
        raise UnsupportedError("an `alloca` is not in the private address space")
    sizes = np.minimum(cut(count[0].value, 64), OWN_BYTES).astype(np.int64) * min(
        op.element_type.size, OWN_BYTES
    )
    is_static = all(each is not None for each in op.constants)
    if not is_static:
        is_large = run.exec & ((sizes > _MOST_DYNAMIC_BYTES) | count[0].is_undefined)
        run.discard(np.asarray(is_large.any(axis=1)), "an `alloca` is too large")
    size = int(sizes[0, 0]) if is_static else _MOST_DYNAMIC_BYTES
    # One in the entry block is gone when its call returns, so each call at that depth may have its place.
    is_in_entry = (
        not op.instruction.block.predecessors and op.instruction.block is run.frame.code.function.blocks[0]
    )
    key = (op, run.frame.depth) if is_static and is_in_entry else object()
    variables = run.memory.variables
    if variable := variables.by_key.get(key):
        if size:
            where = Pointer(PRIVATE, literal(variable.start, 32))
            run.memory.store(where, [undefined(32)] * -(-size // 4), size, run.exec)
    else:
        start = variables.next_address(PRIVATE, size, op.alignment or op.element_type.alignment)
        variable = Variable(f"%{op.instruction.name}", PRIVATE, start, size, None if is_static else sizes)
        variables.add(key, variable)
        run.memory.reserve(PRIVATE, 0, OWN_BYTES)
    return [literal(variable.start, 32)]


@operation("llvm.stacksave")
def _stack_save(run: Run, op: Operation) -> Value:
    variables = run.memory.variables
    if not (mark := variables.by_key.get(_SAVED)):
        mark = Variable(_SAVED, PRIVATE, variables.next_address(PRIVATE, 0, 4), 0)
        variables.add(_SAVED, mark)
    return [literal(mark.start, op.type.bits)]


@operation("llvm.stackrestore")
def _stack_restore(run: Run, op: Operation, saved: Value) -> None:
    """It frees nothing, as no address is given out twice."""
    mark = run.memory.variables.by_key.get(_SAVED)
    is_foreign = saved[0].is_undefined | (saved[0].value != mark.start if mark else True)
    run.undefined_behaviour(run.exec & is_foreign, "the stack is restored to what was never saved")
