"""What the ABI makes of the arguments and the results of the function that is run."""

import numpy as np

from amdgpu_ls.isa.address_spaces import CONSTANT, PRIVATE
from amdgpu_ls.isa.semantics.bits import NO_LANES, Bits, constant
from amdgpu_ls.simulator.conventions import extended, is_extended, scalar_results
from amdgpu_ls.simulator.dispatch import HIDDEN, KERNARG, Dispatch, memory_type
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.memory.variables import Variable
from amdgpu_ls.simulator.outside import if_uniform
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import Run, UnsupportedError
from amdgpu_ls.simulator.signature import Parameter
from amdgpu_ls.simulator.values import Value, from_words


def entry_arguments(run: Run, program: Program) -> list[Value]:
    """A kernel's `byref` arguments lie in the kernarg segment, as do the hidden ones that LLVM adds."""
    signature, arguments = program.signature, list(run.launch.arguments)
    run.dispatch = Dispatch(run, program, signature)
    if not signature or not signature.is_kernel:
        return arguments
    for index, (parameter, offset) in enumerate(
        zip(signature.parameters, run.dispatch.layout.offsets, strict=True)
    ):
        address = constant(KERNARG + offset, np.uint64)
        if "byref" in parameter.attributes and index < len(arguments):
            run.dispatch.address_of("kernarg_segment_ptr")
            arguments[index] = from_words(
                [constant(KERNARG + offset), constant(KERNARG >> 32)], parameter.type
            )
        elif HIDDEN in parameter.attributes and index == len(arguments):
            run.dispatch.address_of("implicitarg_ptr")
            words = run.memory.load(Pointer(CONSTANT, address), parameter.type.store_size, run.exec)
            arguments.append(from_words(words, parameter.type))
    return arguments


def own_copy(run: Run, program: Program, parameter: Parameter, pointer: Value, depth: int) -> Value:
    """Of what a `byval` argument points at. Each call at that depth has it in the same place."""
    type_, variables = memory_type(program, parameter), run.memory.variables
    if (key := (program, parameter.name, depth)) not in variables.by_key:
        start = variables.next_address(
            PRIVATE, type_.size, int(parameter.attributes.get("align") or type_.alignment)
        )
        variables.add(key, Variable(f"%{parameter.name}", PRIVATE, start, type_.size))
        run.memory.reserve(PRIVATE, 0, OWN_BYTES)
    copy = constant(variables.by_key[key].start)
    if parameter.type.address_space != PRIVATE:
        raise UnsupportedError("a `byval` argument is not in the private address space")
    if type_.size:
        words = run.memory.load(Pointer(PRIVATE, pointer[0]), type_.size, run.exec)
        run.memory.store(Pointer(PRIVATE, copy), words, type_.size, run.exec)
    return [copy]


def settle_results(run: Run, program: Program) -> None:
    """An extended result counts with all 32 bits. One in an SGPR must be the same in all lanes."""
    signature = program.signature
    returns = {index: event for index, event in enumerate(run.events) if event.kind == "return"}
    if not signature or not returns:
        return
    values = {index: list(event.values) for index, event in returns.items()}
    if is_extended(signature.result, signature.result_attributes):
        for each in values.values():
            each[0] = extended(each[0], signature.result.bits, signature.result_attributes) or each[0]
    for position, is_scalar in enumerate(
        scalar_results(signature, program.context.target) if signature.is_shader else ()
    ):
        if is_scalar:
            whole, lanes = values[min(values)][position], NO_LANES
            for index, event in returns.items():
                own = values[index][position]
                whole = Bits(
                    np.where(event.lanes, own.value, whole.value),
                    np.where(event.lanes, own.undefined_bits, whole.undefined_bits),
                )
                lanes = lanes | event.lanes
            for each in values.values():
                each[position] = if_uniform(whole, lanes)
    for index, event in returns.items():
        run.events[index] = event._replace(values=values[index])
