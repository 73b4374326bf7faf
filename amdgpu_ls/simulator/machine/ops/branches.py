"""Branches, the end of a wave, and barriers."""

import numpy as np

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import Bits, Flags, bit_and, constant, has_any, in_any_lane
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind, register_operand
from amdgpu_ls.simulator.generic.registers import I1, read, retyped
from amdgpu_ls.simulator.lanes import barriers
from amdgpu_ls.simulator.machine.abi.liveness import kept_operands
from amdgpu_ls.simulator.machine.operands import M0, word
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.steps import steps_of
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import IMPLICIT_USE, UnsupportedError

_VCC = register_operand("$vcc")
_DEBUG_TRAP = 3


def _branch(waves: Waves, at: DecodedInstr, taken: Flags) -> None:
    target = next((each for each in at.explicit if each.kind is OperandKind.BLOCK), None)
    if not has_any(taken & waves.running):
        return
    if (start := steps_of(waves.frame.function).starts.get(target.name if target else "")) is None:
        raise UnsupportedError("a branch leaves the function")
    waves.jump(taken, start)


def _is_set(waves: Waves, flags: Bits) -> Flags:
    """For each wave, whether any is. One that is defined settles it."""
    is_set, is_undefined = flags.value != 0, flags.is_undefined
    if flags.undefined is not None:
        is_open = is_undefined.any(axis=1) & ~(is_set & ~is_undefined).any(axis=1)
        waves.undefined_behaviour((is_open & waves.running)[:, None], "it branches on an undefined value")
    return in_any_lane(is_set)


def _scc_is_set(waves: Waves) -> Flags:
    if (scc := waves.scc).value.shape[1] > 1:
        raise UnsupportedError("a scalar branch depends on a vector register")
    return _is_set(waves, scc)


@handles("S_BRANCH(_pad_s_nop)?")
def _always(waves: Waves, at: DecodedInstr) -> None:
    _branch(waves, at, waves.running)


@handles(families.SCC_BRANCH)
def _on_scc(waves: Waves, at: DecodedInstr) -> None:
    _branch(waves, at, _scc_is_set(waves) == ("SCC1" in at.name))


@handles(families.VCC_BRANCH)
def _on_vcc(waves: Waves, at: DecodedInstr) -> None:
    _branch(waves, at, _is_set(waves, waves.read_mask(_VCC)) == ("VCCNZ" in at.name))


@handles(families.BRANCH_IF_NO_LANE, "SI_IF", families.ELSE)
def _if_no_lane(waves: Waves, at: DecodedInstr) -> None:
    _branch(waves, at, ~in_any_lane(waves.exec))


@handles(families.BRANCH_IF_ANY_LANE, "SI_LOOP", families.WATERFALL_LOOP)
def _if_any_lane(waves: Waves, at: DecodedInstr) -> None:
    _branch(waves, at, in_any_lane(waves.exec))


@handles(families.GENERIC_BRANCH)
def _on_condition(waves: Waves, at: DecodedInstr) -> None:
    """It is selected as a branch of the whole wave."""
    flags = retyped(read(waves, at.explicit[0]), I1).value[0]
    is_taken = _is_set(waves, bit_and(flags, Bits(waves.exec.view(np.uint8))))
    stays = waves.exec & is_taken[:, None] & (flags.value == 0)
    waves.undefined_behaviour(stays, "a branch that is not structurized is divergent")
    _branch(waves, at, is_taken)


@handles("SI_BR_UNDEF")
def _on_undefined(waves: Waves, at: DecodedInstr) -> None:
    _branch(waves, at, _is_set(waves, Bits(waves.scc.value, constant(1).value)))


@handles(r"S_CBRANCH_CDBG\w+|SI_MASKED_UNREACHABLE")
def _fall_through(waves: Waves, at: DecodedInstr) -> None:
    """No debugger is attached, and no lane is on in a block that cannot be reached."""


@handles(families.NOP)
def _keep(waves: Waves, at: DecodedInstr) -> None:
    """Tests name the values that they care for here."""
    if isinstance(waves.at, MachineInstr) and (kept := kept_operands(waves.at)):
        words = [part for each in kept for part in waves.read(each)]
        waves.observe(IMPLICIT_USE, words, waves.exec & waves.launch.lanes)


@handles(families.END_PROGRAM)
def _end(waves: Waves, at: DecodedInstr) -> None:
    _keep(waves, at)
    waves.end(waves.running)


@handles(families.EARLY_TERMINATE)
def _end_if_no_lane_lives(waves: Waves, at: DecodedInstr) -> None:
    waves.end(~_scc_is_set(waves))


@handles("S_TRAP|ENDPGM_TRAP|SIMULATED_TRAP")
def _trap(waves: Waves, at: DecodedInstr) -> None:
    if at.immediate("simm16") != _DEBUG_TRAP:
        waves.undefined_behaviour(waves.running[:, None], "it traps")
        waves.end(waves.running)


@handles(families.WHOLE_BARRIER, "S_BARRIER_WAIT")
def _wait_at_barrier(waves: Waves, at: DecodedInstr) -> None:
    barriers.wait(waves, word(waves, at, 0) if at.explicit else None)
    waves.jump(waves.running, waves.frame.next)


@handles(r"S_BARRIER_SIGNAL\w+")
def _signal_barrier(waves: Waves, at: DecodedInstr) -> None:
    is_first = barriers.signal(waves, word(waves, at, 0) if at.explicit else waves.read(M0)[0])
    if at.name in families.BARRIER_SIGNAL_IS_FIRST:
        waves.set_scc(is_first)


@handles("WAVE_BARRIER")
def _order_lanes(waves: Waves, _: DecodedInstr) -> None:
    waves.memory.fence(waves.exec)
