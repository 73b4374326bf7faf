"""Generic registers as typed values. They are kept as words, as they are once instructions are selected."""

from functools import cache
from typing import NamedTuple

from amdgpu_ls.isa.semantics.bits import Bits, mask_of, mask_words
from amdgpu_ls.machine.banks import is_lane_mask, is_sgpr
from amdgpu_ls.machine.function import MachineFunction
from amdgpu_ls.machine.low_level_types import low_level_type
from amdgpu_ls.machine.operands import Operand
from amdgpu_ls.simulator import types
from amdgpu_ls.simulator.errors import UnsupportedError
from amdgpu_ls.simulator.machine.effects import into_scalar
from amdgpu_ls.simulator.machine.waves import Waves
from amdgpu_ls.simulator.types import Kind, Type
from amdgpu_ls.simulator.values import Value, from_words, literal, repacked, undefined

I1, I8, I32, I64 = map(types.integer, (1, 8, 32, 64))

_FLOATS = {16: "half", 32: "float", 64: "double", 128: "fp128"}


class Typed(NamedTuple):
    type: Type
    value: Value
    number: int | None = None
    """Of an immediate, unsigned."""


def immediate(number: int, type_: Type) -> Typed:
    """In each element."""
    bits = type_.scalar.bits
    return Typed(type_, [literal(number, bits)] * type_.count, number % (1 << bits))


@cache
def type_named(text: str) -> Type:
    """`s32` does not say whether it is a float. It is an integer here, until an opcode says otherwise."""
    if not (found := low_level_type(text)):
        raise UnsupportedError(f"the type `{text}` has no semantics")
    count, letter, number = found
    scalar = types.pointer(number) if letter == "p" else types.integer(number)
    scalar = types.floating("bfloat") if letter == "bf" else scalar
    return types.vector(count, scalar) if count else scalar


def as_float(type_: Type) -> Type:
    if type_.scalar.kind is Kind.FLOAT:
        return type_
    return types.shaped_like(type_, types.floating(_FLOATS.get(type_.scalar.bits, type_.scalar.text)))


def retyped(given: Typed, type_: Type) -> Typed:
    """The same bits: the low ones, or with undefined ones above."""
    value, widths = given.value, given.type.widths
    if (missing := sum(type_.widths) - sum(widths)) > 0:
        value, widths = [*value, undefined(missing)], (*widths, missing)
    return Typed(type_, repacked(value, widths, type_.widths), given.number)


def type_of(waves: Waves, operand: Operand) -> Type:
    text = "" if operand.subregister else waves.frame.function.register_types.get(operand.name)
    return type_named(text) if text else types.integer(1 if operand.is_scc else 32 * waves.size_of(operand))


def holds_mask(function: MachineFunction, operand: Operand) -> bool:
    """An `s1` has a bit for each lane, unless its bank is `sgpr` or `vgpr`."""
    is_boolean = function.register_types.get(operand.name) in ("s1", "i1")
    return is_boolean and (is_lane_mask(function, operand) or is_sgpr(function, operand))


def read(waves: Waves, operand: Operand) -> Typed:
    type_ = type_of(waves, operand)
    is_mask = holds_mask(waves.frame.function, operand)
    value = (
        [waves.read_mask(operand)] if is_mask else from_words(waves.read(operand, _words_in(type_)), type_)
    )
    return Typed(type_, [_settled(each) for each in value])


def write(waves: Waves, operand: Operand, given: Typed) -> None:
    if holds_mask(waves.frame.function, operand):
        words = mask_of(retyped(given, I1).value[0], waves.exec)
        off = mask_words(~waves.exec)
        waves.write(
            operand,
            [Bits(word.value, word.undefined_bits | bits) for word, bits in zip(words, off, strict=True)],
        )
        return
    words = list(retyped(given, types.vector(_words_in(given.type), I32)).value)
    waves.write(operand, into_scalar(waves, operand, words) if waves.is_scalar(operand) else words)


def _words_in(type_: Type) -> int:
    return -(-type_.bits // 32)


def _settled(scalar: Bits) -> Bits:
    return scalar if scalar.undefined is None or scalar.undefined.any() else Bits(scalar.value)
