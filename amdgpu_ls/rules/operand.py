"""An operand of the wrong count, kind, type, register bank or width.

## Why it matters
LLVM refuses the file. In MIR the operands are bare numbers and registers, so it is easy to leave one out
or to give a VGPR where the hardware reads an SGPR. The message names the operand as LLVM's tables do.

In IR, an operand must have the type of its definition and one that its instruction takes. A call must fit its
intrinsic's signature, with a constant for each `immarg`.

Where the processor or the wave size is unknown, an operand that any of them takes is accepted. Finer limits,
such as the constant bus, are left to LLVM's verifier.

Operand lists change between LLVMs. Those of LLVM 22 to 24 are always accepted, and an older one's if you
chose that LLVM or it may have printed the file.

## Wrong
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: scalar_add
body: |
  bb.0:
    $sgpr0 = S_ADD_U32 $vgpr0, 1, implicit-def $scc
    S_ENDPGM 0
...
```

## Right
```mir
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=none %s -o -
---
name: scalar_add
body: |
  bb.0:
    $sgpr0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec
    $sgpr0 = S_ADD_U32 $sgpr0, 1, implicit-def $scc
    S_ENDPGM 0
...
```
"""

from collections.abc import Iterator
from itertools import islice, repeat, zip_longest
from operator import attrgetter

from amdgpu_ls.analysis.operands.ir_types import type_mismatches
from amdgpu_ls.analysis.operands.operand_slots import (
    Misfit,
    Shape,
    misfit,
    missing_implicit_operands,
    shape_of,
)
from amdgpu_ls.isa.opcodes import OperandInfo, layouts
from amdgpu_ls.isa.registers import Bank, is_class_or_bank
from amdgpu_ls.isa.target import Target, make_target
from amdgpu_ls.isa.versions import Versions
from amdgpu_ls.isa.waits import decode_wait, is_wait, wait_limits
from amdgpu_ls.machine.decoded import DecodedInstr, decode
from amdgpu_ls.machine.function import MachineBlock, operands_in
from amdgpu_ls.machine.instruction import MachineInstr, SourceMap
from amdgpu_ls.machine.layout import TRAILING_KINDS, layouts_near
from amdgpu_ls.machine.operands import Operand, OperandKind
from amdgpu_ls.memo import keyed_analysis
from amdgpu_ls.model.context import IrContext, MirContext, acceptable_versions
from amdgpu_ls.passes.fixes.default_operands import add_default_operands
from amdgpu_ls.passes.instruction_edits import appending
from amdgpu_ls.readers.mir.function import MirFunction
from amdgpu_ls.rules.finding import Basis, Finding, Fix, Safety, Severity
from amdgpu_ls.rules.rule import Holds, InAudit, Rule
from amdgpu_ls.rules.unknown_name.machine import has_unknown_operand
from amdgpu_ls.text.wording import counted

_PAIRED = {
    "PHI": (OperandKind.BLOCK, "the block that it comes from"),
    "G_PHI": (OperandKind.BLOCK, "the block that it comes from"),
    "REG_SEQUENCE": (OperandKind.SUBREGISTER_INDEX, "its place, such as `%subreg.sub0`"),
}
_NAME = attrgetter("name")

_Classes = tuple[str, ...]
"""One for each of some operands, or none if the function has no virtual register."""


def check_ir(context: IrContext) -> Iterator[Finding]:
    for span, reason, definition in type_mismatches(context):
        yield Finding(span, reason, related=[(definition, "it is defined here")] if definition else [])


def check_mir(context: MirContext) -> Iterator[Finding]:
    if not context.target.is_amdgcn:
        return
    classes, versions = context.function.register_classes, acceptable_versions(context)
    for block in context.function.blocks:
        own = _classes_of(operands_in(block), classes)
        for instruction, wrong in _unsound_in(block, own, versions):
            yield from _faults(
                MachineInstr(wrong, instruction.source, instruction.line), classes, context.target
            )
    yield from _unclear_classes(context.function)


def is_taken_by(instruction: MachineInstr, classes: dict[str, str], versions: Versions) -> bool:
    """Whether one of these LLVMs has its opcode, with such operands."""
    is_known = any(each.versions & versions for each in layouts(instruction.name))
    return is_known and not _unsound_reading(instruction, classes, versions)


def _classes_of(operands: tuple[Operand, ...], classes: dict[str, str]) -> _Classes:
    return tuple(map(classes.get, map(_NAME, operands), repeat(""))) if classes else ()


def _by_name(operands: tuple[Operand, ...], classes: _Classes) -> dict[str, str]:
    return dict(zip(map(_NAME, operands), classes, strict=False))


@keyed_analysis
def _unsound_in(
    block: MachineBlock, own: _Classes, versions: Versions
) -> list[tuple[MachineInstr, DecodedInstr]]:
    """A block that an edit leaves alone is checked again only if one of its registers has another class."""
    classes = _by_name(operands_in(block), own)
    readings = ((each, _unsound_reading(each, classes, versions)) for each in block.instructions)
    return [(each, wrong) for each, wrong in readings if wrong and not has_unknown_operand(each)]


