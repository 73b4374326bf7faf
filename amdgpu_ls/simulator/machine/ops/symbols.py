"""The program counter, and the addresses that are counted from it."""

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import constant
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.machine.abi.state import linked
from amdgpu_ls.simulator.machine.abi.symbols import PROGRAM_COUNTER, adds_number_to_pc
from amdgpu_ls.simulator.machine.registry import handles
from amdgpu_ls.simulator.machine.waves import Waves


@handles(families.GET_PC)
def _get_pc(waves: Waves, at: DecodedInstr) -> None:
    if isinstance(waves.at, MachineInstr) and adds_number_to_pc(waves.at):
        raise UnsupportedError(
            "it counts from the program counter by a number, as a listing does for a symbol"
        )
    waves.write(at.explicit[0], [constant(PROGRAM_COUNTER), constant(PROGRAM_COUNTER >> 32)])


@handles("SI_PC_ADD_REL_OFFSET(64)?")
def _address(waves: Waves, at: DecodedInstr) -> None:
    """Before LLVM 18 its offsets already allow for the distances to the two literals."""
    result, low, *high = at.explicit
    address = linked(waves).linker.target_of(waves, low)
    if high and (high[0].offset - low.offset == 8 if high[0].name else at.target.llvm_version < 18):
        address -= 4
    waves.write(result, [constant(address), constant(address >> 32)])
    for clobbered in at.defs[1:]:
        waves.write(clobbered, [waves.junk(clobbered.name, is_scalar=True)])


@handles("GET_GROUPSTATICSIZE")
def _static_lds_size(waves: Waves, at: DecodedInstr) -> None:
    waves.write(at.explicit[0], [constant(waves.frame.function.info.lds_bytes or 0)])
