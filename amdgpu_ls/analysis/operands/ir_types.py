"""Where an IR instruction's operands are not of the type, number or kind that it takes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from amdgpu_ls.analysis.operands.intrinsic_calls import intrinsic_mismatch, signature_fault
from amdgpu_ls.analysis.operands.type_mismatch import TYPE_KINDS, Mismatch
from amdgpu_ls.memo import analysis
from amdgpu_ls.model.context import IrContext
from amdgpu_ls.model.ir.function import Argument, IrBlock, IrFunction
from amdgpu_ls.model.ir.instruction import IrInstruction, Operand, ValueKind
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.ir.forms import Operation
from amdgpu_ls.syntax.ir.keywords import BINARY, CASTS
from amdgpu_ls.syntax.ir.statement import Template
from amdgpu_ls.syntax.ir.types import integer_width, is_float, is_plain, is_pointer, width_of

_INTEGER_LITERAL = re.compile(r"-?\d+|[us]0x\w+")
_FLOAT_LITERAL = re.compile(r"[-+]?\d+\..*|f?0x\w+")
# The operand that decides, and what it must be.
_TAKES = {
    **{opcode: (0, "a float" if opcode[0] == "f" else "an integer") for opcode in BINARY},
    **dict.fromkeys(("fneg", "fcmp", "fptrunc", "fpext", "fptoui", "fptosi"), (0, "a float")),
    **dict.fromkeys(("trunc", "zext", "sext", "uitofp", "sitofp", "inttoptr", "switch"), (0, "an integer")),
    **dict.fromkeys(("load", "atomicrmw", "cmpxchg", "getelementptr"), (0, "a pointer")),
    **dict.fromkeys(("ptrtoint", "addrspacecast"), (0, "a pointer")),
    **dict.fromkeys(("br", "select"), (0, "an `i1`")),
    "icmp": (0, "an integer or a pointer"),
    "store": (1, "a pointer"),
}

_Use = tuple[str, str]
"""A local's name, and the type that is written with it."""


def type_mismatches(context: IrContext) -> Iterator[Mismatch]:
    """At most one for each instruction, since one wrong type usually breaks several rules."""
    function = context.function
    unsure = {name for name, *_ in function.redefinitions}
    for instruction in _suspects(function):
        if found := _mismatch(context, instruction, unsure):
            unsure.add(instruction.name)
            yield found
        elif instruction.opcode == "phi" and not instruction.form.operands:  # it is still being typed
            unsure.add(instruction.name)


def _suspects(function: IrFunction) -> Iterator[IrInstruction]:
    """In order, those that may not fit. Most blocks are settled by the types of the values that they use."""
    values = function.values
    for block in function.blocks:
        used, doubtful = _demands_of_block(block)
        for name, type_ in used:
            if (definition := values.get(name)) is None or definition.type != type_:
                yield from (each for each in block.instructions if not _plainly_fits(each, function))
                break
        else:
            yield from doubtful


def _plainly_fits(instruction: IrInstruction, function: IrFunction) -> bool:
    used, values = _demands(instruction), function.values
    return used is not None and all(name in values and values[name].type == type_ for name, type_ in used)


@analysis
def _demands_of_block(block: IrBlock) -> tuple[tuple[_Use, ...], tuple[IrInstruction, ...]]:
    """What its instructions demand and do not meet themselves, and those for which that is not enough."""
    demands = [*map(_demands, block.instructions)]
    doubtful = (each for each, used in zip(block.instructions, demands, strict=True) if used is None)
    own = {(each.name, each.type) for each in block.instructions}
    return tuple({use for used in demands if used for use in used} - own), tuple(doubtful)


def _demands(instruction: IrInstruction) -> tuple[_Use, ...] | None:
    """It fits if these locals have these types. None if it is at fault, or more must be known to tell."""
    template, slots, callee = (
        instruction.statement.template,
        instruction.statement.slots,
        instruction.intrinsic,
    )
    if (typed := _typed_slots(template)) is None or (callee and signature_fault(template, callee)):
        return None
    used = []
    for slot, type_, is_local in typed:
        if is_local:
            used.append((slots[slot], type_))
        elif _misfit("0" if slots[slot].isdigit() else slots[slot], type_):
            return None
    return tuple(used)


def _mismatch(context: IrContext, instruction: IrInstruction, unsure: set[str]) -> Mismatch | None:
    """`unsure` holds the values whose type is no evidence."""
    for operand in instruction.operands:
        if found := _against_definition(context, operand, unsure):
            return found
    if instruction.intrinsic:
        return intrinsic_mismatch(instruction, instruction.intrinsic, context.module)
    if instruction.opcode == "ret":
        return _against_result(instruction, context.function.result_type)
    if fault := _against_opcode(instruction.form):
        return Mismatch(instruction.operands[fault[0]].span, fault[1])
    return None


