"""Runs a machine function from its first instruction to its last."""

from functools import partial

import numpy as np

from amdgpu_ls.isa.address_spaces import LDS, PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.simulator.dispatch import Dispatch
from amdgpu_ls.simulator.floats.attributes import starting_mode
from amdgpu_ls.simulator.launch import Launch
from amdgpu_ls.simulator.machine.abi.entry import enter
from amdgpu_ls.simulator.machine.abi.interface import (
    Interface,
    input_registers,
    interface_of,
    machine_function,
)
from amdgpu_ls.simulator.machine.abi.returning import observe_results
from amdgpu_ls.simulator.machine.abi.stack import own_frame, require_comparable_frames
from amdgpu_ls.simulator.machine.abi.state import LinkedWaves
from amdgpu_ls.simulator.machine.execution import call
from amdgpu_ls.simulator.machine.waves import Frame
from amdgpu_ls.simulator.memory.addresses import OWN_BYTES
from amdgpu_ls.simulator.mode import ModeRegister
from amdgpu_ls.simulator.noise import noise
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import UnsupportedError, Watcher


def run_machine(
    program: Program,
    launch: Launch,
    *,
    source: Program | None = None,
    compiled: Program | None = None,
    is_source: bool = False,
    watcher: Watcher | None = None,
) -> LinkedWaves:
    """`source` is what it is compared with, and says what it takes and gives. A source gets `compiled`.

    The event "return" has the scalars of the signature's result, or with no signature, registers.
    """
    source, function = source or program, machine_function(program)
    interface = interface_of(program, source)
    if not source.is_ir:
        require_comparable_frames(machine_function(source), function, has_signature=bool(interface.signature))
    waves = LinkedWaves(program, source, interface, launch, is_source=is_source, watcher=watcher)
    waves.mode = ModeRegister(function.info.float_mode or starting_mode(source))
    waves.dispatch = Dispatch(waves, program, interface.signature)
    waves.frame = Frame(function, np.zeros(len(launch.trial), int), depth=-1)
    waves.on_entry = partial(_given, launch, [] if interface.signature else input_registers(source))
    if interface.signature or interface.has_caller or function.kernel or function.names_all_operands:
        waves.memory.reserve(PRIVATE, 0, OWN_BYTES)
    waves.memory.is_lds_in_order = not function.names_all_operands
    waves.memory.reserve(LDS, 0, _own_lds(program, source, interface))
    like = machine_function(compiled) if compiled and not compiled.is_ir else None
    with np.errstate(all="ignore"):
        enter(waves, program, source, interface)
        waves.run_only(waves.is_alive)
        waves.registers_on_entry = {
            name: word for name, word in waves.registers.items() if isinstance(name, str)
        }
        with own_frame(waves, function, has_caller=interface.has_caller, like=like) as stack_objects:
            call(waves, function, waves.is_alive, program, stack_objects)
        if (at_end := waves.is_alive & (waves.frame.position >= 0)).any():
            waves.run_only(at_end)
            waves.at = function.instructions[-1] if function.instructions else None
            observe_results(waves, source, interface)
    return waves


def _own_lds(program: Program, source: Program, interface: Interface) -> int:
    """Its own size leaves out dynamic LDS, and that of a kernel which calls it."""
    function = machine_function(program)
    if not source.image.module.has_lds_variables:
        return function.info.lds_bytes or 0
    is_kernel = interface.signature is not None and interface.signature.is_kernel
    if not is_kernel and any("TRAP" in name for name in function.opcodes):
        raise UnsupportedError("LLVM makes it trap where it uses an LDS variable that no kernel allocates")
    return OWN_BYTES


def _given(launch: Launch, inputs: list[str], name: str) -> Bits | None:
    if name.startswith("$src_"):
        raise UnsupportedError(f"`{name}` has no semantics")
    if name not in inputs:
        return None
    lanes = launch.lane if name.startswith(("$vgpr", "$agpr")) else 0
    word = launch.fill(launch.seeds, noise(name, launch.wave_in_trial, lanes) << np.uint64(2))
    return Bits(word & 1 if name == "$scc" else word)
