"""Operands that are registers or constants, with their source modifiers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from amdgpu_ls.isa.opcodes import Opcode, OperandInfo, OperandType
from amdgpu_ls.isa.registers import Bank, Register, register
from amdgpu_ls.isa.target import Target
from amdgpu_ls.syntax.asm.constants import constant, constant_width
from amdgpu_ls.syntax.asm.expressions import evaluate, signed
from amdgpu_ls.syntax.asm.registers import looks_like_register, registers_named
from amdgpu_ls.syntax.asm.values import MisfitError, Placeholder, Symbol, Value
from amdgpu_ls.syntax.asm.words import items

# The bits of a `srcN_modifiers` operand.
NEG, ABS, OP_SEL, OP_SEL_HI, SEXT = 1, 2, 4, 8, 16

_WRAPPERS = (
    (re.compile(r"sext\s*\((.*)\)"), SEXT),
    (re.compile(r"neg\s*\((.*)\)"), NEG),
    (re.compile(r"-\s*((?:\||abs\s*\(|\$\d|\[).*)"), NEG),
    (re.compile(r"abs\s*\((.*)\)"), ABS),
    (re.compile(r"\|(.*)\|"), ABS),
)
_LITERAL = re.compile(r"(lit|lit64)\s*\((.*)\)")
_FLOAT = re.compile(r"[-+]?\s*(?:(?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+)", re.IGNORECASE)
_HEX_FLOAT = re.compile(r"[-+]?0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)p[-+]?\d{1,3}", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\$(\d{1,9})(?:@(\w+))?")


class Source(NamedTuple):
    modifiers: int
    registers: Sequence[Register] = ()
    placeholder: Placeholder | None = None
    number: int | float | Symbol | None = None
    forced: str = ""


def placeholder_word(placeholder: Placeholder) -> str:
    """What `$N` is replaced with, so that a word's meaning depends on its text alone."""
    return f"${placeholder.number}@{placeholder.like.name}"


@lru_cache(maxsize=16384)
def read_source(word: str) -> Source:
    modifiers = 0
    for pattern, bit in _WRAPPERS:
        if not modifiers & bit and (found := pattern.fullmatch(word)):
            word, modifiers = found[1].strip(), modifiers | bit
    if word[:1] == "-" and not modifiers and looks_like_register(word[1:].lstrip()):
        word, modifiers = word[1:].lstrip(), NEG
    if registers := registers_named(word) or _register_list(word):
        return Source(modifiers, registers)
    if found := _PLACEHOLDER.fullmatch(word):
        if not (like := register(found[2] or "")):
            raise MisfitError(f"it is not known what `${found[1]}` stands for")
        return Source(modifiers, (like,), Placeholder(int(found[1]), like))
    forced = ""
    if found := _LITERAL.fullmatch(word):
        forced, word = found[1], found[2].strip()
    return Source(modifiers, number=_number(word), forced=forced)


def source_value(source: Source, instruction: Opcode, slot: OperandInfo, target: Target) -> Value:
    if source.number is None and instruction.is_gws and _starts_a_pair(source.registers[0], slot, target):
        return source.placeholder or source.registers[0]
    if source.number is None:
        return _register_value(source, slot, target)
    if slot.accepts is OperandType.REGISTER:
        raise MisfitError(f"expected {_wanted(slot, target)}")
    if not isinstance(source.number, Symbol):
        return constant(source.number, instruction, slot, target, source.forced)
    if slot.inline_only or source.modifiers or source.number.name == "off":
        raise MisfitError(f"expected {_wanted(slot, target)}")
    return source.number


def folded(value: Value, modifiers: int, slot: OperandInfo) -> Value:
    """An encoding with no room for modifiers still takes them on a float constant."""
    if not isinstance(value, int) or modifiers & SEXT or slot.value_type not in ("f16", "bf16", "f32", "f64"):
        raise MisfitError("this operand takes no such modifier")
    width = constant_width(slot)
    sign = 1 << width - 1
    bits = value % (1 << width) & ~(sign if modifiers & ABS else 0)
    return signed(bits ^ (sign if modifiers & NEG else 0), width)


def _number(word: str) -> int | float | Symbol:
    if _FLOAT.fullmatch(word):
        return float("".join(word.split()))
    return float.fromhex(word) if _HEX_FLOAT.fullmatch(word[:40]) and len(word) < 40 else evaluate(word)


def _register_list(word: str) -> Sequence[Register]:
    """`[s0, s1]` is `s[0:1]`, and `[vcc_lo, vcc_hi]` is `vcc`."""
    if word[:1] + word[-1:] != "[]":
        return ()
    parts = [registers_named(item)[:1] for item in items(word)]
    names = [part[0].name for part in parts if part]
    is_pair = len(names) == 2 and names[0].endswith("_lo") and names[1] == names[0][:-2] + "hi"
    if len(names) == len(parts) and (whole := register(names[0][:-3] if is_pair else "_".join(names))):
        return (whole,)
    raise MisfitError("expected a list of consecutive registers")


def _starts_a_pair(named: Register, slot: OperandInfo, target: Target) -> bool:
    """Where a GWS operation's data must be in an even register, LLVM's tables ask for a pair."""
    stem = named.name.rstrip("0123456789")
    pair = register(f"{named.name}_{stem}{int(named.name[len(stem) :] or 0) + 1}")
    return pair is not None and any(each.contains(pair) for each in slot.possible_classes(target))


def _register_value(source: Source, slot: OperandInfo, target: Target) -> Value:
    classes = slot.possible_classes(target)
    for each in source.registers:
        if any(wanted.contains(each) for wanted in classes):
            return source.placeholder or each
    # The hardware makes these up as it does constants, at any width.
    if slot.accepts is OperandType.REGISTER_OR_IMMEDIATE and source.registers[0].name.startswith("src_"):
        return source.registers[0]
    raise MisfitError(f"expected {_wanted(slot, target)}")


def _wanted(slot: OperandInfo, target: Target) -> str:
    kinds = []
    for each in slot.possible_classes(target)[:1]:
        banks = " or ".join(bank.value for bank in Bank if bank in each.banks and bank is not Bank.SPECIAL)
        kinds.append(f"a {each.bits}-bit {banks or 'register'} (class {each.name})")
    if slot.accepts is not OperandType.REGISTER:
        kinds.append("an inline constant" if slot.inline_only else "a constant")
    return " or ".join(kinds)
