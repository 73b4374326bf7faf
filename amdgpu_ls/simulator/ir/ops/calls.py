"""Calls to functions in the file."""

from amdgpu_ls.simulator.ir.code import DEFINED_CALL
from amdgpu_ls.simulator.ir.execution import call
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.values import Value


@operation(DEFINED_CALL, only_ir=True)
def _call(run: IrRun, op: Operation, *arguments: Value) -> Value | None:
    callee = op.program.image.program(op.symbol)
    assert callee
    signature = callee.signature
    if not signature or (signature.result, *(each.type for each in signature.parameters)) != (
        op.type,
        *op.operand_types,
    ):
        raise UnsupportedError(f"`@{op.symbol}` is called with another type than it has")
    return call(run, callee, arguments)
