"""Calls to functions that are not in the file, and calls through pointers."""

from collections.abc import Sequence

import numpy as np

from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.call_sites import signature_at
from amdgpu_ls.simulator.conventions import CALLABLE, GFX, extended, is_extended
from amdgpu_ls.simulator.dispatch import memory_type
from amdgpu_ls.simulator.ir.execution import call
from amdgpu_ls.simulator.ir.operation import Operation
from amdgpu_ls.simulator.ir.registry import operation
from amdgpu_ls.simulator.ir.state import IrRun
from amdgpu_ls.simulator.memory.addresses import symbol_address
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.outside import call_unknown, if_uniform
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Parameter, Signature
from amdgpu_ls.simulator.values import Value, poison


@operation("call", only_ir=True)
def _call(run: IrRun, op: Operation, *operands: Value) -> Value:
    if op.symbol:
        return _call_outside(run, op, op.symbol, operands, ())
    *arguments, (address,) = operands
    run.undefined_behaviour(run.exec & (address.is_undefined | (address.value == 0)), "it calls no function")
    lanes = rest = run.exec
    result, names = poison(op.type), op.program.image.global_names
    for name in names if np.any(address.value >> 40 == symbol_address("") >> 40) else ():
        if (chosen := rest & (address.value == symbol_address(name))).any():
            run.run_only(chosen)
            result, rest = run.merged(_call_by_name(run, op, name, arguments), result), rest & ~chosen
    if rest.any():
        run.run_only(rest)
        result = run.merged(_call_outside(run, op, None, arguments, [address]), result)
    run.run_only(lanes & run.remaining & run.is_alive[:, None])
    return result


@analysis
def _signature(op: Operation) -> Signature:
    assert op.instruction
    return signature_at(op.program, op.instruction)


def _call_by_name(run: IrRun, op: Operation, name: str, arguments: list[Value]) -> Value:
    own, declared = _signature(op), op.program.image.signature(name)
    if not declared or any(
        [each.result, *(parameter.type for parameter in each.parameters)] != [op.type, *op.operand_types[:-1]]
        or (each.calling_convention == GFX) != (own.calling_convention == GFX)
        for each in (own, declared)
    ):
        run.discard(run.running, f"it calls `@{name}` with another type than that has")
        return poison(op.type)
    if callee := op.program.image.program(name):
        return call(run, callee, arguments) or ()
    return _call_outside(run, op, name, arguments, ())


def _call_outside(
    run: IrRun, op: Operation, name: str | None, arguments: Sequence[Value], address: Value
) -> Value:
    signature = _signature(op)
    if signature.calling_convention not in {*CALLABLE, GFX}:
        raise UnsupportedError(f"it calls a function of the convention `{signature.calling_convention}`")
    passed = [_passed(run, op, *pair) for pair in zip(signature.parameters, arguments, strict=True)]
    return call_unknown(run, name, signature, passed, address)


def _passed(run: IrRun, op: Operation, parameter: Parameter, value: Value) -> Value:
    if "byval" in parameter.attributes:
        size = memory_type(op.program, parameter).size
        return run.memory.load(Pointer(PRIVATE, value[0]), size, run.exec) if size else []
    if is_extended(parameter.type, parameter.attributes):
        value = [extended(value[0], parameter.type.bits, parameter.attributes) or value[0]]
    return [if_uniform(each, run.exec) for each in value] if "inreg" in parameter.attributes else value