def _unsound_reading(
    instruction: MachineInstr, classes: dict[str, str], versions: Versions
) -> DecodedInstr | None:
    """None if one of these LLVMs takes it."""
    own = _classes_of(instruction.operands, classes)
    return _first_reading_if_none_fits(instruction.decoded, instruction.source, own, versions)


@keyed_analysis
def _first_reading_if_none_fits(
    decoded: DecodedInstr, source: SourceMap, own: _Classes, versions: Versions
) -> DecodedInstr | None:
    classes = _by_name(decoded.operands, own)
    name, target, first = decoded.name, decoded.target, None
    opcodes = [each.opcode for each in layouts_near(name, target.llvm_version) if each.versions & versions]
    for opcode in sorted(opcodes, key=lambda each: each is not decoded.opcode):
        reading = decoded if opcode is decoded.opcode else decode(name, opcode, decoded.operands, target)
        if not _faults(MachineInstr(reading, source, 0), classes, target):
            return None
        first = first or reading
    return first


def _faults(instruction: MachineInstr, classes: dict[str, str], target: Target) -> list[Finding]:
    if wrong_count := _wrong_count(instruction):
        return [wrong_count]  # the others have moved out of their slots, so they would only echo it
    faults = list(_misfits(instruction, classes, target))
    if not faults and instruction.name in _PAIRED:
        faults = list(islice(_broken_pairs(instruction), 1))
    elif not faults and instruction.name == "COPY":
        faults = list(_resizing_copy(instruction))
    if not faults and (missing := missing_implicit_operands(instruction.opcode, instruction.operands)):
        faults = [_missing_implicit(instruction, missing)]
    return faults


def _wrong_count(instruction: MachineInstr) -> Finding | None:
    opcode, explicit = instruction.opcode, instruction.explicit
    slots = opcode.operands
    results = next((index for index, operand in enumerate(explicit) if not operand.is_def), len(explicit))
    if results < opcode.def_count or (results > opcode.def_count and not opcode.is_variadic):
        wanted = _count(opcode.def_count, "result", slots[: opcode.def_count])
        return Finding(instruction.name_span, f"`{opcode.name}` has {wanted}, not {results}")
    if len(explicit) == len(slots):
        return None
    surplus = (
        [] if opcode.is_variadic else [o for o in explicit[len(slots) :] if o.kind not in TRAILING_KINDS]
    )
    if len(explicit) > len(slots) and not surplus:
        return None
    wanted = _count(len(slots) - opcode.def_count, "operand", slots[opcode.def_count :])
    at = instruction.operand_span(len(slots)) if surplus else instruction.name_span
    least = "at least " if opcode.is_variadic else ""
    message = f"`{opcode.name}` takes {least}{wanted}, not {len(explicit) - opcode.def_count}"
    return Finding(at, message, fix=None if surplus else _defaults_fix(instruction))


def _defaults_fix(instruction: MachineInstr) -> Fix | None:
    """Bare numbers do not say which of them are missing, so it is a guess."""
    if (added := add_default_operands(instruction)) is None:
        return None
    names, rewrite = added
    return Fix(f"Add the default {', '.join(f'`{name}`' for name in names)}", rewrite, Safety.GUESS)


def _count(number: int, noun: str, slots: tuple[OperandInfo, ...]) -> str:
    names = f" ({', '.join(slot.name for slot in slots)})" if slots and all(s.name for s in slots) else ""
    return counted(number, noun) + names


def _misfits(instruction: MachineInstr, classes: dict[str, str], target: Target) -> Iterator[Finding]:
    for index, (operand, slot) in enumerate(zip_longest(instruction.operands, instruction.opcode.operands)):
        class_name = classes.get(operand.name, "")
        how = misfit(operand, class_name, None if operand.is_implicit else slot, target)
        if how and (how is not Misfit.NOT_A_BLOCK or instruction.opcode.is_branch):  # a call takes an offset
            place = f"`{slot.name}`" if slot and slot.name else f"operand {index}"
            message = _explain(how, f"{place} of `{instruction.name}`", operand, class_name, slot, target)
            yield Finding(instruction.operand_span(index), message)
        elif operand.kind is OperandKind.SYMBOLIC and is_wait(instruction.name):
            yield from _unreadable_wait(instruction, operand, target)


def _broken_pairs(instruction: MachineInstr) -> Iterator[Finding]:
    kind, partner = _PAIRED[instruction.name]
    operands = instruction.explicit
    # Tests also write a sub-register index as its number.
    kinds = (kind,) if instruction.is_phi else (kind, OperandKind.IMMEDIATE)
    message = f"`{instruction.name}` takes pairs of a register and {partner}"
    for index in range(1, len(operands)):
        fits = operands[index].is_register if index % 2 else operands[index].kind in kinds
        if not fits or (index % 2 and index == len(operands) - 1):
            yield Finding(instruction.operand_span(index), message)


