"""Reads types and constants from their spelling. The grammar has checked it, but keeps only text."""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from amdgpu_ls.model.ir.mentions import name_from
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.syntax.ir.lexer import NAME

_TOKEN = re.compile(rf'[@%]{NAME}|c?"[^"]*"|<\s*\{{|[-+\w.]+|\S')
_BYTE = re.compile(rb"\\([0-9A-Fa-f]{2})|\\?(.)", re.DOTALL)
_INTEGERS = {"true": 1, "false": 0}
_HEX_FLOAT = re.compile(r"(?:0x[HR]|f0x)([0-9A-Fa-f]+)")
_CLOSERS = {"[": "]", "<": ">", "{": "}", "<{": "}"}
_FLAGS = frozenset({"inbounds", "nuw", "nsw", "nusw", "exact"})
_DEEPEST = 40


class Constant(NamedTuple):
    type: Type
    form: str
    """`number`, `zeroinitializer`, `undef` (also for poison), `global`, `aggregate`, `splat` or an opcode."""
    number: int = 0
    """Its bits."""
    name: str = ""
    """A global's."""
    parts: tuple["Constant", ...] = ()
    flags: tuple[str, ...] = ()
    element_type: Type = types.VOID
    """What a `getelementptr` counts in."""


class Reader:
    def __init__(self, text: str, definition: Callable[[str], str], depth: int = 0) -> None:
        """`definition` gives what a named type stands for, from its name with `%`."""
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._definition, self._depth = definition, depth

    @property
    def next(self) -> str:
        """Empty at the end."""
        return self._tokens[-1]

    def take(self) -> str:
        if not self.next:
            raise UnsupportedError("a type or a constant ends too early")
        return self._tokens.pop()

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        _, space, _ = self.take(), self.take(), self.take()
        return {'"A"': 5, '"G"': 1, '"P"': 0}[space] if space in ('"A"', '"G"', '"P"') else _integer(space)

    def type(self) -> Type:
        self._go_deeper(1)
        found = self._plain_type(self.take())
        while self.next in ("*", "addrspace"):
            found = types.pointer(self.address_space())
            self.accept("*")
        self._go_deeper(-1)
        return found

    def constant(self, type_: Type) -> Constant:
        word = self.take()
        if word in ("zeroinitializer", "null", "none"):
            return Constant(type_, "zeroinitializer")
        if word in ("undef", "poison"):
            return Constant(type_, "undef")
        if word in ("dso_local_equivalent", "no_cfi"):
            word = self.take()
        if word[0] == "@":
            return Constant(type_, "global", name=name_from(word[1:]))
        if word.startswith('c"'):
            found = _BYTE.findall(word[2:-1].encode())
            numbers = (int(code, 16) if code else plain[0] for code, plain in found)
            parts = tuple(Constant(types.integer(8), "number", number) for number in numbers)
            return _checked(Constant(type_, "aggregate", parts=parts))
        if closer := _CLOSERS.get("".join(word.split())):
            parts = self._parts(closer)
            if word[1:]:
                self.take()
            return _checked(Constant(type_, "aggregate", parts=parts))
        if word.isalpha() and (self.next == "(" or self.next in _FLAGS) and word not in ("nan", "snan"):
            return self._expression(word, type_)
        if type_.kind is Kind.FLOAT:
            return Constant(type_, "number", _float_bits(word, type_))
        if type_.kind is not Kind.INTEGER:
            raise UnsupportedError(f"`{word[:40]}` is no `{type_.text}`")
        return Constant(type_, "number", _integer(word) & (1 << type_.bits) - 1)

    def _go_deeper(self, step: int) -> None:
        self._depth += step
        if self._depth > _DEEPEST:
            raise UnsupportedError(f"a type or a constant is nested more than {_DEEPEST} deep")

    def _plain_type(self, word: str) -> Type:
        if word[0] == "%":
            return Reader(self._definition("%" + name_from(word[1:])), self._definition, self._depth).type()
        if word[-1] == "{":
            fields = []
            while not self.accept("}"):
                fields.append(self.type())
                self.accept(",")
            return types.struct(tuple(fields), word != "{" and self.accept(">"))
        if word in "<[":
            if self.next == "vscale":
                raise UnsupportedError("scalable vectors have no semantics")
            count = _integer(self.take().removesuffix("x"))
            self.accept("x")
            element = self.type()
            self.take()
            return types.vector(count, element) if word == "<" else types.array(count, element)
        if word == "ptr":
            return types.pointer(self.address_space())
        if word[0] in "ib" and word[1:].isdigit():
            return types.integer(_integer(word[1:]))
        return types.VOID if word in ("void", "token", "metadata", "label") else types.floating(word)

    def _parts(self, *closers: str) -> tuple[Constant, ...]:
        self._go_deeper(1)
        parts = []
        while not any(map(self.accept, closers)):
            parts.append(self.constant(self.type()))
            self.accept(",")
        self._go_deeper(-1)
        return tuple(parts)

    def _expression(self, opcode: str, type_: Type) -> Constant:
        if opcode in ("blockaddress", "ptrauth"):
            raise UnsupportedError(f"`{opcode}` has no semantics")
        flags = []
        while not self.accept("("):
            flags.append(self.take())
            if flags[-1] == "inrange":
                while self.take() != ")":
                    pass
        element = types.VOID
        if opcode == "getelementptr":
            element = self.type()
            self.take()
        parts = self._parts(")", "to")
        if self.next not in ("", ",", ")", "]", ">", "}", "to"):
            self.type()
            self.take()
        return Constant(type_, opcode, parts=parts, flags=tuple(flags), element_type=element)


