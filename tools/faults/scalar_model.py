"""Runs a machine function's mask arithmetic on concrete bits, as a judge that shares no code with the rules.

Vector compares are true in all active lanes or in none, since llc branches on vcc only for uniform
conditions. Whatever the model cannot compute is None, and a branch on None goes either way.
"""

import random
import re
from collections.abc import Iterator
from itertools import product

from amdgpu_ls.machine.function import MachineBlock
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.readers.mir.function import MirFunction

_WORD = 0xFFFFFFFF
_MOST_BLOCKS = 200
_OPERATION = re.compile(r"S_([A-Z2]+)(_SAVEEXEC)?_B(?:32|64)")
_LOGIC = {
    "AND": lambda a, b: a & b,
    "OR": lambda a, b: a | b,
    "XOR": lambda a, b: a ^ b,
    "ANDN2": lambda a, b: a & ~b,
    "ORN2": lambda a, b: a | ~b,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
}


class Wave:
    """Only the low word of a mask is judged. Half of its lanes start on."""

    def __init__(self, rng: random.Random, unmasked: MachineInstr | None = None) -> None:
        """`unmasked` reads all ones in place of exec."""
        self._rng, self._unmasked = rng, unmasked
        self.words: dict[object, int | None] = {"$exec_lo": 0xFFFF, "$exec_hi": 0}

    def run(self, function: MirFunction) -> Iterator[MachineInstr]:
        """Yields each instruction on one path, before it takes effect."""
        block: MachineBlock | None = function.blocks[0]
        for _ in range(_MOST_BLOCKS):
            if block is None:
                return
            following = next((each for each in block.successors if each.index == block.index + 1), None)
            for instruction in block.instructions:
                yield instruction
                if instruction.opcode.is_branch and self._takes(instruction):
                    named = function.blocks_by_name.get(instruction.operands[0].name)
                    following = named or next(iter(block.successors), None)
                    break
                self._execute(instruction)
            block = following

    def read(self, operand: Operand, word: int = 0) -> int | None:
        if operand.value is not None:
            return operand.value >> 32 * word & _WORD
        return self.words.get(operand.registers[word][0]) if word < len(operand.registers) else None

    def _takes(self, branch: MachineInstr) -> bool:
        if not (found := re.match(r"S_CBRANCH_(VCC|EXEC|SCC)(\w+)", branch.name)):
            return True
        tested = None if found[1] == "SCC" else self.words.get(f"${found[1].lower()}_lo")
        return self._rng.random() < 0.5 if tested is None else bool(tested) == found[2].startswith("NZ")

    def _execute(self, instruction: MachineInstr) -> None:
        if instruction.name == "BUNDLE":
            return
        results = self._results(instruction, self._rng.random() < 0.5)
        for operand in instruction.defs:
            if not operand.is_implicit or operand.name[1:] in instruction.opcode.implicit_defs:
                self.words |= {key: None for key, _ in operand.registers if not key.startswith("$exec")}
        # An exec that cannot be computed stays as it is, as if every lane went the same way.
        self.words |= {
            key: bits for key, bits in results.items() if bits is not None or "exec" not in str(key)
        }

    def _results(self, instruction: MachineInstr, coin: bool) -> dict[object, int | None]:
        name, operands = instruction.name, instruction.explicit
        if name.startswith("V_CMP_"):
            keys = [key for key, _ in instruction.defs[0].registers]
            return {
                key: (self.words[on] or 0) * coin
                for key, on in zip(keys, ("$exec_lo", "$exec_hi"), strict=False)
            }
        if name in ("V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR"):
            return {(operands[0].name, operands[2].value): self.read(operands[1])}
        if name in ("V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR") and operands[2].value is not None:
            return {operands[0].name: self.words.get((operands[1].name, operands[2].value))}
        if not (found := _OPERATION.fullmatch(name)) or len(operands) < 2:
            return {}
        results: dict[object, int | None] = {}
        for word, (key, _) in enumerate(operands[0].registers[:2]):
            values, on = [self.read(each, word) for each in operands[1:]], ("$exec_lo", "$exec_hi")[word]
            if instruction is self._unmasked:
                values[[each.name.startswith("$exec") for each in operands[1:]].index(True)] = _WORD
            if found[2]:
                results |= {key: self.words[on], on: _compute(found[1], [*values, self.words[on]], coin)}
            else:
                results[key] = _compute(found[1], values, coin)
        return results


def _compute(operation: str, values: list[int | None], coin: bool) -> int | None:
    if operation in ("MOV", "CSELECT"):
        return values[-coin]
    if operation == "NOT":
        operation, values = "XOR", [*values, _WORD]
    if operation not in _LOGIC:
        return None
    choices = product(*((0, _WORD) if value is None else (value,) for value in values))
    results = {int(_LOGIC[operation](*choice)) & _WORD for choice in choices}
    return results.pop() if len(results) == 1 else None
