"""Reads and writes of MODE and the other hardware registers."""

from amdgpu_ls.isa import families
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.simulator.hardware_registers import DENORMALS, ROUNDING, get_register, set_register
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves


@handles(families.GETREG)
def _get(waves: Waves, at: DecodedInstr) -> None:
    waves.write(at.explicit[0], [get_register(waves, at.immediate("simm16") or 0)])


@handles(families.SETREG)
def _set(waves: Waves, at: DecodedInstr) -> None:
    set_register(waves, at.immediate("simm16") or 0, waves.read(at.explicit[0], 1)[0])


@handles(families.DENORM_MODE, r"S_ROUND_MODE\w*")
def _set_field(waves: Waves, at: DecodedInstr) -> None:
    field = DENORMALS if at.name in families.DENORM_MODE else ROUNDING
    set_register(waves, field, waves.read(at.explicit[0], 1)[0])