def _checked(aggregate: Constant) -> Constant:
    type_, parts = aggregate.type, aggregate.parts
    if len(parts) != type_.count or not all(
        type_.members and part.type is type_.member(index) for index, part in enumerate(parts)
    ):
        raise UnsupportedError(f"a constant is no `{type_.text}`")
    return aggregate


def _integer(word: str) -> int:
    try:
        if word[1:3] != "0x":
            return _INTEGERS[word] if word in _INTEGERS else int(word)
        number = int(word[1:], 16)
    except ValueError:
        raise UnsupportedError(f"`{word[:40]}` is no integer") from None
    return number - (1 << number.bit_length()) if word[0] == "s" and number else number


def _float_bits(word: str, type_: Type) -> int:
    if found := _HEX_FLOAT.fullmatch(word):
        return int(found[1], 16)
    with suppress(ValueError, OverflowError):
        if word.startswith("0x") and "." not in word:
            double = int(word, 16)
        else:
            number = float.fromhex(word) if "0x" in word else float(word.replace("qnan", "nan"))
            double = int.from_bytes(struct.pack("<d", number), "little")
        if kind := type_.float_format:
            return double if kind.bits == 64 else _narrowed(double, kind.bits, kind.precision - 1)
    raise UnsupportedError(f"the constant `{type_.text} {word[:40]}` has no semantics")


def _narrowed(double: int, bits: int, fraction_bits: int) -> int:
    """To the nearest, which is exact in all that LLVM 22 reads. A NaN keeps the top of its payload."""
    sign, exponent, fraction = double >> 63 << bits - 1, double >> 52 & 0x7FF, double & (1 << 52) - 1
    top = (1 << bits - 1 - fraction_bits) - 1
    if exponent == 0x7FF:
        return sign | top << fraction_bits | fraction >> 52 - fraction_bits
    biased = exponent - 1023 + top // 2
    dropped = 52 - fraction_bits + max(1 - biased, 0)
    whole = fraction | bool(exponent) << 52
    rounded = whole + (1 << dropped - 1) - 1 + (whole >> dropped & 1) >> dropped
    return sign | min((max(biased - 1, 0) << fraction_bits) + rounded, top << fraction_bits)
