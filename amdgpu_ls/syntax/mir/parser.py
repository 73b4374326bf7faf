"""Runs mir.lark on one piece of a statement, and builds the piece as it goes."""

import re
from collections.abc import Sequence
from dataclasses import fields
from functools import cache, lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput

from amdgpu_ls.isa.registers import register, subregister
from amdgpu_ls.machine.operands import OperandKind
from amdgpu_ls.machine.registers import WHOLE, RegisterSet, physical
from amdgpu_ls.syntax.grammar import Grammar
from amdgpu_ls.syntax.mir.operand import Mention, MirAccess, MirOperand
from amdgpu_ls.syntax.names import unquoted
from amdgpu_ls.syntax.problem import Unreadable, explain_failure, too_deep

_STARTS = ["label", "successors", "liveins", "operand", "cfi", "memory"]
GRAMMAR = Grammar("mir/mir.lark", {"start": _STARTS, "maybe_placeholders": False})
NO_REGISTER = "$noreg"
_NAMED = {"BLOCK", "IR_BLOCK", "IR_VALUE", "STACK", "GLOBAL", "METADATA", "SUBREGISTER_INDEX"}
_NUMBER = re.compile(r"\d{1,18}")
# LLVM 24 has `i32` and `f32` beside `s32`. Its `bf16` stays, as a float in an `s16` is a half.
_TYPED_SCALAR = re.compile(r"\b[if](?=\d)")
_REGISTER = re.compile(r"((?:[a-z-]+ )*)((?:\$\w++|%[0-9]++)(?![^.:(])|%[A-Za-z_]\w*+(?![^:(]))", re.ASCII)
_STAND_INS = {"%": "%0", "$": NO_REGISTER}
_FIELDS_OF = attrgetter(*(each.name for each in fields(MirOperand)))
_PLAIN_INTEGER = re.compile(r"-?[0-9]{1,20}")
_LONGEST_INTEGER = 4000  # Python refuses to convert more digits
_KEYED_KINDS = {
    "intrinsic": OperandKind.INTRINSIC,
    "intpred": OperandKind.PREDICATE,
    "floatpred": OperandKind.PREDICATE,
    "CustomRegMask": OperandKind.REGISTER_MASK,
    "liveout": OperandKind.REGISTER_MASK,
}
_WORDS = {
    "BLOCK": "a block such as `%bb.1`",
    "BLOCK_LABEL": "a label such as `bb.1`",
    "CLASS": "a register class",
    "BOOLEAN": "a number",
    "FLOAT": "a number",
    "HEX": "a number",
    "INTEGER": "a number",
    "NO_REGISTER": "a register",
    "OPERATION": "`load` or `store`",
    "PHYSICAL": "a register",
    "PROPERTY": "`align` or `addrspace`",
    "REGISTER_FLAG": "a register",
    "SUBREGISTER": "a sub-register",
    "TIED_DEF": "`tied-def`",
    "TYPE": "a type such as `s32`",
    "VIRTUAL": "a register",
    "WORD": "a name",
}


class Label(NamedTuple):
    number: int
    mention: Mention
    """`bb.1.entry`."""
    attributes: tuple[str, ...]
    mentions: tuple[Mention, ...]


class Successors(NamedTuple):
    blocks: tuple[Mention, ...]


class LiveIns(NamedTuple):
    registers: tuple[Mention, ...]


def number_in(name: str) -> int:
    """The 3 of `%bb.3.loop` or `%stack.3`."""
    digits = _NUMBER.search(name)
    return int(digits[0]) if digits else -1


def _mention(token: Token) -> Mention:
    return Mention(str(token), token.start_pos or 0)


def _mentions(tokens: Sequence[Token]) -> tuple[Mention, ...]:
    return tuple(_mention(token) for token in tokens if token.type in _NAMED)


def _integer(token: str) -> int | None:
    return int(token) if len(token) < _LONGEST_INTEGER else None


def _offset(tokens: Sequence[Token]) -> int:
    """The `+ 4` after a symbol."""
    size = (_integer(tokens[-1]) or 0) if tokens[-1].type == "INTEGER" else 0
    return -size if "-" in tokens else size


