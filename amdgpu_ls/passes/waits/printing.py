"""The MIR for the instructions that a fix adds."""

from collections.abc import Iterable

from amdgpu_ls.machine.decoded import DecodedInstr


def as_mir(instructions: Iterable[DecodedInstr]) -> list[str]:
    return list(map(_statement, instructions))


def _statement(instruction: DecodedInstr) -> str:
    results = ", ".join(each.text for each in instruction.explicit if each.is_def)
    operands = ["undef " * each.is_undef + each.text for each in instruction.explicit if not each.is_def]
    operands += [f"implicit ${name}" for name in instruction.opcode.implicit_uses]
    return f"{results and results + ' = '}{instruction.name} {', '.join(operands)}".rstrip()
