"""An instruction's bare operands, and the constant arguments of an intrinsic: named and decoded."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from amdgpu_ls.ide.numbers import asm_flag_words
from amdgpu_ls.ide.targets import may_be_amdgcn
from amdgpu_ls.isa.immediates import default_value, describe, describe_argument, parameter_names
from amdgpu_ls.isa.intrinsics import Intrinsic, intrinsic, newest_signature
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.model.ir.instruction import IrInstruction
from amdgpu_ls.readers.assembly.source_map import AsmSource
from amdgpu_ls.text.span import Span

# The tables leave their operands unnamed.
_LIKE_THEIR_INTRINSICS = ("SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT")
_BITS_AND_VALUE = re.compile(r"0x\w+ \((.*)\)")
_NUMBER = re.compile(r"-?\d+|0x[\da-fA-F]+")


class Immediate(NamedTuple):
    span: Span
    name: str
    meaning: str | None
    is_default: bool = False


class Argument(NamedTuple):
    callee: Intrinsic
    name: str
    span: Span
    value: int | None


def immediates(instruction: IrInstruction | MachineInstr, target: Target) -> Iterator[Immediate]:
    if not may_be_amdgcn(target):
        return
    for callee, name, span, value in arguments(instruction):
        if value is not None:
            meaning = describe_argument(callee, name, value, target)
            yield Immediate(span, name, meaning, value == default_value(name))
    if isinstance(instruction, MachineInstr):
        found, source = _operands(instruction, target), instruction.source
        yield from _bare_numbers(found, source) if isinstance(source, AsmSource) else found


def _bare_numbers(found: Iterable[Immediate], source: AsmSource) -> Iterator[Immediate]:
    """Assembly names its modifiers, and spells most values out."""
    for each in found:
        written = source.text[each.span.column - source.column : each.span.end_column - source.column]
        if _NUMBER.fullmatch(written) and each.meaning != written:
            bare = _BITS_AND_VALUE.fullmatch(each.meaning or "") if "x" in written else None
            yield each._replace(name="", meaning=bare[1] if bare else each.meaning)


def arguments(instruction: IrInstruction | MachineInstr) -> Sequence[Argument]:
    """Of a call to an intrinsic whose parameters have names. Another LLVM may give it other parameters."""
    if isinstance(instruction, IrInstruction):
        callee = instruction.intrinsic
        given = [(each.span, each.integer) for each in instruction.arguments] if callee else []
    else:
        callee, first = _machine_call(instruction)
        places = range(first, len(instruction.explicit)) if callee else ()
        values = _values(instruction) if callee else []
        given = [(instruction.operand_span(index), values[index]) for index in places]
    for version in (callee, newest_signature(callee.name)) if callee else ():
        if version and len(names := parameter_names(version)) == len(given):
            return [Argument(version, name, *each) for name, each in zip(names, given, strict=True)]
    return ()


def _machine_call(instruction: MachineInstr) -> tuple[Intrinsic | None, int]:
    """And the place of its first argument."""
    if instruction.name in _LIKE_THEIR_INTRINSICS:
        return intrinsic("llvm.amdgcn." + instruction.name.lower().replace("_", ".")), 0
    name = instruction.intrinsic_name if instruction.opcode.is_generic else ""
    return intrinsic(name), len(instruction.defs) + 1


def _values(instruction: MachineInstr) -> list[int | None]:
    return [each.value if each.kind is OperandKind.IMMEDIATE else None for each in instruction.operands]


def _operands(instruction: MachineInstr, target: Target) -> Iterator[Immediate]:
    values, opcode = _values(instruction), instruction.opcode
    if instruction.is_inline_asm:
        for index, words in asm_flag_words(values).items():
            yield Immediate(instruction.operand_span(index), "", words)
    for index, (value, slot) in enumerate(zip(values, opcode.operands, strict=False)):
        if value is not None:
            meaning = describe(opcode, slot.name, value, target)
            is_default = value == default_value(slot.name, opcode)
            yield Immediate(instruction.operand_span(index), slot.name, meaning, is_default)
