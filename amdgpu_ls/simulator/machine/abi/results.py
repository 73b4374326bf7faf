"""What code with no signature gives, as far as its own registers show."""

from collections import Counter
from typing import NamedTuple

from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa import families
from amdgpu_ls.machine.function import MachineBlock, MachineFunction, falls_through
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.memo import analysis
from amdgpu_ls.simulator.conventions import FRAME_POINTER, STACK_POINTER
from amdgpu_ls.simulator.machine.abi.liveness import by_number, kept_operands

_MOST_RESULTS, _MOST_EDITED = 32, 2
_WHOLE, _LOW_BYTE = 0xFFFFFFFF, 0xFF
_NARROW = families.Family(r"V_\w*_[BFIU]F?16(_\w+)?|\w+_(sdwa|D16\w*)|V_PERM_B32\w*|S_(SEXT|PACK)_\w+")
"""Signs of values that fill only a part of a register."""
_MAY_WASTE_HIGH_HALF = families.Family(r"V_MAD_(CO_)?[IU]64_[IU]32\w*|V_(LSHRREV_B|ASHRREV_I)64\w*")
"""LLVM also uses these for a result of 32 bits."""


class Results(NamedTuple):
    certain: list[str]
    possible: list[str]
    """Each is either a result or a leftover."""


@analysis
def results_of(function: MachineFunction) -> Results:
    """MIR's return names them. In assembly, what is computed and never read can only be a result.

    A callable function's results are in the VGPRs from the first on, so those below such a one count too.
    """
    if function.names_all_operands:
        return Results(_named_by_return(function), [])
    is_callable = "S_SETPC_B64_return" in function.opcodes
    exits = [each for each in _exits(function) if not _ends_program(each)]
    unread = _unread(function, exits)
    writes_first = bool(exits and value_graph(function).all_defs("$vgpr0"))
    if not is_callable:
        is_for_epilog = writes_first and not families.END_PROGRAM.is_among(function.opcodes)
        return Results([*unread] or ["$vgpr0"] * is_for_epilog, [])
    numbers = {
        by_number(name)[1]: any(not _may_be_waste(each, name) for each in writers)
        for name, writers in unread.items()
        if name.startswith("$vgpr") and by_number(name)[1] < _MOST_RESULTS
    }
    # A loop may read its result too. With no other effect, there must be one.
    least = writes_first and not any(map(_has_effect, function.instructions))
    count = max((number + 1 for number, is_sure in numbers.items() if is_sure), default=int(least))
    names = [f"$vgpr{number}" for number in range(max(count, max(numbers, default=-1) + 1))]
    return Results(names[:count], names[count:])


def shared_results(before: MachineFunction, after: MachineFunction) -> dict[str, int]:
    """Of two compilations to assembly: the first's results, each with the bits that surely count.

    They leave different dead values, and different bits above a narrow result. An edit has no such excuse.
    """
    ours, theirs = (Counter(each.decoded for each in function.instructions) for function in (before, after))
    names = results_of(before).certain
    if max((ours - theirs).total(), (theirs - ours).total()) <= _MOST_EDITED:
        return dict.fromkeys(names, _WHOLE)
    bits = _LOW_BYTE if _NARROW.is_among(before.opcodes | after.opcodes) else _WHOLE
    others = results_of(after).certain
    return {name: bits if name in others else 0 for name in names}


def leftovers(function: MachineFunction) -> list[str]:
    """The physical registers that it computes and never reads, however it ends."""
    return [*_unread(function, _exits(function))]


def _named_by_return(function: MachineFunction) -> list[str]:
    returns = (each for each in function.instructions if each.opcode.is_return and not each.opcode.is_call)
    named = (kept_operands(each) for each in returns if each.name not in families.END_PROGRAM)
    return [name for each in next(named, []) if each.physical for name, _ in each.registers]


def _exits(function: MachineFunction) -> list[MachineBlock]:
    """In assembly, a return may follow a conditional branch in its block."""
    return [
        block
        for block in function.blocks
        if not block.successors
        or any(each.opcode.is_return for each in block.instructions[-1:])
        or (block is function.blocks[-1] and falls_through(block))
    ]


def _ends_program(block: MachineBlock) -> bool:
    return bool(block.instructions) and block.instructions[-1].name in families.END_PROGRAM


def _unread(function: MachineFunction, exits: list[MachineBlock]) -> dict[str, list[MachineInstr]]:
    """In order, each with the instructions that leave it so."""
    graph = value_graph(function)
    written = {name for each in function.operands if each.is_def for name, _ in each.registers}
    found = {
        name: [
            writer
            for block in exits
            for writer in graph.defs_at(block, len(block.instructions), [(name, 3)])
            if writer and _is_only_for_caller(function, writer, name)
        ]
        for name in sorted(written, key=by_number)
        if name.startswith(("$vgpr", "$sgpr")) and name[-1].isdigit()
    }
    return {name: writers for name, writers in found.items() if writers}


def _is_only_for_caller(function: MachineFunction, writer: MachineInstr, name: str) -> bool:
    """Not a carry, the rest of a wide load, or the restore of a register's inactive lanes."""
    if not writer.defs or all(unit[0] != name for unit in writer.defs[0].registers):
        return False
    is_restore = writer.opcode.may_load and _names_stack(writer)
    return not is_restore and not value_graph(function).uses_after(writer, writer.defs[0].registers)


def _may_be_waste(writer: MachineInstr, name: str) -> bool:
    return writer.name in _MAY_WASTE_HIGH_HALF and name != writer.defs[0].registers[0][0]


def _names_stack(instruction: MachineInstr) -> bool:
    return any(each.name in (STACK_POINTER, FRAME_POINTER) for each in instruction.uses)


def _has_effect(instruction: MachineInstr) -> bool:
    opcode = instruction.opcode
    is_spill = _names_stack(instruction)
    return (opcode.may_store and not is_spill) or opcode.is_call or instruction.name in families.INLINE_ASM
