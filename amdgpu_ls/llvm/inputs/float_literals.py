"""Floats as LLVM 23 writes them, in the spelling that every LLVM reads."""

import math
import re
import struct
from typing import NamedTuple

_START, _END = r"(?<![-+\w.%@$!#])", r"(?![-\w.:])"
NEW_FLOAT = re.compile(
    rf"""{_START}(?: f0x(?P<bits>[0-9A-Fa-f]+)
        | (?P<sign>[-+]) (?P<special>inf | qnan | s?nan\(0x(?P<payload>[0-9A-Fa-f]+)\))
        | (?P<hexadecimal>[-+]?0x[0-9A-Fa-f]+\.[0-9A-Fa-f]*[pP][-+]?\d+) ){_END}""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    rf"""{NEW_FLOAT.pattern} | "[^"]*"
        | {_START}(?: (?P<type>half|bfloat|float|double|x86_fp80|fp128|ppc_fp128)
                    | (?P<decimal>[-+]?\d+\.\d*(?:[eE][-+]?\d+)?) ){_END}""",
    re.VERBOSE,
)
_PRINTED_DECIMAL = re.compile(r"-?\d\.\d{6,}[eE][-+]\d+")
MAY_BE_NEW_FLOAT = re.compile(r"f0x|[-+](?:inf|[qs]?nan)|\.[0-9A-Fa-f]*[pP][-+]?\d|\d\.\d{6,}[eE]")


class _Format(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    prefix: str

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def infinity(self) -> int:
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    @property
    def sign(self) -> int:
        return 1 << self.exponent_bits + self.fraction_bits


_FORMATS = {
    "half": _Format(5, 10, "0xH"),
    "bfloat": _Format(8, 7, "0xR"),
    "float": _Format(8, 23, "0x"),
    "double": _Format(11, 52, "0x"),
    "fp128": _Format(15, 112, "0xL"),
}
_DOUBLE = _FORMATS["double"]


def with_old_floats(line: str, is_newer: bool, type_name: str) -> tuple[str, str]:
    """The line respelled, and the last float type on it. `type_name` is that of the line before.

    LLVM 23 rounds a decimal such as `float 0.1`, which older ones refuse. That is mended only where it
    comes from LLVM's printer or the file `is_newer`; anywhere else it is a true error.
    """

    def respell(token: re.Match[str]) -> str:
        nonlocal type_name
        type_name = token["type"] or type_name
        form = _FORMATS.get(type_name)
        if token["decimal"] and not (is_newer or _PRINTED_DECIMAL.fullmatch(token[0])):
            return token[0]
        bits = _bits(token, form) if form else None
        return _spelling(bits, form) if form and bits is not None else token[0]

    return _TOKEN.sub(respell, line), type_name


def _bits(token: re.Match[str], form: _Format) -> int | None:
    """None for what needs no respelling, and for what no LLVM accepts."""
    if token["bits"]:
        return int(token["bits"], 16) if 4 * len(token["bits"]) == form.sign.bit_length() else None
    if token["special"]:
        quiet, payload = 1 << form.fraction_bits - 1, int(token["payload"] or "0", 16)
        fraction = payload | (0 if token["special"].startswith(("inf", "snan")) else quiet)
        return form.sign * (token["sign"] == "-") | form.infinity | fraction if payload < quiet else None
    if token["hexadecimal"]:
        try:
            return _rounded(float.fromhex(token[0]), form)
        except OverflowError:
            return None
    if token["decimal"] and form.fraction_bits < _DOUBLE.fraction_bits:
        bits = _rounded(float(token[0]), form)
        return None if bits is None or _value(bits, form) == float(token[0]) else bits
    return None


def _rounded(value: float, form: _Format) -> int | None:
    """To the nearest, ties to even. None if it overflows or vanishes."""
    sign = form.sign * (math.copysign(1, value) < 0)
    if value == 0 or math.isinf(value):
        return None if value else sign
    exponent = max(math.frexp(value)[1] - 1, 1 - form.bias)
    significand = round(math.ldexp(abs(value), form.fraction_bits - exponent))
    magnitude = (exponent + form.bias - 1 << form.fraction_bits) + significand
    return sign | magnitude if 0 < magnitude < form.infinity else None


def _value(bits: int, form: _Format) -> float:
    """Of a finite number."""
    exponent, fraction = divmod(bits & ~form.sign, 1 << form.fraction_bits)
    significand = fraction | bool(exponent) << form.fraction_bits
    magnitude = math.ldexp(significand, max(exponent, 1) - form.bias - form.fraction_bits)
    return -magnitude if bits & form.sign else magnitude


def _spelling(bits: int, form: _Format) -> str:
    if form is _FORMATS["fp128"]:
        high, low = divmod(bits, 1 << 64)
        return f"{form.prefix}{low:016X}{high:016X}"
    if form is _FORMATS["float"]:
        bits, form = _as_double(bits, form), _DOUBLE
    return f"{form.prefix}{bits:0{form.sign.bit_length() // 4}X}"


def _as_double(bits: int, form: _Format) -> int:
    if bits & form.infinity != form.infinity:
        return int.from_bytes(struct.pack(">d", _value(bits, form)))
    fraction = bits % (1 << form.fraction_bits) << _DOUBLE.fraction_bits - form.fraction_bits
    return _DOUBLE.sign * bool(bits & form.sign) | _DOUBLE.infinity | fraction
