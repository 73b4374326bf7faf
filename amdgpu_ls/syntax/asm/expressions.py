"""The assembler's integer expressions, with GNU precedence and 64-bit arithmetic."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce

from amdgpu_ls.syntax.asm.values import MisfitError, Symbol

NAME = r"[A-Za-z_.$][\w.$]*+"
_TOKEN = re.compile(rf'\s*+(\d\w*|\'[^\'\\]\'|(?:{NAME}|"[^"]*")(?:@\w+)*|<<|>>|<=|>=|==|!=|<>|&&|\|\||\S)')
_NUMBER = re.compile(r"(?:0x(?P<hex>[\da-f]+)|0b(?P<bin>[01]+)|0(?P<oct>[0-7]*)|([1-9]\d*))u?l{0,2}", re.I)
_BASES = {"hex": 16, "bin": 2, "oct": 8, None: 10}
_LOCAL_LABEL = re.compile(r"\d+[bf]")
_MOST_TOKENS = 400


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _quotient(left: int, right: int) -> int:
    if not right:
        raise MisfitError("this divides by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_BINARY: Mapping[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda a, b: int(bool(a or b))),
    "&&": (2, lambda a, b: int(bool(a and b))),
    "==": (3, lambda a, b: -(a == b)),
    "!=": (3, lambda a, b: -(a != b)),
    "<>": (3, lambda a, b: -(a != b)),
    "<": (3, lambda a, b: -(a < b)),
    "<=": (3, lambda a, b: -(a <= b)),
    ">": (3, lambda a, b: -(a > b)),
    ">=": (3, lambda a, b: -(a >= b)),
    "+": (4, operator.add),
    "-": (4, operator.sub),
    "|": (5, operator.or_),
    "^": (5, operator.xor),
    "&": (5, operator.and_),
    "*": (6, operator.mul),
    "/": (6, _quotient),
    "%": (6, lambda a, b: a - b * _quotient(a, b)),
    "<<": (6, lambda a, b: a << b % 64),
    ">>": (6, lambda a, b: a % (1 << 64) >> b % 64),
}
_UNARY: Mapping[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda a: int(not a),
}
_FUNCTIONS: Mapping[str, Callable[[int, int], int]] = {"max": max, "or": operator.or_}
_UNRESOLVED = Symbol("")


@lru_cache(maxsize=16384)
def evaluate(text: str) -> int | Symbol:
    tokens = _TOKEN.findall(text)[::-1]
    if len(tokens) > _MOST_TOKENS:
        raise MisfitError(f"this expression is longer than the limit of {_MOST_TOKENS} tokens")
    value = _expression(tokens, 1)
    if tokens:
        raise MisfitError(f"unexpected `{tokens[-1]}`")
    return value if isinstance(value, int) else value._replace(text=text)


def integer(text: str, allowed: range | None = None) -> int:
    value = evaluate(text)
    if not isinstance(value, int):
        raise MisfitError(f"expected a number, and the value of `{value.name or text.strip()}` is not known")
    if allowed is not None and value not in allowed:
        raise MisfitError(f"expected a number from {allowed[0]} to {allowed[-1]}, not {value}")
    return value


def _expression(tokens: list[str], loosest: int) -> int | Symbol:
    left = _term(tokens)
    while tokens and tokens[-1] in _BINARY and _BINARY[tokens[-1]][0] >= loosest:
        sign = tokens.pop()
        precedence, apply = _BINARY[sign]
        right = _expression(tokens, precedence + 1)
        if isinstance(left, int) and isinstance(right, int):
            left = signed(apply(left, right), 64)
        elif isinstance(left, Symbol) and isinstance(right, int) and sign in ("+", "-") and left.name:
            left = left._replace(offset=apply(left.offset, right))
        else:
            left = _UNRESOLVED
    return left


def _term(tokens: list[str]) -> int | Symbol:
    if not tokens:
        raise MisfitError("this ends where a value is expected")
    token = tokens.pop()
    if token in _UNARY:
        value = _term(tokens)
        return signed(_UNARY[token](value), 64) if isinstance(value, int) else _UNRESOLVED
    if token == "(":
        return _closed(tokens, _expression(tokens, 1))
    if len(token) == 3 and token[0] == "'":
        return ord(token[1])
    if number := _NUMBER.fullmatch(token[:80]):
        value = int(number[number.lastindex or 0] or "0", _BASES[number.lastgroup])
        if value >> 64:
            raise MisfitError("this number does not fit in 64 bits")
        return signed(value, 64)
    if not (re.match(rf'{NAME}|".', token) or _LOCAL_LABEL.fullmatch(token)):
        raise MisfitError(f"unexpected `{token[:40]}`")
    if tokens and tokens[-1] == "(":
        return _call(token, tokens)
    name, _, relocation = token[1:].partition('"') if token[0] == '"' else token.partition("@")
    return Symbol(token, name, 0, relocation.lstrip("@").lower())


def _call(name: str, tokens: list[str]) -> int | Symbol:
    if name not in (*_FUNCTIONS, "alignto", "extrasgprs", "totalnumvgprs", "occupancy"):
        raise MisfitError(f"unexpected `{name[:40]}(`")
    arguments: list[int | Symbol] = []
    while not arguments or tokens[-1:] == [","]:
        tokens.pop()
        arguments.append(_expression(tokens, 1))
    numbers = [argument for argument in arguments if isinstance(argument, int)]
    is_known = name in _FUNCTIONS and len(numbers) == len(arguments)
    return _closed(tokens, reduce(_FUNCTIONS[name], numbers) if is_known else _UNRESOLVED)


def _closed(tokens: list[str], value: int | Symbol) -> int | Symbol:
    if not tokens or tokens.pop() != ")":
        raise MisfitError("expected `)`")
    return value
