"""Runs the mask arithmetic of lowered MIR on concrete lanes, with none of the product's analyses.

It follows the low 32 lanes along one path. Compares and scalar branches go at random.
"""

import random
import re
from collections.abc import Iterator

from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.readers.mir.function import MirFunction

LIVE_LANES = 0x0137_8421
_ALL = 0xFFFF_FFFF
_EXEC = "$exec_lo"
_MOST_BLOCKS = 200
_SCALAR = re.compile(r"S_(\w+?)(_SAVEEXEC)?_B(?:32|64)(?:_term)?")


def _whole_quads(mask: int) -> int:
    return sum(0xF << lane for lane in range(0, 32, 4) if mask >> lane & 0xF)


_OPERATIONS = {
    "MOV": lambda a: a,
    "WQM": _whole_quads,
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "ANDN2": lambda a, b: a & ~b,
}


def trace(function: MirFunction, rng: random.Random) -> Iterator[tuple[MachineInstr, int]]:
    """Each instruction on the path, with exec before it. It stops where exec is no longer known."""
    masks, block = {_EXEC: LIVE_LANES}, function.blocks[0]
    for _ in range(_MOST_BLOCKS):
        following = next(iter(function.blocks[block.index + 1 : block.index + 2]), None)
        for instruction in block.instructions:
            if masks[_EXEC] is None:
                return
            yield instruction, masks[_EXEC]
            if instruction.opcode.is_branch and _is_taken(instruction, masks[_EXEC], rng):
                following = _target(function, instruction)
                break
            _execute(instruction, masks, rng)
        if following not in block.successors:
            return
        block = following


def _is_taken(branch: MachineInstr, exec_mask: int, rng: random.Random) -> bool:
    known = {"S_BRANCH": True, "S_CBRANCH_EXECZ": not exec_mask, "S_CBRANCH_EXECNZ": bool(exec_mask)}
    return known.get(branch.name, rng.random() < 0.5)


def _target(function: MirFunction, branch: MachineInstr) -> MachineBlock | None:
    return function.blocks_by_name.get(branch.operands[0].name)


def _execute(instruction: MachineInstr, masks: dict[str, int | None], rng: random.Random) -> None:
    name, before = instruction.name, masks[_EXEC]
    sources = [_value(operand, masks) for operand in instruction.explicit if not operand.is_def]
    scalar, result = _SCALAR.fullmatch(name), None
    if name.startswith("V_CMP"):
        result = rng.getrandbits(32) & before
    elif name == "COPY" or name.startswith("EXIT_STRICT"):
        result = sources[0]
    elif name.startswith("ENTER_STRICT"):
        result = _ALL if name.endswith("WWM") else _whole_quads(before)
    elif scalar and scalar[1] in _OPERATIONS and None not in sources:
        result = _OPERATIONS[scalar[1]](*sources, *([before] if scalar[2] else []))
    for operand in instruction.defs:
        if operand.name != "$exec" or not operand.is_implicit or "exec" in instruction.opcode.implicit_defs:
            masks.update(dict.fromkeys(key for key, _ in operand.registers))
            masks[operand.registers[0][0]] = result
    if "SAVEEXEC" in name or name.startswith("ENTER_STRICT"):
        masks[instruction.operands[0].registers[0][0]] = before


def _value(operand: Operand, masks: dict[str, int | None]) -> int | None:
    if operand.registers:
        return masks.get(operand.registers[0][0])
    return None if operand.value is None else operand.value & _ALL
