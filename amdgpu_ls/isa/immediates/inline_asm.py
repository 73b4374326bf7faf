"""The flag words of INLINEASM, as LLVM's InlineAsm.h lays them out."""

import re
from typing import NamedTuple

from amdgpu_ls.isa.immediates.bits import field, named
from amdgpu_ls.isa.registers import numbered_class_names

_KINDS = ("reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func")
_EFFECTS = {1: "sideeffect", 8: "mayload", 16: "maystore", 32: "isconvergent", 2: "alignstack", 64: "unwind"}
_OPERAND_WORDS = re.compile(
    r"(?P<kind>[a-z-]+)(?::(?P<constraint>\w+))?(?: +tiedto:\$(?P<tied>\d{1,4}))?(?P<foldable> +foldable)?"
)
_MEMORY_CONSTRAINTS = "es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT"


class AsmOperandFlag(NamedTuple):
    """The word that leads each group of operands."""

    kind: str  # as MIR's comments spell it: reguse, regdef, regdef-ec, clobber, imm, mem, func
    operand_count: int
    tied_to: int | None  # a group, counted from 0
    constraint: str | None  # a memory constraint, or a register class by LLVM 22's numbering
    is_foldable: bool


def asm_operand_flag(value: int) -> AsmOperandFlag | None:
    if (kind := named(field(value, 0, 3) - 1, _KINDS)) is None:
        return None
    count = field(value, 3, 13)
    if field(value, 31, 1):
        return AsmOperandFlag(kind, count, field(value, 16, 15), None, is_foldable=False)
    if not kind.startswith("reg"):
        constraint = named(field(value, 16, 15) - 1, _MEMORY_CONSTRAINTS.split()) if kind == "mem" else None
        return AsmOperandFlag(kind, count, None, constraint, is_foldable=False)
    constraint = named(field(value, 16, 14) - 1, numbered_class_names())
    return AsmOperandFlag(kind, count, None, constraint, is_foldable=bool(field(value, 30, 1)))


def describe_asm_operand(value: int) -> str | None:
    """Such as `regdef:VGPR_32` or `reguse tiedto:$0`."""
    if (flag := asm_operand_flag(value)) is None:
        return None
    text = f"{flag.kind}:{flag.constraint}" if flag.constraint else flag.kind
    if flag.tied_to is not None:
        text += f" tiedto:${flag.tied_to}"
    return f"{text} foldable" if flag.is_foldable else text


def describe_asm_flags(value: int) -> str:
    """The word after the assembly text, such as `sideeffect attdialect`."""
    effects = [name for bit, name in _EFFECTS.items() if value & bit]
    return " ".join([*effects, "inteldialect" if value & 4 else "attdialect"])


def encode_asm_flags(text: str) -> int | None:
    """The reverse of `describe_asm_flags`."""
    bits = {name: bit for bit, name in _EFFECTS.items()} | {"attdialect": 0, "inteldialect": 4}
    words = set(text.split())
    return sum(bits[word] for word in words) if words <= bits.keys() else None


def encode_asm_operand(text: str, operand_count: int, *, with_class: bool) -> int | None:
    """The reverse of `describe_asm_operand`. A class can only be given by LLVM 22's number."""
    found = _OPERAND_WORDS.fullmatch(text)
    if not found or found["kind"] not in _KINDS:
        return None
    value = _KINDS.index(found["kind"]) + 1 | operand_count << 3 | bool(found["foldable"]) << 30
    if found["tied"]:
        return value | int(found["tied"]) << 16 | 1 << 31
    names = _MEMORY_CONSTRAINTS.split() if found["kind"] == "mem" else numbered_class_names()
    if found["constraint"] and found["constraint"] not in names:
        return None
    is_kept = found["constraint"] and (with_class or found["kind"] == "mem")
    return value | names.index(found["constraint"]) + 1 << 16 if is_kept else value
