"""An instruction of assembly as far as it can be made out: half typed, or in the body of a macro."""

from collections.abc import Sequence
from typing import NamedTuple

from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.names.assembly import MNEMONIC
from amdgpu_ls.ide.reference import list_columns, slot_name
from amdgpu_ls.ide.targets import target_at
from amdgpu_ls.isa.mnemonics import Form, forms, targets_with
from amdgpu_ls.isa.target import Target
from amdgpu_ls.machine.instruction import MachineInstr
from amdgpu_ls.model.context import is_assembly
from amdgpu_ls.readers.assembly.source_map import AsmSource
from amdgpu_ls.syntax.asm.instruction import LONGEST_INSTRUCTION
from amdgpu_ls.syntax.asm.lines import statement_on, without_comments
from amdgpu_ls.syntax.asm.words import item_columns


class PartialAssembly(NamedTuple):
    mnemonic: str
    is_on_mnemonic: bool
    field: int
    """The commas between the mnemonic and the cursor."""
    forms: Sequence[Form]
    """The likeliest first."""
    target: Target


def assembly_instruction_at(cursor: Cursor) -> MachineInstr | None:
    context, position = cursor.context, cursor.in_code
    return (
        context.function.instruction_at(position.line)
        if context and position and is_assembly(context)
        else None
    )


def operand_at(instruction: MachineInstr, column: int) -> int | None:
    """Of those that are written. Modifiers such as `op_sel` belong to none."""
    syntax = instruction.source.syntax if isinstance(instruction.source, AsmSource) else None
    column -= instruction.span.column
    places = zip(syntax.columns() if syntax else (), instruction.opcode.operands, strict=False)
    fitting = (at and at[0] <= column <= at[1] and "_modifiers" not in slot.name for at, slot in places)
    return next((index for index, fits in enumerate(fitting) if fits), None)


def partial_assembly_at(cursor: Cursor) -> PartialAssembly | None:
    line, target = without_comments(cursor.line_text[:LONGEST_INSTRUCTION]), target_at(cursor)
    statement = statement_on(line, 0)
    column = cursor.position.column - statement.column
    words = list(MNEMONIC.finditer(statement.text))
    if not words or column < 0 or cursor.position.column > len(line):
        return None
    whole = "::".join(word[1].lower() for word in words)
    if not target.processor:
        target = next(iter(targets_with(whole)), target)
    before = line[statement.column + words[0].end() : cursor.position.column]
    field = len(item_columns(f"[{before}]")) - 1
    found = sorted(forms(whole, target), key=lambda form: (len(form.fields) <= field, len(form.flags)))
    if instruction := assembly_instruction_at(cursor):
        found.sort(key=lambda form: not instruction.name.startswith(form.opcode.name))
    is_on_mnemonic = any(word.start(1) <= column <= word.end() for word in words)
    return PartialAssembly(whole, is_on_mnemonic, field, found, target)


def assembly_form(mnemonic: str, form: Form, target: Target) -> tuple[str, list[tuple[int, int]]]:
    """The instruction with its operands' names in their places, and the columns of each."""
    first, _, second = mnemonic.partition("::")
    vcc = "vcc_lo" if target.wave_size == 32 else "vcc"
    names = [
        slot_name(form.opcode, field.operands[0]) if field.operands else field.syntax.replace("vcc", vcc)
        for field in form.fields
    ]
    text = " ".join([first, ", ".join(names), *sorted(form.flags)]).replace(", ::,", f" :: {second}")
    return text.rstrip(), [] if second else list_columns(names, len(first) + 1)
