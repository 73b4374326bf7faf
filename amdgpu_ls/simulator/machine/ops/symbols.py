"""The program counter, and the addresses that are counted from it."""

from amdgpu_ls.isa import families
from amdgpu_ls.isa.semantics.bits import constant
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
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
    result, low, *high = at.explicit
    if high and high[0].name and not high[0].target_flag:
        raise UnsupportedError("no target flag says that an offset is the high half of an address")
    address = linked(waves).linker.target_of(waves, low)
    if high and _allows_for_literals(waves, low, high[0]):
        address -= 4
    waves.write(result, [constant(address), constant(address >> 32)])
    for clobbered in at.defs[1:]:
        waves.write(clobbered, [waves.junk(clobbered.name, is_scalar=True)])


def _allows_for_literals(waves: Waves, low: Operand, high: Operand) -> bool:
    """Before LLVM 18 the offsets have the distances to the two literals in them. Later ones add those."""
    function, program = waves.frame.function, waves.frame.program
    if not high.name or high.offset - low.offset != 8:
        return not high.name and function.target.llvm_version < 18
    may_be_old = function.is_from_llc and program is not None and min(program.context.written_for) < 18
    return may_be_old or function.target.llvm_version < 18


@handles("GET_GROUPSTATICSIZE")
def _static_lds_size(waves: Waves, at: DecodedInstr) -> None:
    waves.write(at.explicit[0], [constant(waves.frame.function.info.lds_bytes or 0)])
