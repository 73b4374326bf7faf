"""What code with no signature takes and gives, as far as its own registers show."""

import re

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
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


@analysis
def result_registers(function: MachineFunction) -> list[str]:
    """Of assembly: what is computed and never read can only be a result.

    A callable function's results are in the VGPRs from the first on, so those below such a one count too.
    """
    graph, found = value_graph(function), set()
    is_callable = "S_SETPC_B64_return" in function.opcodes
    banks = ("$vgpr",) if is_callable else ("$vgpr", "$sgpr")
    for block in function.blocks:
        if block.successors or (block.instructions and block.instructions[-1].name.startswith("S_ENDPGM")):
            continue
        for name in {name for each in function.operands if each.is_def for name, _ in each.registers}:
            if name.startswith(banks) and not (is_callable and by_number(name)[1] >= 32):
                writers = graph.defs_at(block, len(block.instructions), [(name, 3)])
                if any(each and _is_only_for_caller(function, each, name) for each in writers):
                    found.add(name)
    if is_callable and found:
        last = max(by_number(name)[1] for name in found)
        return [f"$vgpr{number}" for number in range(last + 1)]
    is_for_epilog = not is_callable and not families.END_PROGRAM.is_among(function.opcodes)
    return sorted(found or (["$vgpr0"] if is_for_epilog and graph.all_defs("$vgpr0") else []), key=by_number)


def _is_only_for_caller(function: MachineFunction, writer: MachineInstr, name: str) -> bool:
    """Not a carry, the rest of a wide load, or the restore of a register's inactive lanes."""
    if not writer.defs or all(unit[0] != name for unit in writer.defs[0].registers):
        return False
    is_restore = writer.opcode.may_load and any(each.name in ("$sgpr32", "$sgpr33") for each in writer.uses)
    return not is_restore and not value_graph(function).uses_after(writer, writer.defs[0].registers)
