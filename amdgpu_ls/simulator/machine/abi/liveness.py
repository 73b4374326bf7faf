"""What code with no signature takes, as far as its own registers show."""

import re

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.memo import analysis

_MAY_BE_INPUT = re.compile(r"\$([sva]gpr\d+|ttmp\d+|vcc_lo|vcc_hi|m0|scc)")


def by_number(register: str) -> tuple[str, int]:
    stem = register.rstrip("0123456789")
    return stem, int(register[len(stem) :] or 0)


@analysis
def live_ins(function: MachineFunction) -> list[str]:
    """The registers of 32 bits that it may read before it writes them."""
    graph = value_graph(function)
    names = filter(_MAY_BE_INPUT.fullmatch, graph.used_registers if function.blocks else ())
    return sorted(
        (name for name in names if graph.is_live_at(function.blocks[0], 0, [(name, 3)])), key=by_number
    )


def kept_operands(instruction: MachineInstr) -> list[Operand]:
    """Those that a return, an `S_ENDPGM` or an `S_NOP` names in MIR, so that their values stay alive."""
    named = (
        instruction.operands
        if instruction.name == "SI_RETURN_TO_EPILOG"
        else instruction.operands[len(instruction.explicit) :]
    )
    return [
        each
        for each in named
        if each.registers
        and not each.is_def
        and (each.is_virtual or _MAY_BE_INPUT.fullmatch(each.registers[0][0]))
    ]
