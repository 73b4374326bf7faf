"""What a function takes: the arguments of a signature, or else some registers."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa import address_spaces
from amdgpu_ls.isa.target import make_target
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.function_info import SpecialInput, architected_sgprs, sgprs_in_turn
from amdgpu_ls.machine.kernel import KernelArgument
from amdgpu_ls.machine.registers import physical
from amdgpu_ls.memo import analysis, keyed_analysis
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.conventions import (
    CHAIN,
    FRAME_POINTER,
    RETURN_ADDRESS,
    STACK_POINTER,
    Passing,
    callee_saved,
    passing_of,
)
from amdgpu_ls.simulator.dispatch import STATED_OFFSET, memory_type, os_of
from amdgpu_ls.simulator.machine.abi.liveness import kept_operands, live_ins
from amdgpu_ls.simulator.machine.abi.pixel_inputs import pixel_shader_passing
from amdgpu_ls.simulator.machine.abi.special_inputs import (
    Inputs,
    has_flat_scratch,
    reserved_in_callee,
    special_inputs,
)
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Parameter, Signature

_ID_INTRINSIC = re.compile(r"llvm\.amdgcn\.(work(?:item|group)\.id\.[xyz])")
_SCRATCH_RSRC = SpecialInput(physical("$sgpr0_sgpr1_sgpr2_sgpr3"))
_SPACES = {
    "global": address_spaces.GLOBAL,
    "constant": address_spaces.CONSTANT,
    "generic": address_spaces.FLAT,
}


class Interface(NamedTuple):
    signature: Signature | None
    inputs: Inputs
    passing: Passing | None
    """None for a kernel, and with no signature."""
    has_caller: bool
    """Whether it is given a stack pointer and a return address."""

    @property
    def registers(self) -> set[str]:
        """All that it fills."""
        filled = {name for each in self.inputs.values() for name, _ in each.registers}
        if self.passing:
            filled |= self.passing.registers
        return filled | ({STACK_POINTER, FRAME_POINTER, *RETURN_ADDRESS} if self.has_caller else set())


def machine_function(program: Program) -> MachineFunction:
    function = program.context.function
    if not isinstance(function, MachineFunction):
        raise UnsupportedError(f"`@{program.name}` is not machine code")
    return function.with_asm_comments() if function.with_asm_comments else function


@analysis
def signature_of(program: Program) -> Signature | None:
    """None where there is none, or where MIR has only a stub for its IR."""
    if program.is_ir:
        return program.signature
    function = machine_function(program)
    if (signature := program.signature) is None:
        listed = function.kernel.arguments if function.kernel else None
        return None if listed is None else _signature_from(listed)
    if not function.names_all_operands:
        return signature
    exits = [each for each in function.instructions if each.opcode.is_return and not each.opcode.is_call]
    if not signature.result.scalars and any(map(kept_operands, exits)):
        return None
    try:
        filled = _with_signature(program, signature, program).registers
    except UnsupportedError:
        return None
    scratch = {name for name, _ in function.info.scratch_rsrc or ()}
    # Where the workgroup's ids are architected, a caller still hands on the SGPRs that had them.
    if function.is_from_llc and any(each.opcode.is_call for each in function.instructions):
        filled |= {name for each in function.info.inputs.values() for name, _ in each.registers}
    # Once registers are allocated, a real function also reads those that it saves.
    values = program.image.module.locals_of(program.name)
    is_real = function.is_from_llc and not function.virtual_registers and bool(values and values.values)
    saved = (
        callee_saved(signature.calling_convention, function.target) if function.is_from_llc else frozenset()
    )
    return (
        signature
        if is_real or set(live_ins(function)) <= filled | scratch | saved | {STACK_POINTER}
        else None
    )


def input_registers(program: Program) -> list[str]:
    """Of a function with no signature, those that a launch must fill."""
    filled = interface_of(program, program).registers
    if "S_SETPC_B64_return" not in machine_function(program).opcodes:
        filled -= {*RETURN_ADDRESS}
    return [name for name in live_ins(machine_function(program)) if name not in filled]


@keyed_analysis
def interface_of(program: Program, source: Program) -> Interface:
    """Both sides of a comparison take what the source does."""
    signature = signature_of(source)
    return _with_signature(program, signature, source) if signature else _without_signature(program, source)


def callee_passing(program: Program, signature: Signature, declarer: Program, version: int = 0) -> Passing:
    target = program.context.target
    target = make_target(target.arch, target.cpu, target.mattr, version or target.llvm_version)
    byval = {
        n: memory_type(declarer, each)
        for n, each in enumerate(signature.parameters)
        if "byval" in each.attributes
    }
    return passing_of(signature, target, reserved_in_callee(signature, target), byval=byval)


def _with_signature(program: Program, signature: Signature, source: Program) -> Interface:
    function = machine_function(program)
    inputs = special_inputs(function, signature, os_of(program))
    if signature.is_kernel:
        return Interface(signature, inputs, None, has_caller=False)
    if signature.is_shader:
        taken = (
            {name for name, _ in inputs["implicit_buffer_ptr"].registers}
            if "implicit_buffer_ptr" in inputs
            else set()
        )
        if signature.calling_convention == "amdgpu_ps":
            passing = pixel_shader_passing(function, signature, taken, source)
        else:
            passing = passing_of(signature, function.target, taken)
        used = taken | passing.registers
        first_free = sum(name.startswith("$sgpr") for name in used)
        offset = sgprs_in_turn({"private_segment_wavefront_offset": 1}, first_free)
        inputs = {name: SpecialInput(at) for name, at in offset.items()} | inputs
        return Interface(signature, inputs, passing, has_caller=False)
    if has_flat_scratch(function.target):
        inputs.pop("private_segment_buffer", None)
    elif signature.calling_convention in CHAIN:
        inputs["private_segment_buffer"] = SpecialInput(physical("$sgpr48_sgpr49_sgpr50_sgpr51"))
    else:
        inputs["private_segment_buffer"] = _SCRATCH_RSRC
    has_caller = signature.calling_convention not in CHAIN
    return Interface(signature, inputs, _own_passing(program, signature, source), has_caller)


def _own_passing(program: Program, signature: Signature, source: Program) -> Passing:
    """`inreg` arguments have moved between LLVMs. Where it is open which made the code, its reads tell."""
    function, likeliest = machine_function(program), callee_passing(program, signature, source)
    has_inreg = any("inreg" in each.attributes for each in signature.parameters)
    if not has_inreg or any(each.opcode.is_call for each in function.instructions):
        return likeliest
    passings = [likeliest]
    for version in sorted(program.context.written_for):
        with suppress(UnsupportedError):
            passings.append(callee_passing(program, signature, source, version))
    best = max(passings, key=lambda each: len(each.registers.intersection(live_ins(function))))
    if best is not likeliest and not best.registers.issubset(live_ins(function)):
        raise UnsupportedError("where its `inreg` arguments are depends on the LLVM that made it")
    return best


def _without_signature(program: Program, source: Program) -> Interface:
    """llc prints special inputs even for MIR that stated none, so only assembly's own are believed."""
    function, original = machine_function(program), machine_function(source)
    stated = (original if function.names_all_operands else function).info
    inputs = (
        dict(stated.inputs)
        if function.kernel or stated.unnamed_user_sgprs is not None or original.is_entry_function
        else {}
    )
    if "G_INTRINSIC" in original.opcodes:
        inputs = _asked_for(original) | inputs
    info = original.info
    is_entry = original.is_entry_function or bool(source.signature and source.signature.is_entry)
    is_callable = not original.opcodes.isdisjoint(("S_SETPC_B64_return", "SI_RETURN"))
    # A test may take the stack pointer for just another register.
    reads_pointer = STACK_POINTER in live_ins(original)
    has_stack = bool(info.stack_objects) or (reads_pointer and (is_callable or bool(info.stack_pointer)))
    # One compilation may spill where the other does not.
    has_stack |= is_callable and not function.names_all_operands and STACK_POINTER in live_ins(function)
    if has_stack and not has_flat_scratch(function.target) and not function.kernel:
        rsrc = info.scratch_rsrc
        inputs.setdefault(
            "private_segment_buffer", SpecialInput(rsrc) if rsrc and len(rsrc) == 4 else _SCRATCH_RSRC
        )
    may_spill = original.names_all_operands and not reads_pointer
    return Interface(None, inputs, None, (has_stack or is_callable or may_spill) and not is_entry)