def _named(operand: MirOperand, name: str) -> MirOperand:
    """Makes it an operand for that register."""
    operand.name, operand.is_virtual = name, name[0] == "%"
    if operand.is_virtual:
        index = subregister(operand.subregister) if operand.subregister else None
        operand.registers = RegisterSet([(name, index.mask if index else WHOLE)])
    elif name != NO_REGISTER:
        operand.physical, operand.registers = register(name[1:]), physical(name)
    return operand


class _Builder(Transformer[Token, Any]):
    """`parse_operand` fills in each operand's text."""

    def label(self, tokens: list[Token]) -> Label:
        words = tuple(str(token) for token in tokens if token.type == "WORD")
        return Label(number_in(tokens[0]), _mention(tokens[0]), words, _mentions(tokens))

    def successors(self, tokens: list[Token]) -> Successors:
        return Successors(_mentions(tokens))

    def liveins(self, tokens: list[Token]) -> LiveIns:
        return LiveIns(tuple(_mention(token) for token in tokens if token.type == "PHYSICAL"))

    def operand(self, children: list[Any]) -> Any:
        *flags, operand = children
        operand.target_flag = "".join(flags)
        return operand

    def target_flags(self, tokens: list[Token]) -> str:
        return str(tokens[0])

    def register(self, tokens: list[Token]) -> MirOperand:
        found = {token.type: token for token in tokens}
        flags = {str(token) for token in tokens if token.type == "REGISTER_FLAG"}
        name = found.get("VIRTUAL") or found.get("PHYSICAL") or found["NO_REGISTER"]
        operand = MirOperand(
            OperandKind.REGISTER,
            "",
            subregister=found["SUBREGISTER"][1:].strip() if "SUBREGISTER" in found else "",
            class_name=str(found.get("CLASS", "")),
            type=_TYPED_SCALAR.sub("s", found.get("TYPE", "")),
            name_offset=name.start_pos or 0,
            tied_to=_integer(found["INTEGER"]) if "INTEGER" in found else None,
            is_def="def" in flags or "implicit-def" in flags,
            is_implicit="implicit" in flags or "implicit-def" in flags,
            is_undef="undef" in flags,
            is_dead="dead" in flags,
            is_killed="killed" in flags,
            is_early_clobber="early-clobber" in flags,
        )
        return _named(operand, NO_REGISTER if name == "_" else str(name))

    def immediate(self, tokens: list[Token]) -> MirOperand:
        return MirOperand(OperandKind.IMMEDIATE, "", value=_integer(tokens[0]))

    def constant(self, tokens: list[Token]) -> MirOperand:
        type_name, literal = tokens
        value = _integer(literal) if literal.type == "INTEGER" else {"true": 1, "false": 0}.get(literal)
        return MirOperand(OperandKind.CONSTANT, "", value=value, type=str(type_name))

    def symbolic(self, tokens: list[Token]) -> MirOperand:
        return MirOperand(OperandKind.SYMBOLIC, "", str(tokens[0]))

    def block(self, tokens: list[Token]) -> MirOperand:
        number = number_in(tokens[0])
        return MirOperand(OperandKind.BLOCK, "", f"bb.{number}", number, mentions=_mentions(tokens))

    def reference(self, tokens: list[Token]) -> MirOperand:
        name, mentions = tokens[0], _mentions(tokens)
        if name.type == "STACK":
            number = number_in(name)
            return MirOperand(
                OperandKind.STACK, "", f"{name.partition('.')[0]}.{number}", number, mentions=mentions
            )
        if name.type == "SUBREGISTER_INDEX":
            return MirOperand(OperandKind.SUBREGISTER_INDEX, "", name.partition(".")[2], mentions=mentions)
        kind = OperandKind.GLOBAL if name.type == "GLOBAL" else OperandKind.OTHER
        return MirOperand(kind, "", str(name), offset=_offset(tokens), mentions=mentions)

    def string(self, tokens: list[Token]) -> MirOperand:
        return MirOperand(OperandKind.STRING, "", unquoted(tokens[0][1:]), offset=_offset(tokens))

    def keyed(self, tokens: list[Token]) -> MirOperand:
        kind = _KEYED_KINDS.get(tokens[0], OperandKind.OTHER)
        is_named = kind in (OperandKind.INTRINSIC, OperandKind.PREDICATE) and len(tokens) > 1
        name = unquoted(tokens[1].removeprefix("@")) if is_named else str(tokens[0])
        return MirOperand(kind, "", str(name), mentions=_mentions(tokens))

    def metadata(self, tokens: list[Token]) -> MirOperand:
        return MirOperand(OperandKind.METADATA, "", str(tokens[0]), mentions=_mentions(tokens))

    def mask(self, tokens: list[Token]) -> MirOperand:
        return MirOperand(OperandKind.REGISTER_MASK, "", str(tokens[0]))

    def attachment(self, tokens: list[Token]) -> MirOperand:
        value = number_in(tokens[1]) if tokens[1].type in ("METADATA", "INTEGER") else None
        return MirOperand(OperandKind.ATTACHMENT, "", str(tokens[0]), value, mentions=_mentions(tokens))

    def inline_asm_flags(self, tokens: list[Token]) -> MirOperand:
        return MirOperand(OperandKind.INLINE_ASM_FLAGS, "", " ".join(tokens))

    def cfi(self, children: list[Any]) -> MirOperand:
        return MirOperand(OperandKind.OTHER, "", str(children[0]))

    def memory(self, accesses: list[MirAccess]) -> tuple[MirAccess, ...]:
        return tuple(accesses)

    def access(self, tokens: list[Token]) -> MirAccess:
        first = {token.type: str(token) for token in reversed(tokens)}
        following = dict(pairwise(tokens))
        flags = {token.strip('"') for token in tokens if token.type in ("ACCESS_FLAG", "STRING")}
        pointer = next((str(after) for token, after in following.items() if token.type == "PREPOSITION"), "")
        is_from_ir = pointer.startswith(("%ir.", "@"))
        other_alias_info = "" if "!noalias" in tokens or "!tbaa" in tokens else None
        scope = next((str(after) for token, after in following.items() if token == "!alias.scope"), None)
        return MirAccess(
            loads="load" in tokens,
            stores="store" in tokens,
            flags=frozenset(flags),
            ordering=first.get("ORDERING", ""),
            scope=first.get("SCOPE", "").strip('"'),
            type=first.get("TYPE", ""),
            pointer=pointer,
            address_space=next(
                (number_in(after) for token, after in following.items() if token == "addrspace"), 0
            ),
            mentions=_mentions(tokens),
            alignment=next(
                (number_in(after) for token, after in following.items() if token == "align"), None
            ),
            alias_scope=scope or other_alias_info,
            ir_pointer=unquoted(pointer.removeprefix("%ir.").removeprefix("@")) if is_from_ir else "",
        )