@analysis
def _typed_slots(template: Template) -> list[tuple[int, str, bool]] | None:
    """Each local's and number's slot and type, and which it is. None if something else may not fit."""
    form = template.form
    assert isinstance(form, Operation)
    if form.opcode == "ret" or (form.opcode == "phi" and not form.operands) or _against_opcode(form):
        return None
    typed = []
    for kind, start, end, type_, *_ in form.operands:
        slot = template.slot_at.get((start, end))
        if kind in (ValueKind.LOCAL, ValueKind.CONSTANT) and slot is not None:
            typed.append((slot, type_, kind is ValueKind.LOCAL))
        elif kind in (ValueKind.LOCAL, ValueKind.GLOBAL) or _misfit(template.text[start:end], type_):
            return None
    return typed


def _against_definition(context: IrContext, operand: Operand, unsure: set[str]) -> Mismatch | None:
    kind, used = operand.kind, operand.type
    if kind is ValueKind.LOCAL:
        definition = context.function.values.get(operand.name)
        if definition is None or definition.type == used or not _differ(definition.type, used):
            return None
        if operand.name in unsure or (operand.name.isdigit() and context.function.problems):
            return None
        place = definition.span if isinstance(definition, Argument) else definition.name_span
        return Mismatch(operand.span, f"`{operand.text}` is `{definition.type}`, not `{used}`", place)
    if kind is ValueKind.GLOBAL:
        actual = context.module.ask(_variable_type, operand.name)
        if _differ(actual, used):
            return Mismatch(operand.span, f"`{operand.text}` is `{actual}`, not `{used}`")
    elif kind is ValueKind.CONSTANT and (reason := _misfit(operand.text[:60], used)):
        return Mismatch(operand.span, reason)
    return None


def _variable_type(module: Module, name: str) -> str:
    """A function's address space may come from the data layout, so it is left open."""
    declaration = module.declaration("@" + name)
    return declaration.type if declaration and not declaration.signature else ""


def _differ(first: str, second: str) -> bool:
    return first != second and is_plain(first) and is_plain(second)


@lru_cache(maxsize=4096)
def _misfit(literal: str, type_: str) -> str:
    if not is_plain(type_):
        return ""
    if _INTEGER_LITERAL.fullmatch(literal) and integer_width(type_) is None:
        advice = f"; write `{literal}.0`" if is_float(type_) and "x" not in literal else ""
        return f"`{literal}` is an integer, not `{type_}`{advice}"
    if _FLOAT_LITERAL.fullmatch(literal) and not is_float(type_):
        return f"`{literal}` is a float, not `{type_}`"
    if literal in ("true", "false") and type_ != "i1":
        return f"`{literal}` is `i1`, not `{type_}`"
    if literal == "null" and not is_pointer(type_):
        return f"`null` is a pointer, not `{type_}`"
    return ""


def _against_result(ret: IrInstruction, wanted: str) -> Mismatch | None:
    given, place = (ret.operands[0].type, ret.operands[0].span) if ret.operands else ("void", ret.span)
    return (
        Mismatch(place, f"the function returns `{wanted}`, not `{given}`") if _differ(given, wanted) else None
    )


def _against_opcode(form: Operation) -> tuple[int, str] | None:
    """The index of the operand at fault, and the reason."""
    opcode, types = form.opcode, [operand.type for operand in form.operands]
    if opcode in CASTS and (reason := _bad_cast(opcode, types[0], form.type)):
        return 0, reason
    if types and opcode in _TAKES:
        index, kind = _TAKES[opcode]
        if is_plain(types[index]) and not TYPE_KINDS[kind](types[index]):
            return index, f"`{opcode}` takes {kind} here, not `{types[index]}`"
    if opcode == "select" and _differ(types[1], types[2]):
        return 2, f"this is `{types[2]}`, and the other choice is `{types[1]}`"
    return None


def _bad_cast(opcode: str, source: str, result: str) -> str:
    before, after = width_of(source), width_of(result)
    if not before or not after:
        return ""
    if opcode.endswith("trunc") and after >= before:
        return f"`{opcode}` must narrow, and `{result}` is no narrower than `{source}`"
    if opcode.endswith("ext") and after <= before:
        return f"`{opcode}` must widen, and `{result}` is no wider than `{source}`"
    if opcode == "bitcast" and after != before:
        return f"`bitcast` must keep the size, but `{source}` has {before} bits and `{result}` has {after}"
    return ""