def _asked_for(function: MachineFunction) -> Inputs:
    """Legalizing turns such an intrinsic into a copy of its input, or into nothing if there is none."""
    stated, taken = function.info.inputs, live_ins(function)
    for found in filter(None, (_ID_INTRINSIC.search(each.text) for each in function.operands)):
        if (name := found[1].replace(".", "_")) not in {*stated, *architected_sgprs(function.target)}:
            raise UnsupportedError(f"its `argumentInfo` has no place for `{name}`")
    return {name: each for name, each in stated.items() if each.registers[0][0] not in taken}


@lru_cache(maxsize=256)
def _signature_from(arguments: tuple[KernelArgument, ...]) -> Signature:
    explicit = [each for each in arguments if not each.kind.startswith("hidden_") and each.size > 0]
    parameters = [
        Parameter(
            each.name or str(index),
            _type_of(each),
            {STATED_OFFSET: str(each.offset)} | ({"noalias": ""} if each.is_noalias else {}),
        )
        for index, each in enumerate(explicit)
    ]
    return Signature("amdgpu_kernel", tuple(parameters), types.VOID, {}, {})


def _type_of(argument: KernelArgument) -> types.Type:
    if argument.kind == "global_buffer" and argument.size == 8:
        return types.pointer(_SPACES.get(argument.address_space, address_spaces.GLOBAL))
    if argument.kind == "dynamic_shared_pointer" and argument.size == 4:
        return types.pointer(address_spaces.LDS)
    if argument.size in (1, 2, 4, 8):
        return types.integer(8 * argument.size)
    unit = 1 if argument.size % 4 else 4
    return types.array(argument.size // unit, types.integer(8 * unit))
