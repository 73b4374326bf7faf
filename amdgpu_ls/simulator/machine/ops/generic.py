"""GlobalISel's opcodes."""

from amdgpu_ls.isa.opcodes import Opcode
from amdgpu_ls.simulator.generic.builder import run_generic
from amdgpu_ls.simulator.machine.registry import handles


def _is_generic(opcode: Opcode) -> bool:
    return opcode.name.startswith("G_")


handles(_is_generic)(run_generic)
