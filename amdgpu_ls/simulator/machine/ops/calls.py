"""Calls and returns."""

from collections.abc import Iterator

import numpy as np

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import Bits, Flags, constant, joined
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.simulator.conventions import STACK_POINTER, callee_saved
from amdgpu_ls.simulator.machine.abi.interface import machine_function
from amdgpu_ls.simulator.machine.abi.outside import call_outside
from amdgpu_ls.simulator.machine.abi.returning import observe_breaches, observe_results
from amdgpu_ls.simulator.machine.abi.stack import own_frame
from amdgpu_ls.simulator.machine.abi.state import LinkedWaves, linked
from amdgpu_ls.simulator.machine.abi.symbols import PROGRAM_COUNTER
from amdgpu_ls.simulator.machine.execution import GONE, call
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.outside import if_uniform
from amdgpu_ls.simulator.program import Program
from amdgpu_ls.simulator.run import DEEPEST_CALL, UnsupportedError

_LAID_OUT = "S_SETPC_B64_return"
"""The return of a function that has its prologue and epilogue."""


@handles("SI_RETURN", _LAID_OUT, families.RETURN_TO_EPILOG)
def _return(waves: Waves, at: DecodedInstr) -> None:
    if isinstance(waves, LinkedWaves) and not waves.frame.depth:
        observe_results(waves, waves.source, waves.interface)
        if at.name == _LAID_OUT:
            address = waves.read(at.explicit[0], 2)
            observe_breaches(waves, waves.source, waves.interface, waves.registers_on_entry, address)
    waves.jump(waves.running, GONE)


@handles("ADJCALLSTACK(UP|DOWN)")
def _adjust_stack(waves: Waves, at: DecodedInstr) -> None:
    """Arguments are stored above the stack pointer, where the callee's frame starts."""


@handles("(G_)?SI_CALL|S_SWAPPC_B64")
def _call(waves: Waves, at: DecodedInstr) -> None:
    callees = list(_callees(linked(waves), at.explicit[1]))
    waves.write(at.explicit[0], [constant(PROGRAM_COUNTER), constant(PROGRAM_COUNTER >> 32)])
    _call_each(linked(waves), at, callees)


@handles("SI_CALL_ISEL")
def _call_before_isel_ends(waves: Waves, at: DecodedInstr) -> None:
    _call_each(linked(waves), at, list(_callees(linked(waves), at.explicit[0])))


@handles("SI_TCRETURN(_GFX)?|S_SETPC_B64")
def _tail_call(waves: Waves, at: DecodedInstr) -> None:
    if at.immediate("fpdiff"):
        raise UnsupportedError("a tail call moves the stack pointer")
    callees = list(_callees(linked(waves), at.explicit[0]))
    if (on_entry := waves.frame.stack_objects.get(STACK_POINTER)) is not None:
        waves.write(register_operand(STACK_POINTER), [on_entry])
    _call_each(linked(waves), at, callees)
    _return(waves, at)


def _callees(waves: LinkedWaves, operand: Operand) -> Iterator[tuple[str | None, Bits, Flags]]:
    """Each callee, with its address and the waves that call it. None is for addresses with no name."""
    address = joined(*waves.read(operand, 2))
    if address.value.shape[1] > 1:
        own, address = address, if_uniform(address, waves.exec)
        if (address.is_undefined & ~own.is_undefined & waves.exec).any():
            raise UnsupportedError("its lanes call different functions, and there is no loop for that yet")
    waves.undefined_behaviour(address.is_undefined & waves.running[:, None], "it calls an undefined address")
    numbers, others = address.value[:, 0], waves.running
    for number in np.unique(np.broadcast_to(numbers, others.shape)[others]).tolist():
        if (name := waves.linker.function_at(number)) is not None:
            yield name, address, waves.running & (numbers == number)
            others = others & (numbers != number)
    if others.any():
        yield None, address, others


def _call_each(waves: LinkedWaves, at: DecodedInstr, callees: list[tuple[str | None, Bits, Flags]]) -> None:
    running, instruction, own = waves.running, waves.at, waves.frame.program
    assert own
    for name, address, callers in callees:
        waves.run_only(callers & waves.is_alive)
        callee = own.image.program(name) if name else None
        if name and waves.source.is_ir and (callee is None) != (waves.source.image.program(name) is None):
            raise UnsupportedError(f"only one side has the code of `@{name}`")
        if callee:
            _run_callee(waves, at, callee)
        else:
            call_outside(waves, at, name, address)
        waves.at = instruction
    waves.run_only(running & waves.is_alive)


def _run_callee(waves: LinkedWaves, at: DecodedInstr, callee: Program) -> None:
    function = machine_function(callee)
    if waves.frame.depth >= DEEPEST_CALL:
        waves.discard(waves.running, f"its calls are nested more than {DEEPEST_CALL} deep")
        return
    if function.is_entry_function:
        raise UnsupportedError(f"it calls the entry point `@{callee.name}`")
    kept = {}
    if "SI_RETURN" in function.opcodes or (function.names_all_operands and _LAID_OUT not in function.opcodes):
        saved = at.preserved or callee_saved(callee.context.calling_convention, function.target)
        results = {name for each in at.defs for name, _ in each.registers}
        kept = {name: word for name, word in waves.registers.items() if name in saved and name not in results}
    with own_frame(waves, function, has_caller=True) as stack_objects:
        call(waves, function, waves.running, callee, stack_objects)
    waves.registers.update(kept)
