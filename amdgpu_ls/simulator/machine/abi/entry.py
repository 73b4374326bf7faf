"""Fills the registers and the stack with which a function starts."""

import numpy as np

from amdgpu_ls.isa.address_spaces import GLOBAL, PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, bit_or, constant, shifted
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.function_info import SpecialInput
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.simulator.conventions import (
    FRAME_POINTER,
    RETURN_ADDRESS,
    STACK_POINTER,
    Location,
    Passing,
    to_registers,
)
from amdgpu_ls.simulator.dispatch import KERNARG, memory_type, os_of
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.machine.abi.interface import Interface, machine_function
from amdgpu_ls.simulator.machine.abi.liveness import live_ins
from amdgpu_ls.simulator.machine.abi.stack import STACK_ALIGNMENT, stack_scale, stack_slot
from amdgpu_ls.simulator.machine.abi.symbols import PROGRAM_COUNTER
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.addresses import SCRATCH_DESCRIPTOR
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.signature import Signature
from amdgpu_ls.simulator.types import aligned
from amdgpu_ls.simulator.values import Value

CALLER = PROGRAM_COUNTER + 0x1_0000
"""Where the function that is run returns to."""
RESULT_ADDRESS = 0x100
"""In the caller's stack, of a result that does not fit the registers."""
_HIGH_HALF = 2
_NO_CLUSTERS = "0,0,0"
_SCRATCH_WORDS = [*map(constant, SCRATCH_DESCRIPTOR)]


def enter(waves: Waves, program: Program, source: Program, interface: Interface) -> None:
    """What the launch says of a register wins."""
    function, signature = machine_function(program), interface.signature
    clusters = signature.attributes.get("amdgpu-cluster-dims", _NO_CLUSTERS) if signature else _NO_CLUSTERS
    if clusters != _NO_CLUSTERS and "$ttmp6" in live_ins(function):
        raise UnsupportedError("a workgroup's place in its cluster is not simulated")
    for name, place in interface.inputs.items():
        _give_special(waves, function, name, place)
    if interface.has_caller:
        # No more aligned than it must be, so that a frame which needs more has to see to that.
        top = aligned(RESULT_ADDRESS + (signature.result.size if signature else 0), 0x100) + STACK_ALIGNMENT
        waves.registers[STACK_POINTER] = constant(top * stack_scale(function))
        waves.registers[FRAME_POINTER] = constant(0)
        waves.registers.update(zip(RETURN_ADDRESS, map(constant, (CALLER, CALLER >> 32)), strict=True))
    if signature and interface.passing:
        _give_arguments(waves, source, signature, interface.passing)
    waves.registers.update(waves.launch.registers)
    # Until there is a prologue to fill them, the reserved registers simply hold the descriptor.
    for (name, _), word in zip(function.info.scratch_rsrc or (), _SCRATCH_WORDS, strict=False):
        waves.registers.setdefault(name, word)
    # A test's kernel may spill through a stack pointer that nothing sets.
    for name, _ in () if source.is_ir else machine_function(source).info.stack_pointer or ():
        waves.registers.setdefault(name, constant(0))
    if not interface.has_caller and not function.virtual_registers:
        _offer_scratch_descriptor(waves, program, interface)


def _give_special(waves: Waves, function: MachineFunction, name: str, place: SpecialInput) -> None:
    words = _special_value(waves, function, name, len(place.registers))
    for (register, halves), word in zip(place.registers, words or (), strict=False):
        placed = shifted(word, place.shift + 16 * (halves == _HIGH_HALF))
        is_shared = register in waves.registers and name.startswith("work")
        waves.registers[register] = bit_or(waves.registers[register], placed) if is_shared else placed


def _special_value(waves: Waves, function: MachineFunction, name: str, count: int) -> list[Bits] | None:
    if name == "private_segment_buffer":
        return _SCRATCH_WORDS
    if name in ("private_segment_wavefront_offset", "flat_scratch_init"):
        return [constant(0)] * count
    if name == "kernarg_preload":
        waves.dispatch.address_of("kernarg_segment_ptr")
        stated = function.info.kernarg_preload_offset
        address = constant(KERNARG + (waves.dispatch.layout.start if stated is None else stated), np.uint64)
        words = waves.memory.space(GLOBAL).read(address.value, 4 * count, waves.launch.lanes)
        return [Bits(each) for each in words.value]
    return waves.dispatch.value_of(name)


def _give_arguments(waves: Waves, source: Program, signature: Signature, passing: Passing) -> None:
    target, lanes = waves.frame.function.target, waves.launch.lanes
    if passing.result_pointer is not None:
        _put(waves, passing.result_pointer, constant(RESULT_ADDRESS))
    for parameter, places, value in zip(
        signature.parameters, passing.arguments, waves.launch.arguments, strict=True
    ):
        if "byval" in parameter.attributes and isinstance(offset := places[0], int):
            size = memory_type(source, parameter).size
            if size:
                words = waves.memory.load(Pointer(PRIVATE, value[0]), size, lanes)
                waves.memory.store(stack_slot(waves, offset), words, size, lanes)
        elif places:
            junk = waves.junk(
                f"%{parameter.name}", is_scalar=_is_uniform(value) and "inreg" in parameter.attributes
            )
            for place, word in zip(
                places, to_registers(value, parameter.type, parameter.attributes, target, junk), strict=True
            ):
                _put(waves, place, word)


def _is_uniform(value: Value) -> bool:
    return all(each.value.shape[1] == 1 for each in value)


def _put(waves: Waves, place: Location, word: Bits) -> None:
    if isinstance(place, int):
        waves.memory.store(stack_slot(waves, place), [word], 4, waves.launch.lanes)
    else:
        waves.registers[place] = word


def _offer_scratch_descriptor(waves: Waves, program: Program, interface: Interface) -> None:
    """PAL's entry points load it from a table whose address ends in an SGPR."""
    function = machine_function(program)
    is_bare_shader = interface.signature is None and not function.kernel and not function.names_all_operands
    if is_bare_shader and function.info.scratch_bytes and not function.target.has("architected-flat-scratch"):
        raise UnsupportedError("without its IR, it is not known which SGPRs lead to the shader's stack")
    if os_of(program) != "amdpal" or interface.signature is None or function.info.scratch_bytes == 0:
        return
    stated = interface.signature.attributes.get("amdgpu-git-ptr-high", "")
    high = int(stated, 0) if stated.isalnum() and stated[0].isdigit() else PROGRAM_COUNTER >> 32
    is_merged = interface.signature.calling_convention in ("amdgpu_hs", "amdgpu_gs")
    (low,) = waves.read(register_operand("$sgpr8" if is_merged else "$sgpr0"), 1)
    table = (low.value & ~np.uint32(3)).astype(np.uint64) + np.uint64((high & 0xFFFFFFFF) << 32)
    waves.memory.space(GLOBAL).write(table, _SCRATCH_WORDS * 2, 32, np.ones((len(waves.is_alive), 1), bool))
