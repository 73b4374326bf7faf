"""Prose that names registers and opcodes as MIR does, for a reader of assembly."""

import re

from amdgpu_ls.isa.mnemonics import targets_with
from amdgpu_ls.isa.opcodes import opcode
from amdgpu_ls.isa.registers import register
from amdgpu_ls.syntax.asm.registers import spelling

_CODE = re.compile(r"`[^`\n]+`")
_REGISTER = re.compile(r"\$([a-z]\w*)")
_OPCODE = re.compile(r"\b(?:[SV]|DS|T?BUFFER|FLAT|GLOBAL|SCRATCH|IMAGE|LDS)_[A-Z0-9]\w*")


def in_assembly_words(text: str) -> str:
    """Only what stands between backticks changes."""
    return _CODE.sub(lambda code: respelt(code[0]), text)


def respelt(code: str) -> str:
    return _OPCODE.sub(_opcode, _REGISTER.sub(_register, code))


def mnemonic_of(opcode_name: str) -> str:
    """An opcode's name is its mnemonic, and then what its operands tell the assembler."""
    words = opcode_name.lower().split("_")
    stems = ("_".join(words[:count]) for count in range(len(words), 0, -1))
    return next(filter(targets_with, stems), opcode_name.lower()).removesuffix("_e32").removesuffix("_e64")


def _opcode(found: re.Match[str]) -> str:
    return mnemonic_of(found[0]) if opcode(found[0]) else found[0]


def _register(found: re.Match[str]) -> str:
    named = register(found[1])
    return (spelling(named) or found[1]) if named else found[0]
