"""Decodes the text of inline assembly, given what its operands are."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from amdgpu_ls.isa.mnemonics import forms, forms_anywhere
from amdgpu_ls.isa.opcodes import UNKNOWN, Opcode
from amdgpu_ls.isa.registers import Bank, Register, register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.emitted import unknown
from amdgpu_ls.machine.inline_asm import AsmOperand, AsmStatement, InlineAssembly
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.machine.registers import NOTHING, RegisterSet
from amdgpu_ls.readers.assembly.decoding import decode_values
from amdgpu_ls.syntax.asm.instruction import AsmInstruction
from amdgpu_ls.syntax.asm.lines import statements
from amdgpu_ls.syntax.asm.registers import registers_named
from amdgpu_ls.syntax.asm.scanner import REFERENCE, Binding, Scanner
from amdgpu_ls.syntax.asm.values import MisfitError, Placeholder

_MAY_BE_REGISTER = re.compile(r"(?<![\w.$])[a-z]\w*(?:\[[^\[\]]{0,80}\])?(?:\.[lh]\b)?")
_MOST_PARTS = 32


def read_inline_assembly(
    text: str,
    operands: tuple[AsmOperand, ...],
    bindings: Sequence[Binding],
    placeholders: Mapping[int, Operand],
    target: Target,
) -> InlineAssembly:
    """There is a binding for each operand, and a virtual register for each binding that is a placeholder."""
    scanner, found, has_label = Scanner(bindings), [], False
    for statement in statements(text.replace("\r", "\n")):
        has_label |= bool(statement.labels)
        if (reading := scanner.read(statement, target)) is None:
            continue
        line, mnemonic = statement.text, statement.text.split()[0].lower()
        if isinstance(reading, AsmInstruction):
            decoded = decode_values(reading.opcode, reading.operands, target, placeholders)
            columns = reading.columns()
        else:
            decoded, columns = unknown(target), []
        references = _references(line, columns)
        named = [operands[number].registers for number in references if number < len(operands)]
        named += [each.registers for each in decoded.explicit] or map(
            registers_spelt, _MAY_BE_REGISTER.findall(line)
        )
        opcode = decoded.opcode if decoded.is_known else _some_opcode(mnemonic, target)
        found.append(
            AsmStatement(
                line,
                mnemonic,
                decoded,
                opcode,
                references,
                RegisterSet.union(named),
                has_label,
                scanner.is_certain,
            )
        )
        has_label = False
    return InlineAssembly(tuple(found), operands)


def placeholder(number: int, bank: Bank, bits: int) -> Placeholder | None:
    """None if no register has that size."""
    count = min(-(-bits // 32), _MOST_PARTS + 1)
    name = "_".join(f"{bank.value.lower()}{index}" for index in range(count))
    like = register(f"{name}_lo16" if bits == 16 and bank is Bank.VGPR else name)
    return Placeholder(number, like) if like else None


def register_spelt(word: str) -> Register | None:
    """As assembly or a constraint names it: `v1`, `s[4:5]`, `VCC`."""
    with suppress(MisfitError):
        return register(word.lower()) or next(iter(registers_named(word.lower())), None)
    return None


def registers_spelt(word: str) -> RegisterSet:
    """A constraint may also name a range that is no one register, as a clobber of `s[1:20]` does."""
    if span := re.fullmatch(r"([vsa])\[(\d{1,4}):(\d{1,4})\]", word.lower()):
        return RegisterSet((f"${span[1]}gpr{n}", 3) for n in range(int(span[2]), int(span[3]) + 1))
    named = register_spelt(word)
    return RegisterSet(named.parts) if named else NOTHING


def _references(line: str, columns: Sequence[tuple[int, int] | None]) -> dict[int, tuple[int, ...]]:
    references: dict[int, tuple[int, ...]] = {}
    for found in REFERENCE.finditer(line):
        if number := found[1] or found[2]:
            places = [index for index, at in enumerate(columns) if at and at[0] <= found.start() < at[1]]
            references[int(number)] = (*references.get(int(number), ()), *places)
    return references


def _some_opcode(mnemonic: str, target: Target) -> Opcode:
    """LLVM does not read the text when it prints assembly, so it may even be another generation's."""
    meanings = forms(mnemonic, target) or forms_anywhere(mnemonic)
    return meanings[0].opcode if meanings else UNKNOWN
