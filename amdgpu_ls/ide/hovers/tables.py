"""What the tables say of the opcode, register, class, sub-register or intrinsic under the cursor."""

import re

from amdgpu_ls.ide import reference
from amdgpu_ls.ide.cursor import Cursor
from amdgpu_ls.ide.hovers import Topic
from amdgpu_ls.ide.names.search import name_at
from amdgpu_ls.ide.names.symbol import Space
from amdgpu_ls.ide.partial_assembly import assembly_form, partial_assembly_at
from amdgpu_ls.ide.partial_instruction import check_line
from amdgpu_ls.ide.prose import Listing, Paragraph, Strong
from amdgpu_ls.ide.targets import may_be_amdgcn, target_at
from amdgpu_ls.isa.intrinsics import intrinsic
from amdgpu_ls.isa.opcodes import opcode
from amdgpu_ls.isa.registers import register, register_class, subregister
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.section import Language

_WORD = re.compile(
    r"""@(?P<intrinsic>llvm\.[-\w$.]+) | \$(?P<register>\w+) | %subreg\.(?P<index>\w+)
        | (?:(?<=[\w\]]:)|(?<=class:\ ))(?P<class>\w+) | \.(?P<subregister>(?:sub|lo|hi)[0-9]\w*)
        | (?<![-\w$.%@&\[])(?P<opcode>[A-Z]\w+) | %(?:ir|bb|stack)[-.][-\w$.]* | @[-\w$.]+ | "[^"]*" """,
    re.VERBOSE,
)


def describe_word(cursor: Cursor) -> list[Paragraph]:
    if cursor.is_in_assembly and cursor.in_code:
        return _assembly_word(cursor)
    if cursor.in_code:
        line = cursor.section.code.lines[cursor.in_code.line]
    else:
        line = check[1] if (check := check_line(cursor.line_text)) else ""
    column, target = cursor.position.column, target_at(cursor)
    words = [word for word in _WORD.finditer(line) if word.start() <= column <= word.end()]
    if not words or not (kind := words[-1].lastgroup):
        return []
    if kind == "intrinsic":
        return reference.describe_intrinsic(known) if (known := intrinsic(words[-1][kind])) else []
    is_ir = cursor.section.is_ir and cursor.in_code
    return [] if is_ir or not may_be_amdgcn(target) else _machine_word(kind, words[-1][kind], target)


def _assembly_word(cursor: Cursor) -> list[Paragraph]:
    if (name := name_at(cursor)) and name.symbol.space is Space.PHYSICAL:
        return _machine_word("register", name.symbol.name, target_at(cursor))
    instruction = partial_assembly_at(cursor)
    if not (instruction and instruction.is_on_mnemonic and instruction.forms):
        return []
    form, target = instruction.forms[0], instruction.target
    written = Listing(assembly_form(instruction.mnemonic, form, target)[0], Language.ASM)
    return [written, [f"In MIR, {form.opcode.name}."], *reference.describe_opcode(form.opcode, target)[1:]]


def _machine_word(kind: str, name: str, target: Target) -> list[Paragraph]:
    if kind == "opcode" and (operation := opcode(name)):
        return reference.describe_opcode(operation, target)
    if kind == "register" and (physical := register(name)):
        return reference.describe_register(physical)
    if kind == "class" and (members := register_class(name)):
        return reference.describe_class(members)
    if kind in ("index", "subregister") and (index := subregister(name)):
        return [[Strong(name), f": sub-register, {reference.subregister_summary(index)}"]]
    return []


TOPIC = Topic(12, describe_word)
