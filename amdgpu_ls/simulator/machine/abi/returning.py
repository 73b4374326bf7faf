"""What a function leaves for whatever started it: its results, and the registers that it must keep."""

from collections.abc import Iterator, Mapping

import numpy as np

from amdgpu_ls.isa.address_spaces import PRIVATE
from amdgpu_ls.isa.semantics.bits import Bits, Flags, constant
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import register_operand
from amdgpu_ls.simulator.conventions import GFX, callee_saved, from_registers, is_extended
from amdgpu_ls.simulator.inputs.notation import register_name
from amdgpu_ls.simulator.layout import from_memory
from amdgpu_ls.simulator.machine.abi.entry import CALLER, RESULT_ADDRESS
from amdgpu_ls.simulator.machine.abi.interface import Interface, machine_function
from amdgpu_ls.simulator.machine.abi.liveness import by_number, kept_operands
from amdgpu_ls.simulator.machine.abi.results import results_of
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.memory.pointers import Pointer
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import CLOBBER, WRONG_RETURN

_LOCAL_LINKAGE = frozenset({"internal", "private"})


def observe_results(waves: Waves, source: Program, interface: Interface) -> None:
    if values := _results(waves, source, interface):
        waves.observe("return", values, waves.exec)


def _results(waves: Waves, source: Program, interface: Interface) -> list[Bits]:
    signature, passing, target = interface.signature, interface.passing, waves.frame.function.target
    if signature is None:
        original = machine_function(source)
        if original.names_all_operands and waves.frame.function.names_all_operands:
            at = waves.at
            is_exit = isinstance(at, MachineInstr) and at.opcode.is_return
            operands = kept_operands(at) if isinstance(at, MachineInstr) and is_exit else []
        else:
            operands = [*map(register_operand, results_of(original).certain)]
        return [word for each in operands for word in waves.read(each)]
    if passing is None:
        return []
    if passing.result_pointer is not None:
        stored = Pointer(PRIVATE, constant(RESULT_ADDRESS))
        return from_memory(
            waves.memory.load(stored, signature.result.store_size, waves.exec), signature.result
        )
    words = [waves.read(register_operand(name), 1)[0] for name in passing.results]
    if is_extended(signature.result, signature.result_attributes):
        return words
    return from_registers(words, signature.result, target)


def observe_breaches(
    waves: Waves, source: Program, interface: Interface, on_entry: Mapping[str, Bits], address: list[Bits]
) -> None:
    """A caller relies on these, so to break one is to behave otherwise than the source."""
    signature, passing, function = interface.signature, interface.passing, waves.frame.function
    if not source.is_ir and (function.names_all_operands or machine_function(source).names_all_operands):
        return  # MIR may have this return long before its prologue
    if signature and passing:
        is_local = not _LOCAL_LINKAGE.isdisjoint(signature.result_attributes)
        saved = callee_saved(signature.calling_convention, function.target) - {*passing.results}
    elif not source.is_ir:
        is_local = source.image.is_named_elsewhere(source.name)
        saved = callee_saved("ccc", function.target) & callee_saved(GFX, function.target)
    else:
        return
    is_elsewhere = (address[0].value != CALLER & 0xFFFFFFFF) | (address[1].value != CALLER >> 32)
    if (lanes := waves.exec & is_elsewhere).any():
        waves.observe(WRONG_RETURN, [], lanes)
    # LLVM may tell the callers of a local function exactly what it clobbers.
    for name, lanes in () if is_local else _changed(waves, saved, on_entry):
        spelt = name if function.names_all_operands else register_name(name)
        waves.observe(f"{CLOBBER} `{spelt}`", [], lanes)


def _changed(
    waves: Waves, saved: frozenset[str], on_entry: Mapping[str, Bits]
) -> Iterator[tuple[str, Flags]]:
    for name in sorted(saved.intersection(waves.registers), key=by_number):
        before = (
            on_entry.get(name) or waves.on_entry(name) or waves.junk(name, is_scalar=name.startswith("$s"))
        )
        if (lanes := waves.exec & np.not_equal(waves.registers[name].value, before.value)).any():
            yield name, lanes
