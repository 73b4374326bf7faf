"""An instruction's operands, by their names or places. Code that lacks one cannot be run."""

from amdgpu_ls.isa.semantics.bits import Bits
from amdgpu_ls.machine.decoded import DecodedInstr
from amdgpu_ls.machine.operands import Operand, register_operand
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.run import UnsupportedError

M0 = register_operand("$m0")


def named(at: DecodedInstr, which: str | int) -> Operand:
    index = at.opcode.index_of(which) if isinstance(which, str) else which
    if index is None or index >= len(at.explicit):
        raise UnsupportedError(f"`{at.name}` lacks an operand")
    return at.explicit[index]


def needed(at: DecodedInstr, *names: str) -> Operand:
    """The first of them that it has."""
    for name in names:
        if operand := at.operand(name):
            return operand
    raise UnsupportedError(f"`{at.name}` lacks its operand `{names[0]}`")


def immediate(at: DecodedInstr, which: str | int) -> int:
    if (operand := named(at, which)).value is None or operand.name:
        raise UnsupportedError(f"`{at.name}` takes a number where it has `{operand.text}`")
    return operand.value


def word(waves: Waves, at: DecodedInstr, which: str | int) -> Bits:
    return waves.read(named(at, which), 1)[0]