@cache
def _parser() -> Lark:
    return GRAMMAR.parser(_Builder())


def parse(text: str, start: str) -> Any:
    """What the rule `start` builds, or `Unreadable`."""
    try:
        return too_deep(text) or _parser().parse(text, start)
    except UnexpectedInput as error:
        return explain_failure(error, text, _parser(), _WORDS)


@lru_cache(maxsize=1 << 14)
def parse_operand(text: str, is_result: bool = False, start: str = "operand") -> MirOperand | Unreadable:
    """`is_result` says that it stands left of the `=`."""
    if start == "operand" and not is_result and _PLAIN_INTEGER.fullmatch(text):  # these seldom repeat
        return MirOperand(OperandKind.IMMEDIATE, text, value=int(text))
    if start == "operand" and (found := _REGISTER.match(text)) and found[2] not in _STAND_INS.values():
        # A kernel has thousands that differ only in their register, and those share one parse.
        like = parse_operand(found[1] + _STAND_INS[found[2][0]] + text[found.end() :], is_result)
        if isinstance(like, MirOperand) and like.is_register:
            own = _named(MirOperand(*_FIELDS_OF(like)), found[2])
            own.text = text
            return own
    operand: MirOperand | Unreadable = parse(text, start)
    if isinstance(operand, Unreadable):
        return operand
    if is_result and not operand.is_register:
        return Unreadable(0, len(text), "only registers can stand before the `=`")
    operand.text = text
    operand.is_def |= is_result
    return operand


@lru_cache(maxsize=1 << 12)
def parse_memory(text: str) -> tuple[MirAccess, ...] | Unreadable:
    accesses: tuple[MirAccess, ...] | Unreadable = parse(text, "memory")
    return accesses
