"""The check on MIR."""

import re
from collections.abc import Iterator

from amdgpu_ls.analysis.operands.scalar_operands import INTRINSIC_PLACES, Outcome, asm_uses
from amdgpu_ls.analysis.scans import instructions_of
from amdgpu_ls.analysis.uniformity import Divergence, register_divergence
from amdgpu_ls.analysis.uniformity.lane_ids import mir_lane_id
from amdgpu_ls.analysis.uniformity.mir import READS_VECTOR
from amdgpu_ls.analysis.values.graph import value_graph
from amdgpu_ls.isa.families import COPY, GENERIC_INTRINSIC, INLINE_ASM, Family
from amdgpu_ls.isa.intrinsics import intrinsic
from amdgpu_ls.isa.registers import Bank, register_class
from amdgpu_ls.machine.banks import banks_of
from amdgpu_ls.machine.inline_asm import AsmOperand, InlineAssembly, Role
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.model.context import MirContext
from amdgpu_ls.model.stage import Stage
from amdgpu_ls.rules.divergent_sgpr_operand.wording import message, reasons
from amdgpu_ls.rules.finding import Basis, Finding

_TAKERS = Family(INLINE_ASM, GENERIC_INTRINSIC)
_TAKERS_AND_COPY = Family(_TAKERS, COPY)
_CLASS_IN_COMMENT = re.compile(r"/\*\s*reguse:(\w+)\s*\*/\s*,\s*$")


def check_mir(context: MirContext) -> Iterator[Finding]:
    takers = _TAKERS if context.stage < Stage.COPIES_FIXED else _TAKERS_AND_COPY
    for instruction in instructions_of(context.function, takers):
        if instruction.name == "COPY":
            yield from _copy(context, instruction)
        elif assembly := instruction.decoded.assembly:
            yield from _assembly(context, instruction, assembly)
        elif instruction.name.startswith("G_INTRINSIC"):
            yield from _intrinsic(context, instruction)


def _copy(context: MirContext, copy: MachineInstr) -> Iterator[Finding]:
    banks = banks_of(context.function)
    if len(copy.operands) < 2 or not banks.is_scalar(result := copy.operands[0]):
        return
    if result.name in ("$vcc", "$vcc_lo"):
        return  # llc compares the VGPR with zero, which makes a lane mask
    source = copy.operands[1]
    if banks.holds_lanes(source) and (divergence := _divergence(context, copy, source)):
        text = message(source.spelling, f"`{result.spelling}`", Outcome.FAILS)
        yield Finding(copy.operand_span(1), text, related=reasons(divergence))


def _assembly(context: MirContext, asm: MachineInstr, assembly: InlineAssembly) -> Iterator[Finding]:
    for number, operand in enumerate(assembly.operands):
        for value in operand.machine if operand.role is Role.INPUT else ():
            uses = asm_uses(assembly, number, context.target)
            if uses.scalar_reader:
                place = f"an operand of `{uses.scalar_reader.mnemonic}`"
            elif _asks_for_scalar(context, asm, operand, value) and not uses.takes_vector:
                place = f"operand {number} of this assembly"
            else:
                continue
            vector = _vector_behind(context, asm, value)
            if vector and (divergence := _divergence(context, *vector)):
                text = message(value.spelling, place, Outcome.STAYS_VECTOR)
                # Assembly that is only a comment does not mind which bank its operand is in.
                basis = None if assembly.statements else Basis.INTENT
                yield Finding(asm.span_of(value), text, related=reasons(divergence), basis=basis)
            elif vector and uses.scalar_reader:
                text = f"`{value.spelling}` is a VGPR, but {place} must be an SGPR"
                yield Finding(asm.span_of(value), text)


def _asks_for_scalar(context: MirContext, asm: MachineInstr, operand: AsmOperand, value: Operand) -> bool:
    """Class numbers change with each LLVM, so the comment that was printed beside one is believed first."""
    comment = _CLASS_IN_COMMENT.search(context.function.lines[asm.line], 0, asm.span_of(value).column)
    wanted = register_class((comment[1] if comment else operand.constraint).lower())
    return wanted is not None and wanted.banks == {Bank.SGPR}


def _vector_behind(
    context: MirContext, reader: MachineInstr, value: Operand
) -> tuple[MachineInstr, Operand] | None:
    """The read of a vector register: this one, or that of a copy which is yet to be folded in."""
    banks = banks_of(context.function)
    if banks.is_scalar(value) and context.stage < Stage.COPIES_FIXED:
        copy = value_graph(context.function).sole_def(reader, value)
        if copy and copy.name == "COPY" and copy.uses:
            reader, value = copy, copy.uses[0]
    if banks.holds_lanes(value) and not value.is_undef:
        return reader, value
    return (reader, value) if value.is_virtual and register_divergence(context, reader, value) else None


def _intrinsic(context: MirContext, call: MachineInstr) -> Iterator[Finding]:
    callee = intrinsic(call.intrinsic_name)
    if not callee or callee.name not in INTRINSIC_PLACES:
        return
    arguments = [each for each in call.explicit if not each.is_def and each.kind is not OperandKind.INTRINSIC]
    for index, role, _ in INTRINSIC_PLACES[callee.name]:
        for argument in arguments[index : index + 1]:
            divergence = register_divergence(context, call, argument) if argument.is_virtual else None
            if (
                divergence
                and isinstance(divergence.at, MachineInstr)
                and mir_lane_id(context, call, divergence.at)
            ):
                text = message(
                    argument.spelling, f"the {role} of `{callee.name}`", Outcome.FIRST_LANE, is_proven=True
                )
                yield Finding(call.span_of(argument), text, related=reasons(divergence))


def _divergence(context: MirContext, reader: MachineInstr, value: Operand) -> Divergence[MachineInstr] | None:
    """To be worked out in vector registers does not make a value differ."""
    divergence = register_divergence(context, reader, value)
    return divergence if divergence and divergence.source.origin is not READS_VECTOR else None
