"""Signature help for machine instructions and IR calls."""

import re
from typing import NamedTuple

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.partial_assembly import assembly_form, partial_assembly_at
from amdgpu_ls.ide.partial_instruction import partial_instruction_at
from amdgpu_ls.ide.reference import list_columns, opcode_form, slot_takes, spelt_parameters
from amdgpu_ls.ide.targets import may_be_amdgcn, target_at
from amdgpu_ls.isa.intrinsics import intrinsic
from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.comments import strip_ir_line
from amdgpu_ls.syntax.ir.lexer import NAME

_CALL_MARK = re.compile(rf'@(?P<callee>{NAME})\s*\(|"[^"]*"?|[(),<>{{}}\[\]]')
_MOST_LINES = 40


class Parameter(NamedTuple):
    columns: tuple[int, int]
    """In the signature's text."""
    note: str = ""


class Signature(NamedTuple):
    text: str
    parameters: list[Parameter]
    active: int
    """Past the last parameter when the cursor is on none."""


def signature_at(cursor: Cursor) -> Signature | None:
    if cursor.is_in_assembly:
        return _assembly(cursor)
    return _call(cursor) if cursor.section.is_ir else _machine_instruction(cursor)


def _machine_instruction(cursor: Cursor) -> Signature | None:
    instruction, target = partial_instruction_at(cursor), target_at(cursor)
    if not instruction or not (opcode := instruction.opcode) or not may_be_amdgcn(target):
        return None
    text, columns = opcode_form(opcode)
    notes = [*(slot_takes(slot, target) for slot in opcode.operands), ""]
    piece, active = instruction.piece_at(cursor.position.column), len(columns)
    if piece and instruction.slot_of(piece):
        active = piece.number
    elif piece and opcode.is_variadic:
        active = len(columns) - 1
    return Signature(text, list(map(Parameter, columns, notes)), active)


def _assembly(cursor: Cursor) -> Signature | None:
    if not (instruction := partial_assembly_at(cursor)) or not instruction.forms:
        return None
    form, target = instruction.forms[0], instruction.target
    text, columns = assembly_form(instruction.mnemonic, form, target)
    slots = [form.opcode.operands[field.operands[0]] if field.operands else None for field in form.fields]
    notes = [slot_takes(slot, target) if slot else "" for slot in slots]
    active = len(columns) if instruction.is_on_mnemonic else min(instruction.field, len(columns))
    return Signature(text, list(map(Parameter, columns, notes)), active)


def _call(cursor: Cursor) -> Signature | None:
    if not cursor.section.is_function or (call := _open_call(_statement_before(cursor))) is None:
        return None
    name, argument = call
    if (prototype := _prototype(cursor.module, name)) is None:
        return None
    head, parameters = f"{prototype[0]} @{name}(", prototype[1]
    active = min(argument, len(parameters) - (parameters[-1:] == ["..."]))
    columns = list_columns(parameters, len(head))
    return Signature(f"{head}{', '.join(parameters)})", [Parameter(each) for each in columns], active)


def _statement_before(cursor: Cursor) -> str:
    """The code up to the cursor, from the line on which its argument list starts."""
    typed = cursor.line_text[: cursor.position.column]
    if strip_ir_line(typed, "")[0] != typed and ";" in typed:
        return ""
    section, pieces = cursor.section, [typed]
    for line in reversed(cursor.code_above[-_MOST_LINES:]):
        if not section.code.lines[line].endswith((",", "(")) or re.search(r"\bcall\b|=", pieces[-1]):
            break
        pieces.append(section.code.lines[line])
    return "" if pieces[-1].lstrip().startswith("define") else " ".join(reversed(pieces))


def _open_call(text: str) -> tuple[str, int] | None:
    """The innermost call whose `(` is not closed, and how many of its arguments are done."""
    callees: list[str | None] = []
    commas: list[int] = []
    for mark in _CALL_MARK.finditer(text):
        if mark["callee"] or mark[0] in "(<{[":
            callees.append(mark["callee"])
            commas.append(0)
        elif mark[0] in ")>}]" and callees:
            del callees[-1], commas[-1]
        elif mark[0] == "," and commas:
            commas[-1] += 1
    calls = [(name_from(callee), count) for callee, count in zip(callees, commas, strict=True) if callee]
    return calls[-1] if calls else None


def _prototype(module: Module, name: str) -> tuple[str, list[str]] | None:
    """The result and the parameters, from the file or else from the table of intrinsics."""
    declaration, known = module.declaration("@" + name), intrinsic(name)
    if declaration and (signature := declaration.signature):
        result, parameters, is_variadic = signature.result, signature.parameters, signature.is_variadic
    elif known:
        result, parameters, is_variadic = known.result, known.parameters, known.is_variadic
    else:
        return None
    spelt = spelt_parameters(known, parameters) if known else list(parameters)
    return result, spelt + ["..."] * is_variadic