def _resizing_copy(copy: MachineInstr) -> Iterator[Finding]:
    """LLVM compares the sizes only where one side has a type. A 16-bit value lives in a 32-bit register."""
    result, source = copy.operands[:2]
    typed, other = (result, source) if result.type else (source, result)
    size = typed.type.removeprefix("s")
    if size.isdigit() and int(size) >= 32 and other.physical and not typed.subregister:
        bits = other.physical.bits
        if bits >= 32 and bits != int(size):
            message = f"`{typed.name}` has {size} bits, but `{other.name}` has {bits}"
            yield Finding(copy.operand_span(1), message)


def _explain(
    how: Misfit, place: str, operand: Operand, class_name: str, slot: OperandInfo, target: Target
) -> str:
    given = f"`{operand.spelling}`"
    if how is Misfit.SUBREGISTER:
        return f"`{operand.name}` is a `{class_name}`, which has no `{operand.subregister}`"
    if how is Misfit.NOT_AN_IMMEDIATE:
        return f"{place} cannot be a register"
    if how is Misfit.NOT_A_BLOCK:
        return f"{place} must be a block, such as `%bb.{operand.text}`"
    if how is Misfit.CLASS:
        return f"`{operand.name}` is a physical register, which takes no class"
    if how is Misfit.NOT_A_REGISTER:
        return f"{place} must be a register; move {given} into one first"
    if how is Misfit.ALIGNMENT:
        return f"{place} must start at an even register on {target.cpu}"
    wanted = dict.fromkeys(_describe(Shape(each.banks, each.bits)) for each in slot.possible_classes(target))
    shape = shape_of(operand, class_name)
    assert shape
    is_lane_mask = how is Misfit.WIDTH and shape.banks == {Bank.SGPR} and _follows_wave_size(slot, target)
    wave = f" in wave{target.wave_size}" if is_lane_mask else ""
    return f"{place} must be {' or '.join(wanted)}{wave}, but {given} is {_describe(shape)}"


def _follows_wave_size(slot: OperandInfo, target: Target) -> bool:
    anywhere = slot.possible_classes(make_target("amdgcn", None))
    return bool(target.wave_size) and len({each.bits for each in anywhere}) > 1


def _describe(shape: Shape) -> str:
    banks = " or ".join(bank.value for bank in Bank if bank in shape.banks)
    return f"a {shape.bits}-bit {banks.replace('SPECIAL', 'special register')}"


def _unreadable_wait(wait: MachineInstr, operand: Operand, target: Target) -> Iterator[Finding]:
    limits = wait_limits(wait.name, target)
    if target.processor and limits and decode_wait(wait.name, operand.text, target) is None:
        fields = ", ".join(f"`{counter.symbol}_N` below {limit}" for counter, limit in limits.items())
        yield Finding(wait.span_of(operand), f"on {target.cpu}, `{wait.name}` takes {fields}")


def _missing_implicit(instruction: MachineInstr, missing: list[str]) -> Finding:
    listed = ", ".join(missing)
    rewrite = appending(instruction, missing)
    return Finding(
        instruction.name_span, f"`{instruction.name}` lacks `{listed}`", fix=Fix(f"Add `{listed}`", rewrite)
    )


def _unclear_classes(function: MirFunction) -> Iterator[Finding]:
    """A virtual register has one class, written at least once."""
    if function.problems:  # the line that gives it may be the one that is being typed
        return
    classes = function.register_classes
    if all(
        classes.get(each.name) == each.class_name if each.class_name else each.name in classes
        for each in function.operands
        if each.is_virtual
    ):
        return
    first: dict[str, tuple[MachineInstr, Operand]] = {}
    reported = set()
    for instruction in function.instructions:
        for operand in instruction.operands:
            if not operand.is_virtual or operand.name in reported:
                continue
            if operand.is_def and operand.name not in function.register_classes:
                reported.add(operand.name)
                message = f"`{operand.name}` has no register class; write one, as in `{operand.name}:vgpr_32`"
                yield Finding(instruction.span_of(operand), message)
            elif operand.class_name and is_class_or_bank(operand.class_name):
                earlier, other = first.setdefault(operand.name, (instruction, operand))
                if other.class_name != operand.class_name:
                    reported.add(operand.name)
                    message = (
                        f"`{operand.name}` cannot be both `{other.class_name}` and `{operand.class_name}`"
                    )
                    related = [(earlier.span_of(other), "its class is given here")]
                    yield Finding(instruction.span_of(operand), message, related=related)


RULE = Rule(
    "operand",
    Severity.ERROR,
    __doc__,
    check_ir,
    check_mir,
    amdgpu_only=False,
    basis=Basis.OPERANDS,
    in_audit=InAudit(Holds.AT_THE_END, shows_as=("llvm",)),
)
